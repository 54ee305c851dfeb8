"""Following what happens in Blender."""

from typing import Any

import bpy
from bpy.app.handlers import persistent

from . import ids, moves
from .session import session

TICK_SECONDS = 0.1

_object_names: list[str] = []
_scene_settings: list[Any] = []
_path_before_saving = [""]


@persistent
def _on_update(scene: Any, depsgraph: Any) -> None:
    names = bpy.context.view_layer.objects.keys()
    have_objects_changed = names != _object_names
    if have_objects_changed:
        _object_names[:] = names
        # A duplicate is told from its original now, before either can be renamed.
        if ids.are_used():
            ids.assign()
    if not session.is_live:
        return
    # Selecting updates only the scene, and so do these settings.
    updates = [update for update in depsgraph.updates if not isinstance(update.id, bpy.types.Scene)]
    settings = [scene.name, scene.unit_settings.scale_length, scene.frame_start, scene.frame_end, scene.render.fps]
    settings += [scene.view_settings.exposure, scene.world and scene.world.name]
    has_scene_changed = have_objects_changed or settings != _scene_settings
    _scene_settings[:] = settings
    has_moved = session.move(moves.matrices(moves.moved_objects(updates)))
    if has_scene_changed or (updates and not (has_moved and all(map(moves.is_only_a_move, updates)))):
        session.note_edit()


@persistent
def _on_save(*_: Any) -> None:
    if ids.are_used():
        ids.assign()
    _path_before_saving[0] = bpy.data.filepath


@persistent
def _on_saved(*_: Any) -> None:
    if _path_before_saving[0] not in {"", bpy.data.filepath}:
        session.takes_over = True
    session.note_edit()


@persistent
def _on_undo(*_: Any) -> None:
    session.note_edit()


@persistent
def _on_load(*_: Any) -> None:
    """A file is only ever sent on request, so Live does not carry over to the next one."""
    bpy.context.window_manager.resobridge.live = False
    session.close()


def _tick() -> float:
    if session.tick():
        for window in bpy.context.window_manager.windows:
            for area in window.screen.areas:
                if area.type == "VIEW_3D":
                    area.tag_redraw()
    return TICK_SECONDS


_HANDLERS = {
    "depsgraph_update_post": _on_update,
    "save_pre": _on_save,
    "save_post": _on_saved,
    "undo_post": _on_undo,
    "redo_post": _on_undo,
    "load_post": _on_load,
}


def register() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).append(handler)
    bpy.app.timers.register(_tick, persistent=True)


def unregister() -> None:
    for event, handler in _HANDLERS.items():
        getattr(bpy.app.handlers, event).remove(handler)
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
