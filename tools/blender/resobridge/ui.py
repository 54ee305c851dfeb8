"""The panel, its buttons and the preferences."""

# Blender declares properties as annotations that are calls.
# mypy: disable-error-code="valid-type"

import textwrap
from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty

from . import ids
from .program import UserError
from .session import session

SHOWN_PROBLEMS = 5
CHARACTER_PIXELS = 7


def _on_live(settings: Any, _context: Any) -> None:
    if settings.live:
        session.note_edit()
    else:
        session.end_live()


def labelled(layout: Any, text: str) -> Any:
    """Blender's own share of a row is too small for a label in the sidebar."""
    row = layout.split(factor=0.36)
    row.label(text=text)
    return row


def _attempt(operator: Any, action: Callable[[], None]) -> set[str]:
    try:
        action()
    except (UserError, OSError) as error:
        operator.report({"ERROR"}, str(error))
        return {"CANCELLED"}
    return {"FINISHED"}


class Preferences(bpy.types.AddonPreferences):
    bl_idname = __package__

    program: StringProperty(
        name="Program", description="The resobridge program. If empty, it is looked for on PATH", subtype="FILE_PATH"
    )

    def draw(self, _context: Any) -> None:
        self.layout.prop(self, "program")


class Settings(bpy.types.PropertyGroup):
    address: StringProperty(name="Address", description="The world's port, or its ws:// address")
    live: BoolProperty(name="Live", description="Send the scene after every edit", update=_on_live)


class FindWorlds(bpy.types.Operator):
    """Listen for worlds that have ResoniteLink enabled"""

    bl_idname = "resobridge.find_worlds"
    bl_label = "Find Worlds"

    def execute(self, _context: Any) -> set[str]:
        return _attempt(self, session.find_worlds)


class PickWorld(bpy.types.Operator):
    """Send to this world"""

    bl_idname = "resobridge.pick_world"
    bl_label = "Pick World"
    bl_options = {"INTERNAL"}

    address: StringProperty()

    def execute(self, context: Any) -> set[str]:
        context.window_manager.resobridge.address = self.address
        session.note_edit()
        return {"FINISHED"}


class Send(bpy.types.Operator):
    """Send the scene as it is now, saved or not"""

    bl_idname = "resobridge.send"
    bl_label = "Send"

    def execute(self, _context: Any) -> set[str]:
        return _attempt(self, session.send)


class TakeOver(bpy.types.Operator):
    """Update the scene that the other file sent, which is this file's from now on"""

    bl_idname = "resobridge.take_over"
    bl_label = "Take It Over"

    def execute(self, _context: Any) -> set[str]:
        session.takes_over = True
        return _attempt(self, session.send)


class SendAsNew(bpy.types.Operator):
    """Give this file a scene of its own in the world, and leave the one that is there"""

    bl_idname = "resobridge.send_as_new"
    bl_label = "Send as a New Scene"
    bl_options = {"UNDO"}

    def execute(self, _context: Any) -> set[str]:
        ids.assign_to_file(is_new_scene=True)
        return _attempt(self, session.send)


class Panel(bpy.types.Panel):
    bl_idname = "RESOBRIDGE_PT_world"
    bl_label = "resobridge"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Resonite"

    def draw(self, context: Any) -> None:
        settings, layout = context.window_manager.resobridge, self.layout
        layout.operator(FindWorlds.bl_idname, icon="VIEWZOOM")
        worlds = layout.column(align=True)
        for address, name in session.worlds.items():
            is_picked = address == settings.address
            worlds.operator(PickWorld.bl_idname, text=name, translate=False, depress=is_picked).address = address
        labelled(layout, "Address").prop(settings, "address", text="")
        buttons = layout.row(align=True)
        buttons.operator(Send.bl_idname, icon="EXPORT")
        buttons.prop(settings, "live", toggle=True, icon="REC")

        width = max(20, int(context.region.width / (CHARACTER_PIXELS * context.preferences.system.ui_scale)) - 6)
        messages = [session.status, *session.problems[:SHOWN_PROBLEMS]]
        if len(session.problems) > SHOWN_PROBLEMS:
            messages.append(f"{len(session.problems) - SHOWN_PROBLEMS} more are in the system console")
        for index, message in enumerate(messages):
            paragraph = layout.column(align=True)
            paragraph.alert = index > 0
            for line in textwrap.wrap(message, width):
                paragraph.label(text=line, translate=False)
        if session.is_contested:
            layout.operator(TakeOver.bl_idname)
        if session.is_contested or session.takes_over:
            layout.operator(SendAsNew.bl_idname)


CLASSES = (Preferences, Settings, FindWorlds, PickWorld, Send, TakeOver, SendAsNew, Panel)
