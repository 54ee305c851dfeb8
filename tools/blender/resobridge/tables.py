"""The panel that edits an object's custom property `resobridge`, which holds a scene file's tables for its node."""

from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, StringProperty

from .session import session
from .ui import labelled

TABLES = "resobridge"
COLLIDERS = {
    "Automatic": "Solid in a world, and something to hold in a prop",
    "None": "Nothing on or below it is solid",
    "Mesh": "Its own triangles",
    "Convex": "The hull around its mesh",
    "Box": "The box around it as it is now",
}


def _plain(value: Any) -> Any:
    if isinstance(value, bpy.types.ID):
        return value
    if hasattr(value, "keys"):
        return {key: _plain(inner) for key, inner in value.items() if inner is not None}
    return [_plain(inner) for inner in value] if isinstance(value, list) or hasattr(value, "to_list") else value


def read(item: Any, *keys: str) -> Any:
    value = _plain(item.get(TABLES))
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def write(item: Any, keys: tuple[str, ...], value: Any) -> None:
    """None removes the key. All other keys stay."""
    tables = table = read(item) or {}
    for key in keys[:-1]:
        table = table.setdefault(key, {})
    table.pop(keys[-1], None)
    if value is not None:
        table[keys[-1]] = value
    item.pop(TABLES, None)
    if tables:
        item[TABLES] = tables
    session.note_edit()


def _in_world_axes(vector: Any) -> list[float]:
    return [round(value, 5) + 0.0 for value in (-vector[0], vector[2], -vector[1])]


def _box(item: Any) -> dict[str, Any]:
    units = bpy.context.scene.unit_settings
    metres = units.scale_length if units.system != "NONE" else 1
    low, high = item.bound_box[0], item.bound_box[6]
    if item.type == "EMPTY":
        low, high = [-item.empty_display_size] * 3, [item.empty_display_size] * 3
    size = _in_world_axes([(b - a) * metres for a, b in zip(low, high, strict=True)])
    middle = _in_world_axes([(a + b) / 2 * metres for a, b in zip(low, high, strict=True)])
    return {"shape": "box", "size": [abs(side) for side in size], "offset": middle}


def _glass(item: Any) -> dict[str, Any]:
    """A mirror faces the way that its largest face does."""
    faces = item.data.polygons if item.type == "MESH" else []
    return {"normal": _in_world_axes(max(faces, key=lambda face: face.area).normal)} if faces else {}


def _collider(item: Any) -> int:
    collider = read(item, "collider")
    shape = (
        collider.get("shape") if isinstance(collider, dict) else {None: "automatic", 0: "none", 1: "mesh"}.get(collider)
    )
    return next((index for index, name in enumerate(COLLIDERS) if name.lower() == shape), len(COLLIDERS))


def _set_collider(item: Any, index: int) -> None:
    choices = [None, False, {"shape": "mesh"}, {"shape": "convex"}, _box(item)]
    if index < len(choices):
        write(item, ("collider",), choices[index])


def _table(key: str, name: str, description: str, start: Callable[[Any], Any] = lambda _: {}) -> Any:
    return BoolProperty(
        name=name,
        description=description,
        get=lambda item: read(item, key) is not None,
        set=lambda item, is_on: write(item, (key,), start(item) if is_on else None),
    )


def _field(kind: Any, keys: tuple[str, str], name: str, default: Any, **options: Any) -> Any:
    def get(item: Any) -> Any:
        value = read(item, *keys)
        value = value.name if isinstance(value, bpy.types.ID) else value
        fits = isinstance(value, str) if isinstance(default, str) else isinstance(value, (int, float))
        return type(default)(value) if fits else default

    def set_value(item: Any, value: Any) -> None:
        # A pointer follows the object through renaming.
        target = bpy.data.objects.get(value) if keys in OBJECT_FIELDS else None
        write(item, keys, None if value == default else target or value)

    return kind(name=name, get=get, set=set_value, **options)


OBJECT_FIELDS = {("button", "toggle"), ("teleport", "to")}
FIELDS: dict[tuple[str, str], tuple[Any, str, Any, dict[str, Any]]] = {
    ("spawn", "radius"): (FloatProperty, "Radius", 0.0, {"min": 0}),
    ("seat", "turn"): (FloatProperty, "Turn (degrees)", 0.0, {"min": -360, "max": 360, "step": 500}),
    ("button", "toggle"): (StringProperty, "Switches", "", {}),
    ("button", "play"): (StringProperty, "Plays", "", {}),
    ("teleport", "to"): (StringProperty, "To", "", {}),
    ("teleport", "click"): (BoolProperty, "On a click", False, {}),
    ("grabbable", "scalable"): (BoolProperty, "Can be resized", False, {}),
    ("audio", "file"): (StringProperty, "File", "", {"subtype": "FILE_PATH"}),
    ("audio", "volume"): (FloatProperty, "Volume", 1.0, {"min": 0, "max": 1}),
    ("audio", "loop"): (BoolProperty, "Loop", True, {}),
}
SWITCHES = {
    "spawn": _table("spawn", "Spawn Point", "Users arrive here, facing its -Y"),
    "seat": _table("seat", "Seat", "Users click it to sit down, facing its -Y"),
    "button": _table("button", "Button", "A click switches an object on and off, or plays an action"),
    "teleport": _table("teleport", "Teleport", "Takes those who walk into it to another object"),
    "mirror": _table("mirror", "Mirror", "Its mesh becomes a flat mirror", _glass),
    "grabbable": _table("grabbable", "Grabbable", "Users can pick it up"),
    "audio": _table("audio", "Audio", "Plays a sound"),
}
PROPERTIES = {
    "resobridge_collider": EnumProperty(
        name="Collider",
        items=[(name.upper(), name, text) for name, text in {**COLLIDERS, "Custom": "As the property says"}.items()],
        get=_collider,
        set=_set_collider,
    ),
    **{f"resobridge_{key}": own for key, own in SWITCHES.items()},
    **{
        f"resobridge_{keys[0]}_{keys[1]}": _field(kind, keys, name, default, **options)
        for keys, (kind, name, default, options) in FIELDS.items()
    },
}


class Panel(bpy.types.Panel):
    bl_idname = "RESOBRIDGE_PT_object"
    bl_label = "Object"
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Resonite"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return context.object is not None

    def draw(self, context: Any) -> None:
        item, layout = context.object, self.layout
        layout.label(text=item.name, icon="OBJECT_DATA", translate=False)
        if not isinstance(read(item) or {}, dict):
            layout.label(text="Its tables are written as text:")
            layout.prop(item, f'["{TABLES}"]', text="")
            return
        labelled(layout, "Collider").prop(item, "resobridge_collider", text="")
        for key in SWITCHES:
            layout.prop(item, f"resobridge_{key}")
            fields = [keys for keys in FIELDS if keys[0] == key] if isinstance(read(item, key), dict) else []
            box = layout.box().column() if fields else layout
            for keys in fields:
                name = f"resobridge_{key}_{keys[1]}"
                if keys in OBJECT_FIELDS:
                    labelled(box, FIELDS[keys][1]).prop_search(item, name, context.scene, "objects", text="")
                elif keys == ("button", "play"):
                    labelled(box, FIELDS[keys][1]).prop_search(item, name, bpy.data, "actions", text="")
                else:
                    box.prop(item, name)


def register() -> None:
    for name, own in PROPERTIES.items():
        setattr(bpy.types.Object, name, own)
    bpy.utils.register_class(Panel)


def unregister() -> None:
    bpy.utils.unregister_class(Panel)
    for name in PROPERTIES:
        delattr(bpy.types.Object, name)
