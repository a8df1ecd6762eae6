"""The system's Firefox, driven by WebDriver BiDi. Playwright wants a build of its own."""

import json
import shutil
import subprocess
import time
from base64 import b64decode
from contextlib import closing, contextmanager

import websocket

from tests.widgets.browser import PATIENCE

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")

# Remote control switches off updates and reports by itself. These keep the rest from the network.
PREFERENCES = {
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}


def until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.1)
    return value


class Tab:
    def __init__(self, socket):
        self._socket, self._calls = socket, 0
        self._call("session.new", capabilities={})
        self._context = self._call("browsingContext.create", type="tab")["context"]
        self._here("browsingContext.setViewport", viewport={"width": 1280, "height": 720})

    def _call(self, method, **parameters):
        self._calls += 1
        self._socket.send(json.dumps({"id": self._calls, "method": method, "params": parameters}))
        reply = json.loads(self._socket.recv())
        assert reply["type"] == "success", reply
        return reply["result"]

    def _here(self, method, **parameters):
        return self._call(method, context=self._context, **parameters)

    def open(self, url):
        self._here("browsingContext.navigate", url=url, wait="complete")

    def evaluate(self, expression):
        """The value of a JavaScript expression, by way of JSON."""
        reply = self._call(
            "script.evaluate",
            expression=f"(async () => JSON.stringify(await ({expression}) ?? null))()",
            target={"context": self._context},
            awaitPromise=True,
        )
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return json.loads(reply["result"]["value"])

    def wait_for(self, expression):
        return until(lambda: self.evaluate(expression), expression)

    def click(self, selector, text=""):
        """Click the first element that has this text, once there is one."""
        among = f"[...document.querySelectorAll({selector!r})]"
        found = f"{among}.find(each => each.textContent.includes({text!r}))"
        self.wait_for(f"{found}?.dispatchEvent(new MouseEvent('click', {{bubbles: true}}))")

    def screenshot(self, selector):
        """A PNG of what can be seen of an element."""
        box = self.evaluate(f"document.querySelector({selector!r}).getBoundingClientRect()")
        clip = {"type": "box", **{side: box[side] for side in ("x", "y", "width", "height")}}
        return b64decode(self._here("browsingContext.captureScreenshot", clip=clip)["data"])


@contextmanager
def running_firefox(profile):
    """Yield a tab of a Firefox with a new profile in this folder."""
    profile.mkdir()
    lines = (
        f"user_pref({json.dumps(name)}, {json.dumps(to)});" for name, to in PREFERENCES.items()
    )
    (profile / "user.js").write_text("\n".join(lines))
    command = [FIREFOX, "--headless", "--no-remote", "--profile", profile]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, "--remote-debugging-port=0"], **quiet) as firefox:
        try:
            told = profile / "WebDriverBiDiServer.json"
            port = json.loads(until(lambda: told.exists() and told.read_text(), "Firefox"))[
                "ws_port"
            ]
            options = {"suppress_origin": True, "http_no_proxy": ["127.0.0.1"]}
            address = f"ws://127.0.0.1:{port}/session"
            with closing(websocket.create_connection(address, PATIENCE, **options)) as socket:
                yield Tab(socket)
        finally:
            firefox.terminate()
