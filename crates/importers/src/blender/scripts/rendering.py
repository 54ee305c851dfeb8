"""The scene as a render sees it, which Blender shows only to a render engine."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import bpy
from curves import all_curves

# Blender refuses to render a film with fewer pixels on a side.
SMALLEST_FILM = 16


@dataclass
class Render:
    engine: Any
    depsgraph: Any
    frame: int
    evaluations: int = 0

    def go_to(self, frame: float) -> None:
        self.engine.frame_set(int(frame // 1), frame % 1)
        self.evaluations += 1

    def update(self) -> None:
        """Evaluates what was changed. Evaluated data that was read before is gone afterwards."""
        self.go_to(self.frame)


class Reader(bpy.types.RenderEngine):
    bl_idname = "RESOBRIDGE"
    bl_label = "resobridge"
    visit: Callable[[Any, Any], None]

    def render(self, depsgraph: Any) -> None:
        Reader.visit(self, depsgraph)


bpy.utils.register_class(Reader)


def switch_off_extras(scene: Any) -> None:
    """The compositor can write files, and Freestyle and OSL run scripts."""
    for name in ["compositing", "sequencer", "freestyle", "multiview", "border", "render_cache", "stamp"]:
        if hasattr(scene.render, f"use_{name}"):
            setattr(scene.render, f"use_{name}", False)
    if hasattr(scene, "cycles"):
        scene.cycles.shading_system = False
    # Keys and drivers could switch them on again.
    for curve in all_curves(scene):
        curve.mute |= curve.data_path.startswith(("render.", "cycles.", "use_nodes"))
    scene.timeline_markers.clear()


def in_render(scene: Any, layer: Any, read: Callable[[Render], None]) -> None:
    """Calls `read` while the scene is evaluated for rendering."""
    outcomes: list[Exception | None] = []

    def visit(engine: Any, depsgraph: Any) -> None:
        # Blender would only print the error.
        try:
            read(Render(engine, depsgraph, scene.frame_current))
            outcomes.append(None)
        except Exception as error:
            outcomes.append(error)

    Reader.visit = visit
    switch_off_extras(scene)
    settings = scene.render
    settings.engine, layer.use = Reader.bl_idname, True
    # No picture is wanted. Nodes and drivers may still read the resolution.
    settings.resolution_percentage = 100 * SMALLEST_FILM // min(settings.resolution_x, settings.resolution_y) + 1
    scene.camera = scene.camera or bpy.data.objects.new("resobridge", bpy.data.cameras.new("resobridge"))
    bpy.ops.render.render(scene=scene.name, layer=layer.name)
    if not outcomes:
        raise RuntimeError("it did not start to render")
    if outcomes[0]:
        raise outcomes[0]
