"""A stock Firefox, driven over WebDriver BiDi.

Playwright needs a build of its own, and Selenium a geckodriver, which Debian does not have.
"""

import json
import re
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from tests.site.processes import PATIENCE, free_port, wait_until

PROGRAM = shutil.which("firefox-esr") or shutil.which("firefox")
CONTROL, ENTER, LEFT = "\ue009", "\ue007", "\ue012"  # WebDriver's codes for these keys
FIND = """(selector, text) => [...document.querySelectorAll(selector)]
    .find((element) => element.checkVisibility() && element.textContent.includes(text))"""


class BrowserError(Exception):
    pass


@contextmanager
def firefox(profile, locale):
    preferences = {
        "intl.accept_languages": locale,
        "intl.locale.requested": locale,
        # Its own calls home go to a closed port. Loopback is never sent through a proxy.
        "network.proxy.type": 1,
        **{f"network.proxy.{kind}": "127.0.0.1" for kind in ("http", "ssl")},
        **{f"network.proxy.{kind}_port": free_port() for kind in ("http", "ssl")},
        "network.proxy.failover_direct": False,
        "network.proxy.allow_bypass": False,
    }
    profile.mkdir()
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    command = [PROGRAM, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    log = profile / "log"
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output)

    def address():
        assert process.poll() is None, log.read_text()
        return re.search(r"ws://[\d.:]+(?=\n)", log.read_text())

    try:
        url = f"{wait_until(address, 'Firefox')[0]}/session"
        with connect(url, proxy=None, max_size=None, ping_interval=None) as socket:
            yield Tab(socket, locale)
    finally:
        process.terminate()
        process.wait()


class Tab:
    def __init__(self, socket, locale):
        self.socket, self.numbers, self.errors = socket, count(), []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.id = self.send("browsingContext.create", type="tab")["context"]
        self.send("emulation.setLocaleOverride", locale=locale, contexts=[self.id])
        self.resize(1280, 900)

    def send(self, method, **params):
        number = next(self.numbers)
        self.socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (reply := json.loads(self.socket.recv(PATIENCE))).get("id") != number:
            if reply["params"]["level"] == "error":
                self.errors.append(reply["params"]["text"])
        if reply["type"] == "error":
            raise BrowserError(reply["message"])
        return reply["result"]

    def resize(self, width, height):
        size = {"width": width, "height": height}
        self.send("browsingContext.setViewport", context=self.id, viewport=size)

    def open(self, url):
        self.send("browsingContext.navigate", context=self.id, url=url, wait="complete")

    def reload(self):
        self.send("browsingContext.reload", context=self.id, wait="complete")

    def evaluate(self, script):
        """BiDi's description of the result. Empty while the tab is between two pages."""
        try:
            reply = self.send(
                "script.evaluate", expression=script, target={"context": self.id}, awaitPromise=True
            )
        except BrowserError:
            return {}
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return reply["result"]

    def read(self, expression):
        return json.loads(self.evaluate(f"JSON.stringify({expression})")["value"])

    def find(self, selector, text=""):
        """Waits for a visible element with this text, and brings it into view."""
        script = f"""{{
            const element = ({FIND})(...{json.dumps([selector, text])});
            element?.scrollIntoView({{ block: "center" }});
            element;
        }}"""
        return wait_until(lambda: self.evaluate(script).get("sharedId"), f"{selector} {text}")

    def click(self, selector, text="", times=1):
        element = {"type": "element", "element": {"sharedId": self.find(selector, text)}}
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": element}
        press = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", [move, *press * times])

    def type(self, keys):
        self._keys((kind, key) for key in keys for kind in ("keyDown", "keyUp"))

    def fill(self, selector, keys):
        self.click(selector)
        self._keys([("keyDown", CONTROL), ("keyDown", "a"), ("keyUp", "a"), ("keyUp", CONTROL)])
        self.type(keys)

    def _keys(self, strokes):
        self._perform("key", [{"type": kind, "value": key} for kind, key in strokes])

    def _perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self.send("input.performActions", context=self.id, actions=[source])
