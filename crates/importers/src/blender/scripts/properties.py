"""Custom properties: IDs, a scene file's tables, and the rest for converters."""

import re
from typing import Any

import bpy

# The add-on writes these three.
ID = "resobridge_id"
OWNER = "resobridge_id_owner"
TABLES = "resobridge"
NOT_PASSED_ON = {ID, OWNER, TABLES, "cycles", "cycles_visibility", "cycles_curves", "glTF2ExportSettings", "_RNA_UI"}


def plain(value: Any, name_objects: bool = False) -> Any:
    if isinstance(value, bpy.types.ID):
        if name_objects:
            return re.sub(r"([\\/#@]|^\.)", r"\\\1", value.name)
        return {"name": value.name, "type": type(value).__name__}
    if hasattr(value, "keys"):
        return {key: plain(value[key], name_objects) for key in value.keys() if value[key] is not None}
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, list) or hasattr(value, "to_list"):
        return [plain(inner, name_objects) for inner in value]
    return value


def described(block: Any) -> dict[str, Any]:
    keys, found = block.keys(), {}
    if extras := {key: plain(block[key]) for key in keys if key not in NOT_PASSED_ON}:
        found["extras"] = extras
    if TABLES in keys and (tables := plain(block[TABLES], name_objects=True)):
        found["tables"] = tables
    return found


def unambiguous_ids(objects: list[Any]) -> dict[Any, str]:
    """A duplicate made without the add-on has its original's ID."""
    holders: dict[str, Any] = {}
    marked = (item for item in objects if isinstance(item.get(ID), (str, int)) and item[ID] != "")
    for item in sorted(marked, key=lambda item: (bool(item.library), item.get(OWNER) != item.name, item.name)):
        holders.setdefault(str(item[ID]), item)
    return {item: own for own, item in holders.items()}
