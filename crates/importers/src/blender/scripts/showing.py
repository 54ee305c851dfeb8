"""Which objects a render shows."""

import functools
from collections.abc import Iterator
from typing import Any

from curves import animated_paths
from opening import check_not_empty
from placing import Placed, collision_of, place
from report import Refusal

MOST_NODES = 1_000_000


def rendered_members(collection: Any, layer: Any = None, is_hidden: bool = False) -> Iterator[tuple[Any, bool]]:
    """The objects in and below a collection, each with whether its collection is hidden from renders."""
    yield from ((item, is_hidden) for item in collection.objects)
    for child in layer.children if layer else collection.children:
        inner = child.collection if layer else child
        for item, hidden in rendered_members(inner, child if layer else None, is_hidden or inner.hide_render):
            # An excluded collection's children can be ticked again.
            if not (layer and child.exclude and item.name in inner.objects):
                yield item, hidden


def skinning_modifier(item: Any) -> Any:
    """The Armature modifier that becomes the object's skin."""
    if item.type != "MESH" or not item.vertex_groups:
        return None
    rigs = (own for own in item.modifiers if own.type == "ARMATURE" and own.show_render and own.object)
    return next((own for own in rigs if own.use_vertex_groups and own.object.type == "ARMATURE"), None)


def shown_in(collection: Any, layer: Any = None) -> list[Any]:
    """Colliders and armatures that are hidden from renders are revealed, or they would not be evaluated."""
    shown, needed = {}, {}
    for item, is_hidden in rendered_members(collection, layer):
        if not is_hidden and (not item.hide_render or "hide_render" in animated_paths(item)):
            shown[item] = True
        elif (collision := collision_of(item)) and not collision.is_drawn:
            needed[item] = True
    needed |= {modifier.object: True for modifier in map(skinning_modifier, shown) if modifier}
    for item in (item for item in needed if item not in shown):
        item.hide_render = False
        if item.name not in collection.objects and not collection.library and not collection.override_library:
            collection.objects.link(item)
    return list(shown | needed)


def place_scene(scene: Any, layer: Any) -> list[Placed]:
    objects, backdrop = shown_in(scene.collection, layer.layer_collection), scene.background_set
    while backdrop:
        objects += shown_in(backdrop.collection, backdrop.view_layers[0].layer_collection)
        backdrop = backdrop.background_set
    check_not_empty(scene, objects)
    placed, members = place(list(dict.fromkeys(objects)), None), functools.cache(shown_in)
    for own in placed:
        if own.bone is None and own.item.instance_type == "COLLECTION" and own.item.instance_collection:
            placed += place(members(own.item.instance_collection), own)
        if len(placed) > MOST_NODES:
            raise Refusal(f"with its instances it is over the limit of {MOST_NODES:,} nodes")
    return placed
