"""What is being sent, and what came of it.

Sending saves a temporary copy and has resobridge sync that in the file's name. So the result is the command line's,
and the export never disturbs the mode, frame or selection that the user is working in.
"""

import tempfile
import time
from pathlib import Path

import bpy

from . import ids
from .program import Outcome, Run, UserError, locate

# Live waits for a pause in the editing.
QUIET_SECONDS = 0.4


class Session:
    def __init__(self) -> None:
        # Names, by address.
        self.worlds: dict[str, str] = {}
        self.status = ""
        self.problems: list[str] = []
        self._search: Run | None = None
        self._sync: Run | None = None
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._due: float | None = None
        self._is_copying = False

    @property
    def is_busy(self) -> bool:
        return bool(self._search or self._sync or self._due is not None)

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
            raise UserError("Save the file once first: its path identifies the scene in the world")
        if not address:
            raise UserError("Pick a world first, or type its port")
        arguments = ["sync", "--json", f"--url={address}", f"--copy-of={bpy.data.filepath}"]
        if bpy.app.binary_path:
            arguments.append(f"--blender={bpy.app.binary_path}")
        self._sync = Run(_program(), [*arguments, "--", str(self._save_copy())])
        self.status = "Sending..."

    def note_edit(self) -> None:
        if bpy.context.window_manager.resobridge.live and not self._is_copying:
            self._due = time.monotonic() + QUIET_SECONDS

    def forget_edits(self) -> None:
        self._due = None

    def tick(self) -> bool:
        """Moves the work on. Tells whether there is news to show."""
        shown = (self.status, self.problems)
        if self._search and (outcome := self._search.outcome()):
            self._search = None
            self._show_worlds(outcome)
        if self._sync and (outcome := self._sync.outcome()):
            self._sync = None
            self._show_sync(outcome)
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
        if self._folder:
            self._folder.cleanup()
        self._search = self._sync = self._folder = self._due = None
        self.status, self.problems = "", []

    def _save_copy(self) -> Path:
        ids.assign()
        self._folder = self._folder or tempfile.TemporaryDirectory(prefix="resobridge-")
        # The root slot is named after the file.
        copy = Path(self._folder.name, Path(bpy.data.filepath).name)
        copy.unlink(missing_ok=True)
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
        print(*outcome.messages, sep="\n")
        if outcome.result is None:
            errors = [line for line in outcome.messages if line.startswith("error")]
            self.status, self.problems = "Not sent", errors or outcome.messages[-1:]
            return
        self.status = outcome.messages[-1] if outcome.messages else "Sent"
        self.problems = [line for line in outcome.messages if line.startswith(("warning", "error"))]
        unsaved = [image.name for image in bpy.data.images if image.is_dirty]
        self.problems += [f"Save the image {name} to send its changes" for name in unsaved]


def _program() -> str:
    chosen = bpy.context.preferences.addons[__package__].preferences.program
    return locate(bpy.path.abspath(chosen))


session = Session()
