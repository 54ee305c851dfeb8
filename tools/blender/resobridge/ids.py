"""IDs that keep an object in its slot through renaming and reparenting."""

import hashlib
import itertools

import bpy

ID = "resobridge_id"
# Duplicating an object copies its ID. The name that the holder last had tells the original from the copy.
OWNER = "resobridge_id_owner"


def are_used() -> bool:
    return any(ID in item for item in bpy.data.objects if not item.library)


def assign() -> None:
    """Gives each of the file's own objects an ID that no other has."""
    objects = [item for item in bpy.data.objects if not item.library]
    taken: set[str] = set()
    lacking = []
    for item in sorted(objects, key=lambda item: (item.get(OWNER) != item.name, item.name)):
        if ID in item and str(item[ID]) not in taken:
            taken.add(str(item[ID]))
        else:
            lacking.append(item)
    for item in lacking:
        item[ID] = _unused_id(item.name, taken)
        taken.add(item[ID])
    for item in objects:
        if item.get(OWNER) != item.name:
            item[OWNER] = item.name


def _unused_id(name: str, taken: set[str]) -> str:
    """It is not random, so that a file which was sent but then not saved gets the same IDs again."""
    seeds = (ascii((bpy.path.basename(bpy.data.filepath), name, attempt)) for attempt in itertools.count())
    candidates = (hashlib.sha256(seed.encode()).hexdigest()[:16] for seed in seeds)
    return next(candidate for candidate in candidates if candidate not in taken)
