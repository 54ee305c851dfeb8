"""Opens a file with its scripts off and its paths checked. It is changed freely in memory, and never saved."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
from outside import Guard, absolute
from report import Refusal, Report

SHOWN_DATA = ["objects", "collections", "meshes", "curves", "armatures", "materials", "node_groups", "images"]


@dataclass
class Opened:
    scene: Any
    layer: Any
    guard: Guard
    report: Report
    # Tells this file and those that it uses, as they are now, from any others.
    save: str = ""


def window() -> Any:
    return bpy.context.window_manager.windows[0]


def open_file(guard: Guard, report: Report, for_viewport: bool = False) -> Opened:
    """Unless it is `for_viewport`, an empty scene is made active, so that Blender evaluates nothing yet."""
    opened, saved_at = [], os.stat(guard.source).st_mtime_ns

    @bpy.app.handlers.persistent
    def before_evaluation(*_: Any) -> None:
        guard.cut_off()
        opened.append(Opened(bpy.context.scene, bpy.context.view_layer, guard, report))
        if not for_viewport:
            window().scene = bpy.data.scenes.new("resobridge")

    guard.check_libraries()
    bpy.app.handlers.load_post.append(before_evaluation)
    try:
        bpy.ops.wm.open_mainfile(filepath=guard.source, load_ui=False, use_scripts=False)
    finally:
        bpy.app.handlers.load_post.remove(before_evaluation)
    # Blender only prints a handler's error.
    if not opened:
        raise Refusal("the files that it uses cannot be checked")
    for name, path in guard.remote:
        message = f"a file on another computer is not read, so it is looked for beside the scene: {path}"
        report.lose("blender-remote-file", name, message, "copy it there")
    for name in guard.muted:
        message = "an import node is left out, as its file is computed or on another computer"
        report.lose("blender-import-node", name, message, "type the path of a file in the project into the node")
    report.inputs.extend(guard.withheld.values())
    report.inputs.extend(guard.read)
    if tuple(bpy.data.version[:2]) > tuple(bpy.app.version[:2]):
        message = f"it was saved by a Blender newer than {bpy.app.version_string}, so parts may be lost"
        report.lose("blender-too-old", Path(guard.source).name, message, "choose that Blender with --blender")
    report.inputs.extend(absolute(library.filepath) for library in bpy.data.libraries if not library.packed_file)
    check_links()
    times = [os.stat(path).st_mtime_ns for path in filter(os.path.isfile, report.inputs)]
    opened[0].save = hashlib.sha256(ascii((guard.source, guard.places, saved_at, times)).encode()).hexdigest()
    return opened[0]


def report_scripts(opened: Opened) -> None:
    """Drivers only fail once the scene has been evaluated."""
    if bpy.app.autoexec_fail:
        message = f"its scripts and scripted drivers are not run, such as {bpy.app.autoexec_fail_message}"
        name = Path(opened.guard.source).name
        opened.report.lose("blender-scripts-off", name, message, "apply or bake their results")


def check_links() -> None:
    """An export without the linked objects would take them out of the world."""
    for library in bpy.data.libraries:
        linked = [(kind, item) for kind in SHOWN_DATA for item in getattr(bpy.data, kind) if item.library == library]
        if library.packed_file or not linked:
            continue
        if not os.path.isfile(path := absolute(library.filepath)):
            raise Refusal(f"its library {path} is missing (relocate it in the Outliner)")
        # Blender puts an empty stand-in in the place of what a library no longer has.
        with bpy.data.libraries.load(path, link=True) as (contents, _):
            names = {kind: set(getattr(contents, kind)) for kind in SHOWN_DATA}
        for kind, item in linked:
            if item.users and item.name not in names[kind]:
                raise Refusal(f"{item.name!r} is no longer in its library {path} (link it again, or delete it)")


def check_not_empty(scene: Any, objects: list[Any]) -> None:
    if not objects:
        others = [other.name for other in bpy.data.scenes if other.objects and other != scene]
        remedy = f"save it with {others[0]!r} active" if others else "`resobridge unload` removes a scene"
        raise Refusal(f"its active scene {scene.name!r} shows no object ({remedy})")
