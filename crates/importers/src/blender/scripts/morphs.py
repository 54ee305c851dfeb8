"""Shape keys, each evaluated through the object's modifiers."""

from typing import Any

from rendering import Render
from report import Report
from shapes import Model, column, corner_normals, digest


def morph_blocks(item: Any) -> list[Any]:
    """The shape keys that become blendshapes."""
    keys = item.data.shape_keys if item.type == "MESH" else None
    if not keys or not keys.use_relative or item.show_only_shape_key:
        return []
    return [block for block in keys.key_blocks[1:] if not block.mute and block.relative_key != block]


def pin(item: Any, name: str | None = None) -> None:
    """Has the object show one shape key alone, or else its basis."""
    item.show_only_shape_key = True
    item.active_shape_key_index = item.data.shape_keys.key_blocks.find(name) if name else 0
    item.update_tag(refresh={"DATA"})


def morph_key(item: Any, blocks: list[Any]) -> str:
    names = [(block.name, block.relative_key.name, block.vertex_group) for block in blocks]
    masks = {item.vertex_groups.find(block.vertex_group) for block in blocks} - {-1}
    weights = [[own.weight for own in vertex.groups if own.group in masks] for vertex in item.data.vertices if masks]
    return digest(names, weights, *(column(block.data, "co", 3) for block in item.data.shape_keys.key_blocks))


def add_morphs(render: Render, item: Any, blocks: list[Any], model: Model, report: Report) -> bool:
    """Tells whether all of them could be kept."""
    shapes = {item.data.shape_keys.key_blocks[0].name: (model.positions, model.normals)}
    for name in dict.fromkeys(own.name for block in blocks for own in (block, block.relative_key)):
        if name not in shapes:
            pin(item, name)
            render.update()
            mesh = item.evaluated_get(render.depsgraph).data
            if (len(mesh.vertices), len(mesh.loops)) == (len(model.positions), len(model.corners)):
                shapes[name] = (column(mesh.vertices, "co", 3), corner_normals(mesh))
    pin(item)
    for block in blocks:
        if block.name in shapes and block.relative_key.name in shapes:
            (positions, normals), base = shapes[block.name], shapes[block.relative_key.name]
            model.morphs[block.name] = (positions - base[0], normals - base[1])
        else:
            message = f"its shape key {block.name!r} is left out, as its modifiers then give another number of vertices"
            report.lose("blender-shape-key", item.name, message, "apply the modifier that merges or removes them")
    return len(model.morphs) == len(blocks)
