PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo lab test bounds lint bench samples

demo: $(VENV)/.core
	$(BIN)/balance demo

lab: $(VENV)/.core
	$(BIN)/balance lab

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses 2 --dist loadfile

bounds: $(VENV)/.dev
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest --numprocesses 2 --dist loadfile tests/*/engine

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks

samples: $(VENV)/.core
	$(BIN)/balance demo --output reports/samples
	$(BIN)/python docs/examples.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@ $(VENV)/.core
