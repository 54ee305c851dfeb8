#!/usr/bin/env python3
"""Stands in for the Blender program where only its `bpy` package is installed, to run a script or an expression."""

import os
import runpy
import sys
import traceback

import bpy

bpy.ops.wm.read_factory_settings()
status = 0
try:
    if "--python-expr" in sys.argv:
        exec(sys.argv[sys.argv.index("--python-expr") + 1])
    else:
        runpy.run_path(sys.argv[sys.argv.index("--python") + 1], run_name="__main__")
except Exception:
    traceback.print_exc()
    status = 1
# With a class registered, the package hangs in Python's own shutdown.
sys.stdout.flush()
os._exit(status)
