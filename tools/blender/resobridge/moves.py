"""Telling a move, which is sent at once, from an edit that needs an export."""

from typing import Any

import bpy

from .ids import ID


def moved_objects(updates: list[Any]) -> list[Any]:
    """They are the evaluated objects."""
    return [own.id for own in updates if own.is_updated_transform and isinstance(own.id, bpy.types.Object)]


def matrices(objects: list[Any]) -> dict[str, Any]:
    return {str(item.original[ID]): [row[:] for row in item.matrix_world] for item in objects if ID in item.original}


def is_only_a_move(update: Any) -> bool:
    item = update.id.original
    if not isinstance(item, bpy.types.Object):
        return isinstance(item, (bpy.types.Scene, bpy.types.Collection))
    if update.is_updated_geometry or not update.is_updated_transform or item.library or ID not in item:
        return False
    # Its place is then in a clip, a skin or other nodes too.
    if item.animation_data or item.type == "ARMATURE" or item.instance_type in {"VERTS", "FACES"}:
        return False
    if any(own.type in {"ARMATURE", "PARTICLE_SYSTEM"} for own in item.modifiers):
        return False
    if any(collection.users_dupli_group for collection in item.users_collection if not collection.is_embedded_data):
        return False
    # An unevenly scaled parent can skew it, which takes a second slot.
    scale = item.parent.matrix_world.to_scale() if item.parent else (1,)
    return bool(max(scale) - min(scale) < 1e-4 and not (item.parent and item.parent.instance_type != "NONE"))
