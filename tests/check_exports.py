#!/usr/bin/env python3
"""check_exports.py BINARY FOLDER [PATTERN...]

Exports each sample scene into FOLDER, syncs the export into the reference world, and compares its geometry and colours
with those expected of the sample itself.
"""

import json
import subprocess
import sys
from pathlib import Path

SHARED = Path(__file__).resolve().parents[2] / "shared"
sys.path.insert(0, str(SHARED / "reference"))

from check import check  # noqa: E402


def main(binary: str, folder: str, *patterns: str) -> bool:
    cases = json.loads((SHARED / "reference/expected.json").read_text())
    chosen = [name for name in cases if not patterns or any(pattern in name for pattern in patterns)]
    Path(folder).mkdir(parents=True, exist_ok=True)
    failed = 0
    for name in chosen:
        export = Path(folder).resolve() / f"{name.replace('/', '-')}.glb"
        command = [binary, "export", str(SHARED / "scenes" / name), "-o", str(export)]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        faults = [run.stderr[-300:]] if run.returncode else check(binary, export, cases[name])
        failed += bool(faults)
        print(f"FAIL {name}: {'; '.join(faults)}" if faults else f"ok   {name}", flush=True)
    print(f"{len(chosen) - failed} passed, {failed} failed")
    return bool(chosen) and not failed


if __name__ == "__main__":
    sys.exit(not main(*sys.argv[1:]))
