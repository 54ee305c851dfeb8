"""IDs that keep an object in its slot through renaming and reparenting, and a scene through Save As."""

import hashlib
import itertools
import secrets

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


def assign_to_file(is_new_scene: bool = False) -> None:
    """All of the file's scenes have the one ID, since they take each other's place in the world."""
    scenes = [scene for scene in [bpy.context.scene, *bpy.data.scenes] if not scene.library]
    # The first is not random, so that a file which was sent but then not saved gets it again.
    first = hashlib.sha256(ascii(bpy.data.filepath).encode()).hexdigest()[:16]
    own = secrets.token_hex(8) if is_new_scene else next((scene[ID] for scene in scenes if ID in scene), first)
    for scene in scenes:
        if scene.get(ID) != own:
            scene[ID] = own


def _unused_id(name: str, taken: set[str]) -> str:
    """It is not random, so that a file which was sent but then not saved gets the same IDs again."""
    seeds = (ascii((bpy.path.basename(bpy.data.filepath), name, attempt)) for attempt in itertools.count())
    candidates = (hashlib.sha256(seed.encode()).hexdigest()[:16] for seed in seeds)
    return next(candidate for candidate in candidates if candidate not in taken)
