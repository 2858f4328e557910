"""Headless Chromium, driven through its DevTools pipe."""

import base64
import json
import os
import select
import shutil
import subprocess
from pathlib import Path
from typing import Any

from support import skip
from support.process import TIMEOUT

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
         "--disable-component-update", "--disable-sync", "--remote-debugging-pipe"]


class Browser:
    """One page. `errors` collects what it throws or logs, and `requests` every address that it asks for."""

    def __init__(self, profile: Path) -> None:
        program = shutil.which("chromium") or shutil.which("chromium-browser") or skip("chromium is not installed")
        flags = [*FLAGS, f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        # Chromium takes commands on descriptor 3 and answers on 4.
        self.process = subprocess.Popen(["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null', "sh", program, *flags],
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                                        bufsize=0)
        self.pending = b""
        self.last_id = 0
        self.loaded = False
        self.page: Path | None = None
        self.errors: list[Any] = []
        self.requests: list[str] = []
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = {"sessionId": self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]}
        for domain in ("Page", "Runtime", "Network", "Log"):
            self.call(f"{domain}.enable")

    def resize(self, width: int, height: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=False)

    def close(self) -> None:
        """Chromium ends when its pipe does."""
        try:
            self.process.communicate(timeout=TIMEOUT)
        finally:
            self.process.kill()

    def receive(self) -> dict[str, Any]:
        assert self.process.stdout
        while b"\0" not in self.pending:
            assert select.select([self.process.stdout], [], [], TIMEOUT)[0], "Chromium does not answer"
            more = self.process.stdout.read(1 << 20)
            assert more, "Chromium has ended"
            self.pending += more
        text, self.pending = self.pending.split(b"\0", 1)
        message: dict[str, Any] = json.loads(text)
        method = message.get("method")
        if method in ("Runtime.exceptionThrown", "Log.entryAdded"):
            self.errors.append(message["params"])
        elif method == "Network.requestWillBeSent":
            self.requests.append(message["params"]["request"]["url"])
        elif method == "Page.loadEventFired":
            self.loaded = True
        return message

    def call(self, method: str, **params: object) -> Any:
        assert self.process.stdin
        self.last_id += 1
        command = {"id": self.last_id, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        while (message := self.receive()).get("id") != self.last_id:
            pass
        assert "error" not in message, message
        return message["result"]

    def load(self, method: str, **params: object) -> None:
        self.loaded = False
        self.requests.clear()
        self.call(method, **params)
        while not self.loaded:
            self.receive()
        self.settle()

    def open(self, page: Path, fragment: str = "") -> None:
        """Loads it afresh, as a new tab would."""
        if page == self.page:
            self.load("Page.navigate", url="about:blank")
        self.page = page
        self.load("Page.navigate", url=page.as_uri() + fragment)

    def settle(self) -> None:
        """Waits until the page has reacted to scrolling and resizing, which it hears of when a frame is drawn."""
        self.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def travel(self, steps: int) -> None:
        """Goes back or forward in the history."""
        self.evaluate(f"new Promise(done => {{ addEventListener('popstate', () => done()); history.go({steps}); }})")

    def evaluate(self, expression: str) -> Any:
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def text(self, selector: str) -> str:
        return str(self.evaluate(f"document.querySelector({json.dumps(selector)}).innerText"))

    def point(self, selector: str, across: float, down: float = 0.5, having: str = "") -> dict[str, float]:
        """Scrolls to the first such element that has that text, and returns a place in it."""
        box = self.evaluate(f"""(target => {{
            target.scrollIntoView({{block: 'nearest'}});
            return target.getBoundingClientRect().toJSON();
        }})([...document.querySelectorAll({json.dumps(selector)})]
            .find(each => each.innerText.includes({json.dumps(having)})))""")
        return {"x": box["x"] + box["width"] * across, "y": box["y"] + box["height"] * down}

    def click(self, selector: str, across: float = 0.5, down: float = 0.5, having: str = "") -> None:
        point = self.point(selector, across, down, having)
        for action in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=action, button="left", clickCount=1, **point)

    def drag(self, selector: str, start: float, end: float) -> None:
        for action, across in (("mousePressed", start), ("mouseMoved", end), ("mouseReleased", end)):
            self.call("Input.dispatchMouseEvent", type=action, button="left", **self.point(selector, across))

    def press(self, key: str) -> None:
        self.call("Input.dispatchKeyEvent", type="keyDown", key=key)

    def screenshot(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
