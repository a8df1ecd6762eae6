"""Runs the examples of a page. As a script, it remakes the pictures and the answers that they show.

A fenced block is known by its first line:

- `python` is run, and `console` holds one `$ balance ...` command with what it prints;
- a language and a path, as `csv village/buildings.csv`, is saved as that file;
- `text` right after a `python` block is what that block prints.

A picture right after a `python` block is the figure that the block draws.
"""

import contextlib
import io
import os
import re
import shlex
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import matplotlib.pyplot as plt
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
SHOWING_ANSWERS = [ROOT / "README.md", ROOT / "docs" / "guide.md"]
BLOCK = re.compile(
    r"^```(?P<language>\w+) ?(?P<file>\S*)\n(?P<code>.*?)^```\n"
    r"(?:\n```text\n(?P<answer>.*?)^```\n)?"
    r"(?:\n!\[[^\]]*\]\((?P<picture>[^)]*guide-[^)]*)\)\n)?",
    re.DOTALL | re.MULTILINE,
)
LINE_WIDTH = 100
DOTS_PER_INCH = 100
COLOURS = 128


def run(page: Path, *, draw: bool = False) -> str:
    """Run the page in the current folder, and give its text with today's answers."""
    names = {"__name__": "example"}

    def run_block(block: re.Match[str]) -> str:
        code = block["code"]
        if block["file"]:
            Path(block["file"]).parent.mkdir(exist_ok=True)
            Path(block["file"]).write_text(code, encoding="utf-8")
        elif block["language"] == "console":
            command = code.splitlines()[0]
            return _with(block, "code", f"{command}\n{_wrapped(_output_of(command))}")
        elif block["language"] == "python":
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(compile(code, f"an example of {page.name}", "exec"), names)
            if draw and block["picture"]:
                _save_figure(page.parent / block["picture"])
            plt.close("all")
            if block["answer"] is not None:
                return _with(block, "answer", _wrapped(printed.getvalue()))
        return block[0]

    return BLOCK.sub(run_block, page.read_text(encoding="utf-8"))


def _output_of(command: str) -> str:
    arguments = [sys.executable, "-X", "utf8", "-m", *shlex.split(command.removeprefix("$ "))]
    done = subprocess.run(arguments, capture_output=True, encoding="utf-8")
    assert done.returncode in (0, 1), done.stderr  # 1 is a verdict on the game
    return done.stdout.replace(f"{Path.cwd()}{os.sep}", "")  # the folder differs in each run


def _with(block: re.Match[str], part: str, text: str) -> str:
    start, end = block.span(part)
    return block.string[block.start() : start] + text + block.string[end : block.end()]


def _wrapped(printed: str) -> str:
    return "".join(
        textwrap.fill(line, LINE_WIDTH, subsequent_indent=" " * (len(line) - len(line.lstrip())))
        + "\n"
        for line in printed.splitlines()
    )


def _save_figure(path: Path) -> None:
    png = io.BytesIO()
    plt.gcf().savefig(png, dpi=DOTS_PER_INCH)
    Image.open(png).convert("RGB").quantize(COLOURS).save(path, optimize=True)


if __name__ == "__main__":
    for page in SHOWING_ANSWERS:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            page.write_text(run(page, draw=True), encoding="utf-8")
