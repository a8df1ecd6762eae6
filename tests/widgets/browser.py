"""A private JupyterLab on loopback, and Chromium looking at it."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import nbformat

PATIENCE = 300  # seconds, for a loaded machine: only a failing test waits so long

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}
# Whether the notebook of this name is open, and its kernel idle.
IS_READY = """name => {
    const context = window.jupyterapp?.shell.currentWidget?.context;
    return context?.path === name && context.sessionContext.kernelDisplayStatus === "idle";
}"""


def write_notebook(path, *cells):
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = nbformat.v4.new_notebook(metadata={"kernelspec": kernel})
    notebook.cells = [nbformat.v4.new_code_cell(cell) for cell in cells]
    nbformat.write(notebook, path)


def private_environment(home):
    for plugin, values in SETTINGS.items():
        file = home / "settings" / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values), encoding="utf-8")
    return os.environ | {
        "JUPYTER_CONFIG_DIR": str(home / "config"),
        "JUPYTER_DATA_DIR": str(home / "data"),
        "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
        "JUPYTERLAB_SETTINGS_DIR": str(home / "settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(home / "workspaces"),
        "BALANCE_STATE_DIR": str(home / "state"),
        "IPYTHONDIR": str(home / "ipython"),
        "PYTHONPATH": str(Path(__file__).resolve().parents[2]),
    }


@contextmanager
def running_lab(folder, *arguments):
    """Run `balance lab` in `folder`, and yield its address and its token."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    token = secrets.token_hex(16)
    options = [
        "--no-browser",
        "--ip=127.0.0.1",
        f"--port={port}",
        "--ServerApp.port_retries=0",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
        "--LabApp.expose_app_in_browser=True",
        "--ServerApp.jpserver_extensions=jupyter_lsp=False",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.append("--allow-root")
    command = [sys.executable, "-m", "balance", "lab", *arguments, *options]
    environment = private_environment(folder / "home") | {"JUPYTER_TOKEN": token}
    log = folder / "lab.log"
    with log.open("wb") as output:
        lab = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)
    try:
        address = f"http://127.0.0.1:{port}"
        _wait_for(address, lab, log)
        yield address, token
    finally:
        lab.terminate()
        lab.wait(PATIENCE)


def _wait_for(address, lab, log):
    deadline = time.monotonic() + PATIENCE
    while lab.poll() is None and time.monotonic() < deadline:
        try:
            httpx.get(f"{address}/api", trust_env=False)
            return
        except httpx.TransportError:
            time.sleep(0.2)
    raise AssertionError(f"JupyterLab did not start:\n{log.read_text(errors='replace')}")


def run_notebook(page, address, token, name):
    """Open a notebook, and run it as soon as its kernel is ready."""
    page.set_default_timeout(PATIENCE * 1000)
    page.goto(f"{address}/lab/tree/{name}?token={token}&reset")
    page.wait_for_function(IS_READY, arg=name)
    command(page, "notebook:run-all-cells")


def command(page, name, **arguments):
    script = "([name, given]) => { window.jupyterapp.commands.execute(name, given) }"
    page.evaluate(script, [name, arguments])
