"""How long moving one of 2,000 objects takes to reach a world, by a save and through the add-on.

blender --background --factory-startup --python benches/blender.py -- target/release/resobridge
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy

OBJECTS = 2000
RUNS = 7
# About a frame of the engine.
REPLY_MS = 8


def make_scene(path: str) -> None:
    """Each object has a mesh of its own, with 80 triangles, and one of 20 materials."""
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=2)
    first, materials = bpy.context.object, [bpy.data.materials.new("Paint") for _ in range(20)]
    for index, material in enumerate(materials):
        material.use_nodes = True
        material.node_tree.nodes["Principled BSDF"].inputs["Roughness"].default_value = index / len(materials)
    for index in range(1, OBJECTS):
        item = first.copy()
        item.data, item.location = first.data.copy(), (index % 50 * 3, index // 50 * 3, 0)
        item.data.vertices[0].co.z -= index / OBJECTS
        item.data.materials.append(materials[index % len(materials)])
        bpy.context.scene.collection.objects.link(item)
    bpy.ops.wm.save_as_mainfile(filepath=path)


def median_seconds(work: Callable[[], Any], prepare: Callable[[], Any] = lambda: None) -> float:
    times = []
    for _ in range(RUNS):
        prepare()
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def move() -> None:
    bpy.data.objects["Icosphere"].location.z += 1
    bpy.context.view_layer.update()


def by_saving(program: str, path: str, url: str) -> float:
    """From the end of the save to the sync's report."""
    command = [program, "sync", path, "--watch", "--json", "--url", url, "--blender", bpy.app.binary_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as watch:
        try:
            assert watch.stdout and watch.stdout.readline(), "the first sync failed"

            def save() -> None:
                move()
                bpy.ops.wm.save_mainfile()

            return median_seconds(watch.stdout.readline, save)
        finally:
            watch.kill()


def by_the_add_on(program: str, url: str) -> float:
    """From the move to the sync's receipt."""
    sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tools" / "blender"))
    bpy.ops.preferences.addon_enable(module="resobridge")
    bpy.context.preferences.addons["resobridge"].preferences.program = program
    session, settings = sys.modules["resobridge"].session, bpy.context.window_manager.resobridge

    def move_and_wait() -> None:
        move()
        while session.is_busy:
            time.sleep(0.002)
            session.tick()
        assert not session.problems, session.problems

    settings.address, settings.live = url, True
    try:
        move_and_wait()
        return median_seconds(move_and_wait)
    finally:
        session.close()


def main(program: str, folder: str) -> None:
    os.environ |= {"RESOBRIDGE_HOME": folder, "RESOBRIDGE_DISCOVERY": "127.0.0.1:0"}
    make_scene(path := os.path.join(folder, "field.blend"))
    opening = median_seconds(lambda: bpy.ops.wm.open_mainfile(filepath=path))
    command = [bpy.app.binary_path, "--background", "--factory-startup", path]
    starting = median_seconds(lambda: subprocess.run(command, check=True, capture_output=True))
    with subprocess.Popen([program, "sandbox", f"--reply-ms={REPLY_MS}"], stdout=subprocess.PIPE, text=True) as world:
        try:
            assert world.stdout
            url = world.stdout.readline().strip()
            saving, dragging = by_saving(program, path, url), by_the_add_on(program, url)
        finally:
            world.kill()
    print(
        f"Blender {bpy.app.version_string} starts with the file in {starting:.2f} s, and reopens it in {opening:.2f} s"
    )
    print(f"save to world: {saving:.2f} s, which is {saving / starting:.2f} x and {saving / opening:.2f} x those")
    print(f"move to world through the add-on: {1000 * dragging:.0f} ms")


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    with tempfile.TemporaryDirectory() as scratch:
        main(os.path.abspath(sys.argv[-1]), scratch)
