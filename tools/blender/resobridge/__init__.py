"""Sends the open scene to a Resonite world, through the resobridge program."""

import bpy

from . import handlers, tables, ui
from .session import session

# Blender before 4.2 reads this instead of the manifest.
bl_info = {
    "name": "resobridge",
    "description": "Send the scene to a Resonite world and keep it in sync",
    "version": (0, 1, 0),
    "blender": (3, 4, 0),
    "location": "3D Viewport > Sidebar > Resonite",
    "category": "Import-Export",
}


def register() -> None:
    for kind in ui.CLASSES:
        bpy.utils.register_class(kind)
    bpy.types.WindowManager.resobridge = bpy.props.PointerProperty(type=ui.Settings)
    tables.register()
    handlers.register()


def unregister() -> None:
    handlers.unregister()
    tables.unregister()
    session.close()
    del bpy.types.WindowManager.resobridge
    for kind in reversed(ui.CLASSES):
        bpy.utils.unregister_class(kind)
