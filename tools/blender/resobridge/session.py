"""What is being sent, and what came of it.

Sending saves a temporary copy and has resobridge sync that in the file's name. So the result is the command line's,
and the export never disturbs the mode, frame or selection that the user is working in. Live keeps
resobridge running, and tells it of moves without a copy.
"""

import tempfile
import time
from pathlib import Path
from typing import Any

import bpy

from . import ids
from .program import Outcome, Run, UserError, Watch, locate

# Live waits for a pause in the editing.
QUIET_SECONDS = 0.4


class Session:
    def __init__(self) -> None:
        # Names, by address.
        self.worlds: dict[str, str] = {}
        self.status = ""
        self.problems: list[str] = []
        # Whether the scene in the world is to be this file's, although another file has its ID too.
        self.takes_over = False
        # Set when such a file kept the last send from going through.
        self.is_contested = False
        self._watch: Watch | None = None
        self._search: Run | None = None
        self._sync: Run | None = None
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._due: float | None = None
        self._is_copying = False

    @property
    def is_busy(self) -> bool:
        return bool(self._search or self._sync or self._due is not None or (self._watch and self._watch.is_behind))

    @property
    def is_live(self) -> bool:
        return bool(bpy.context.window_manager.resobridge.live and not self._is_copying)

    def find_worlds(self) -> None:
        if not self._search:
            self._search = Run(_program(), ["worlds", "--json"])
            self.status, self.problems = "Listening for worlds...", []

    def send(self) -> None:
        """Starts now, or after the sync that is under way."""
        if self._sync:
            self._due = time.monotonic()
            return
        self._due = None
        address = bpy.context.window_manager.resobridge.address.strip()
        if not bpy.data.filepath:
            raise UserError("Save the file once first: its folder is where its textures are read from")
        if not address:
            raise UserError("Pick a world first, or type its port")
        arguments = ["sync", "--json", f"--url={address}", f"--copy-of={bpy.data.filepath}"]
        if bpy.app.binary_path:
            arguments.append(f"--blender={bpy.app.binary_path}")
        arguments += ["--take-over"] * self.takes_over + ["--watch", "--live"] * self.is_live
        program, arguments = _program(), [*arguments, "--", str(self._save_copy())]
        if self._watch and self._watch.command == [program, *arguments]:
            self._watch.tell("saved")
        else:
            self._stop_watching()
            if self.is_live:
                self._watch = Watch(program, arguments)
            else:
                self._sync = Run(program, arguments)
        self.status = "Sending..."

    def move(self, matrices: dict[str, Any]) -> bool:
        """Tells whether the objects' places were sent."""
        if not (self._watch and matrices):
            return False
        self._watch.tell({"moved": matrices})
        return True

    def note_edit(self) -> None:
        if self.is_live:
            self._due = time.monotonic() + QUIET_SECONDS

    def end_live(self) -> None:
        self._due = None
        if self._watch and self._watch.is_behind:
            self.status = "Stopped before the last edit was sent"
        self._stop_watching()

    def _stop_watching(self) -> None:
        if self._watch:
            self._watch.close()
        self._watch = None

    def tick(self) -> bool:
        """Moves the work on. Tells whether there is news to show."""
        shown = (self.status, self.problems)
        if self._search and (outcome := self._search.outcome()):
            self._search = None
            self._show_worlds(outcome)
        if self._sync and (outcome := self._sync.outcome()):
            self._sync = None
            self._show_sync(outcome)
        for outcome in self._watch.outcomes() if self._watch else []:
            self._show_sync(outcome)
        if self._watch and self._watch.is_over:
            self._stop_watching()
        if not self._sync and self._due is not None and time.monotonic() >= self._due:
            try:
                self.send()
            except (UserError, OSError, RuntimeError) as error:
                self.status, self.problems = "Not sent", [str(error)]
        return shown != (self.status, self.problems)

    def close(self) -> None:
        for run in (self._search, self._sync):
            if run:
                run.close()
        self._stop_watching()
        self.takes_over = self.is_contested = False
        if self._folder:
            self._folder.cleanup()
        self._search = self._sync = self._folder = self._due = None
        self.status, self.problems = "", []

    def _save_copy(self) -> Path:
        ids.assign()
        ids.assign_to_file()
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="resobridge-")
        # The root slot is named after the file.
        copy = Path(self._folder.name, Path(bpy.data.filepath).name)
        self._is_copying = True
        try:
            bpy.ops.wm.save_as_mainfile(filepath=str(copy), copy=True, relative_remap=True, compress=False)
            # What saving stirred up is not an edit.
            bpy.context.view_layer.update()
        finally:
            self._is_copying = False
        return copy

    def _show_worlds(self, outcome: Outcome) -> None:
        self.worlds = {world["url"]: world["name"] for world in outcome.result or []}
        self.status = f"Worlds found: {len(self.worlds)}"
        self.problems = [] if self.worlds else outcome.messages[-1:]
        if len(self.worlds) == 1:
            bpy.context.window_manager.resobridge.address = next(iter(self.worlds))

    def _show_sync(self, outcome: Outcome) -> None:
        # A drag would fill the console with summaries.
        if outcome.result is None or any(line.startswith(("warning", "error", "note")) for line in outcome.messages):
            print(*outcome.messages, sep="\n")
        self.is_contested = outcome.result is None and any("is taken by" in line for line in outcome.messages)
        if outcome.result is None:
            errors = [line for line in outcome.messages if line.startswith("error")]
            self.status, self.problems = "Not sent", errors or outcome.messages[-1:]
            if self.is_contested:
                self.problems = ["The scene in the world is that of the file which this one was copied from"]
            return
        # An estimate may follow the summary on a line of its own.
        self.status = next((line.rstrip(";") for line in outcome.messages[::-1] if not line.startswith(" ")), "Sent")
        findings = [own for own in outcome.result["diagnostics"] if own["severity"] != "note"]
        self.problems = [": ".join(filter(None, [own.get("object"), own["message"]])) for own in findings]
        unsaved = [image.name for image in bpy.data.images if image.is_dirty]
        self.problems += [f"Save the image {name} to send its changes" for name in unsaved]


def _program() -> str:
    chosen = bpy.context.preferences.addons[__package__].preferences.program
    return locate(bpy.path.abspath(chosen))


session = Session()
