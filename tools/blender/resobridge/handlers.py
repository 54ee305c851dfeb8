"""Following what happens in Blender."""

from typing import Any

import bpy
from bpy.app.handlers import persistent

from . import ids
from .session import session

TICK_SECONDS = 0.1

_object_names: list[str] = []


@persistent
def _on_update(_scene: Any, depsgraph: Any) -> None:
    names = bpy.context.view_layer.objects.keys()
    have_objects_changed = names != _object_names
    if have_objects_changed:
        _object_names[:] = names
        # A duplicate is told from its original now, before either can be renamed.
        if ids.are_used():
            ids.assign()
    # Selecting updates only the scene.
    if have_objects_changed or any(not isinstance(update.id, bpy.types.Scene) for update in depsgraph.updates):
        session.note_edit()


@persistent
def _on_save(*_: Any) -> None:
    if ids.are_used():
        ids.assign()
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
