"""Runs inside Blender until its input ends. Each line of that is a request, which is answered in `answer.json`."""

import json
import math
import os
import shutil
import signal
import sys
import traceback
import warnings
from pathlib import Path
from typing import Any

import bpy

FOLDER = Path(__file__).parent
OLDEST_BLENDER = (3, 4)

sys.dont_write_bytecode = True
sys.path.insert(0, str(FOLDER))
warnings.simplefilter("ignore")

from opening import open_file  # noqa: E402
from outside import Guard  # noqa: E402
from report import Refusal, Report  # noqa: E402


class Worker:
    def __init__(self) -> None:
        # What can be baked from the open file, by key and by place.
        self.bakes: dict[Any, Any] = {}

    def serve(self, request: dict[str, Any], report: Report) -> Any:
        if bpy.app.version < OLDEST_BLENDER:
            raise Refusal("it is too old (install 3.4 or later)")
        # These need NumPy, whose absence has to reach the user as an answer.
        from as_unity import export_as_unity
        from export import Export

        guard, key = Guard(request["source"], request["places"], report.withheld), request.get("key")
        names = [key, request.get("place")]
        if not any(name in self.bakes for name in names):
            self.bakes = {}
            opened = open_file(guard, report, for_viewport=request["task"] == "fbx")
            if request["task"] == "fbx":
                return export_as_unity(opened, FOLDER / "data.bin")
            export = Export(opened, request["bake_light"], None if key else set(request["known"]))
            if not key:
                return export.describe(FOLDER / "data.bin")
            self.bakes = export.prepare_bakes()
        if not (bake := next(filter(None, map(self.bakes.get, names)), None)):
            raise Refusal("it was saved again meanwhile")
        return bake(FOLDER / "data.bin")


def explain(error: Exception) -> str:
    if isinstance(error, Refusal):
        return str(error)
    traceback.print_exc()
    # An operator's error can hold a traceback, whose indented lines only say where.
    lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith(" ")]
    lines = [line for line in lines if not line.lower().startswith("location:") and "Traceback" not in line]
    cause = " ".join(line.removeprefix("Error: ") for line in lines) or repr(error)
    return cause + " (install your system's python3-numpy package)" if "No module named 'numpy'" in cause else cause


def finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: finite(inner) for key, inner in value.items()}
    if isinstance(value, (list, tuple)):
        return [finite(inner) for inner in value]
    return 0.0 if isinstance(value, float) and not math.isfinite(value) else value


def answer(worker: Worker, line: bytes) -> None:
    request, report, result, cause = json.loads(line), Report(), None, None
    try:
        result = worker.serve(request, report)
    except Exception as error:
        verb = "bake" if request["task"] == "bake" else "export"
        cause = f"Blender {bpy.app.version_string} cannot {verb} it: {explain(error)}"
    told = {**vars(report), "losses": list(report.losses), "notes": list(report.notes), "error": cause, "scene": result}
    try:
        text = json.dumps(told, ensure_ascii=False, allow_nan=False)
    except ValueError:
        text = json.dumps(finite(told), ensure_ascii=False)
    (FOLDER / "answer.json").write_text(text, encoding="utf-8", errors="replace")


def main() -> None:
    # Blender would take Ctrl-C for a wish to keep a half-baked image.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    worker = Worker()
    try:
        for line in sys.stdin.buffer:
            answer(worker, line)
            # No file can know the folder's name, so nothing else prints this line.
            print(f"\n{FOLDER.name}", flush=True)
    finally:
        os.chdir(FOLDER.parent)
        shutil.rmtree(FOLDER, ignore_errors=True)


if __name__ == "__main__":
    main()
