"""Drives a headless Chromium over its DevTools pipe, so no driver or port is needed."""

import fcntl
import json
import os
import select
import subprocess
from pathlib import Path
from typing import Any

Message = dict[str, Any]

PATIENCE_SECONDS = 120
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--no-first-run",
    "--remote-debugging-pipe",
    # The browser's own traffic.
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]


class Chromium:
    """One tab. What it has heard of since the last `open` is in `errors` and `requests`."""

    def __init__(self, program: str, profile: Path) -> None:
        their_input, self._commands = os.pipe()
        self._replies, their_output = os.pipe()

        def as_descriptors_3_and_4() -> None:
            copies = [fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 5) for end in (their_input, their_output)]
            os.dup2(copies[0], 3)
            os.dup2(copies[1], 4)

        # Chromium refuses to start its sandbox as root.
        as_root = ["--no-sandbox"] if os.geteuid() == 0 else []
        self._process = subprocess.Popen(
            [program, *FLAGS, *as_root, f"--user-data-dir={profile}", "about:blank"],
            preexec_fn=as_descriptors_3_and_4,
            close_fds=False,
        )
        os.close(their_input)
        os.close(their_output)
        self._unread = b""
        self._last_id = 0
        self._events: list[Message] = []
        self._session: Message = {}
        tab = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **tab)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self) -> None:
        os.write(self._commands, b'{"id": 0, "method": "Browser.close"}\0')
        try:
            self._process.wait(PATIENCE_SECONDS)
        finally:
            self._process.kill()
            os.close(self._commands)
            os.close(self._replies)

    def call(self, method: str, **parameters: object) -> Message:
        self._last_id += 1
        command = {"id": self._last_id, "method": method, "params": parameters, **self._session}
        os.write(self._commands, json.dumps(command).encode() + b"\0")
        while (message := self._receive()).get("id") != self._last_id:
            self._events.append(message)
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return dict(message["result"])

    def evaluate(self, script: str) -> Any:
        reply = self.call("Runtime.evaluate", expression=script, awaitPromise=True, returnByValue=True)
        if "exceptionDetails" in reply:
            raise RuntimeError(reply["result"]["description"])
        return reply["result"].get("value")

    def open(self, page: Path, width: int) -> None:
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False)
        self._events.clear()
        self.call("Page.navigate", url=page.as_uri())
        while not self._heard("Page.loadEventFired"):
            self._events.append(self._receive())
        self.settle()

    def settle(self) -> None:
        """Waits until what was changed has been laid out and drawn."""
        for _ in range(3):
            self.evaluate("new Promise(requestAnimationFrame)")

    @property
    def errors(self) -> list[str]:
        thrown = [event["exceptionDetails"] for event in self._heard("Runtime.exceptionThrown")]
        logged = [event["entry"] for event in self._heard("Log.entryAdded")]
        printed = self._heard("Runtime.consoleAPICalled")
        return [
            *(details.get("exception", {}).get("description", details["text"]) for details in thrown),
            *(entry["text"] for entry in logged if entry["level"] == "error"),
            *(str(call["args"]) for call in printed if call["type"] == "error"),
        ]

    @property
    def requests(self) -> list[str]:
        return [event["request"]["url"] for event in self._heard("Network.requestWillBeSent")]

    def _heard(self, method: str) -> list[Message]:
        return [event["params"] for event in self._events if event.get("method") == method]

    def _receive(self) -> Message:
        while b"\0" not in self._unread:
            if not select.select([self._replies], [], [], PATIENCE_SECONDS)[0]:
                raise TimeoutError("Chromium does not answer")
            more = os.read(self._replies, 1 << 20)
            if not more:
                raise RuntimeError("Chromium has quit")
            self._unread += more
        text, self._unread = self._unread.split(b"\0", 1)
        return dict(json.loads(text))
