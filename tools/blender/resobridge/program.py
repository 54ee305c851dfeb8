"""Running the resobridge program without holding Blender up."""

import contextlib
import json
import os
import queue
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any


class UserError(Exception):
    """Something for the user to put right. The message says how."""


def locate(chosen: str) -> str:
    # Blender started from a desktop often lacks the shell's PATH.
    places = [chosen] if chosen else ["resobridge", os.path.expanduser("~/.cargo/bin/resobridge")]
    for place in places:
        if found := shutil.which(place):
            return found
    looked = f"at {chosen}" if chosen else f"on PATH or at {places[-1]}"
    raise UserError(f"resobridge is not {looked}. Set its path in the add-on's preferences")


@dataclass
class Outcome:
    # What `--json` printed, or None after a failure.
    result: Any
    messages: list[str]


class Run:
    def __init__(self, program: str, arguments: list[str]) -> None:
        # Unlike pipes, files never fill up while nobody reads them.
        self._stdout = tempfile.TemporaryFile()
        self._stderr = tempfile.TemporaryFile()
        self._process = subprocess.Popen(
            [program, *arguments],
            stdin=subprocess.DEVNULL,
            stdout=self._stdout,
            stderr=self._stderr,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )

    def outcome(self) -> Outcome | None:
        """None while it runs."""
        status = self._process.poll()
        if status is None:
            return None
        self._stdout.seek(0)
        self._stderr.seek(0)
        printed, messages = self._stdout.read(), self._stderr.read().decode(errors="replace").splitlines()
        self.close()
        try:
            return Outcome(json.loads(printed), messages)
        except ValueError:
            return Outcome(None, messages or [f"resobridge ended with status {status}"])

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._stdout.close()
        self._stderr.close()


class Watch:
    """A `sync --watch --live`, which is told of edits and gives a receipt for them."""

    def __init__(self, program: str, arguments: list[str]) -> None:
        self.command = [program, *arguments]
        self.is_over = False
        self._sent = self._handled = 0
        self._has_synced = False
        self._lines = queue.SimpleQueue[str | None]()
        self._messages: list[str] = []
        self._result: Any = None
        self._process = subprocess.Popen(
            self.command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def is_behind(self) -> bool:
        return not self._has_synced or self._handled < self._sent

    def _listen(self) -> None:
        for line in self._process.stdout or []:
            self._lines.put(line.decode(errors="replace").rstrip())
        self._lines.put(None)

    def tell(self, message: Any) -> None:
        assert self._process.stdin
        self._sent += 1
        # If it has ended, its last words say why.
        with contextlib.suppress(OSError):
            self._process.stdin.write(json.dumps(message).encode() + b"\n")
            self._process.stdin.flush()

    def outcomes(self) -> Iterator[Outcome]:
        """Those of the syncs that have ended since the last call."""
        while not self._lines.empty():
            line = self._lines.get()
            if line is None:
                self.is_over = True
                yield Outcome(None, self._messages or [f"resobridge ended with status {self._process.wait()}"])
            elif line.startswith('{"handled":'):
                receipt = json.loads(line)
                self._handled, self._has_synced = receipt["handled"], True
                failure = receipt["error"] and Outcome(None, [f"error: {receipt['error']}"])
                yield failure or Outcome(self._result, self._messages)
                self._messages = []
            elif line.startswith('{"') and line.endswith("}"):
                self._result = json.loads(line)
            else:
                self._messages.append(line)

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        with contextlib.suppress(OSError):
            assert self._process.stdin
            self._process.stdin.close()
