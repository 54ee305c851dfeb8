"""Running the resobridge program without holding Blender up."""

import json
import os
import shutil
import subprocess
import tempfile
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
