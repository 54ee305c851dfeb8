"""What can move or change in a scene, and what does so in a way that no clip can carry."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

from clips import Probe, causes_of, constraints_of, is_animated, spare_actions
from curves import animated_paths
from drawing import Drawing
from materials import Shading
from placing import Placed, pose
from rendering import Render
from report import Report

RUNNING_MODIFIERS = {"CLOTH", "SOFT_BODY", "WAVE", "FLUID", "BUILD", "MESH_CACHE", "MESH_SEQUENCE_CACHE", "EXPLODE"}
RUNNING_NODES = {"GeometryNodeInputSceneTime", "GeometryNodeSimulationOutput"}


def mark_moving(placed: list[Placed]) -> None:
    """Marks what may move in relation to the node above it."""
    has_spare_actions = bool(spare_actions())

    @functools.cache
    def may_move(item: Any) -> bool:
        return any(map(is_animated, causes_of(item)))

    for own in placed:
        item = own.item
        if own.bone is not None:
            own.moves = has_spare_actions or may_move(item)
        elif item.animation_data or item.constraints or item.rigid_body:
            own.moves = may_move(item)
        elif item.parent:
            is_carried = own.parent and own.parent.item == item.parent and item.parent_type in {"OBJECT", "BONE"}
            own.moves = (not is_carried or item.parent.type == "CURVE") and may_move(item.parent)


def trees_in(tree: Any) -> list[Any]:
    trees = [tree] if tree else []
    for own in trees:
        trees += {node.node_tree for node in own.nodes if getattr(node, "node_tree", None)}.difference(trees)
    return trees


def report_frozen(item: Any, skin: Any, report: Report) -> None:
    """A mesh is sent once, as it is in the current frame."""
    paths, names = animated_paths(item), []
    for modifier in (own for own in item.modifiers if own.show_render and own != skin):
        if modifier.type in {"CLOTH", "SOFT_BODY"} and not modifier.point_cache.is_baked:
            message = f"the simulation {modifier.name!r} is not run"
            report.note("blender-simulation", item.name, message, "apply the modifier to keep the shape that it gives")
            continue
        trees = trees_in(getattr(modifier, "node_group", None))
        runs = modifier.type in RUNNING_MODIFIERS or any(path.startswith(modifier.path_from_id()) for path in paths)
        runs |= any(is_animated(tree) or any(node.bl_idname in RUNNING_NODES for node in tree.nodes) for tree in trees)
        runs |= (
            modifier.type == "PARTICLE_SYSTEM"
            and modifier.particle_system.settings.type == "EMITTER"
            and modifier.particle_system.settings.physics_type != "NO"
        )
        followed = getattr(modifier, "object", None)
        if runs or (followed and any(map(is_animated, causes_of(followed) - causes_of(item)))):
            names.append(repr(modifier.name))
    keys = getattr(item.data, "shape_keys", None)
    names += ["its shape keys"] if keys and is_animated(keys) and (item.type != "MESH" or not keys.use_relative) else []
    names += ["its curve"] if item.type in {"CURVE", "FONT"} and animated_paths(item.data) - {"eval_time"} else []
    if names:
        message = f"it keeps its shape of the current frame, although these change over time: {', '.join(names)}"
        report.lose("animation-loss", item.name, message, "animate objects, bones or shape keys instead")
    world = next((scene.rigidbody_world for scene in item.users_scene), None) if item.rigid_body else None
    if world and item.rigid_body.type == "ACTIVE" and not world.point_cache.is_baked:
        report.lose("animation-loss", item.name, "its rigid body simulation is not run", "bake the simulation")


class Probes:
    def __init__(self, render: Render) -> None:
        self.render, self.depsgraph = render, render.depsgraph
        self.found: list[Probe] = []
        self._causes = functools.cache(causes_of)

    def add(self, targets: list[dict[str, Any]], read: Callable[[], Any], *causes: Any) -> None:
        self.found.append(Probe(targets, read, self._causes(*causes)))

    def add_node(
        self, own: Placed, blocks: list[Any], lamp: Callable[[Any], Any], camera: Callable[[Any], Any]
    ) -> None:
        item, depsgraph = own.item, self.depsgraph

        def add(kind: Any, read: Callable[[], Any], *causes: Any) -> None:
            self.add([{"node": [own.index, kind]}], read, *causes)

        def evaluated() -> Any:
            return item.evaluated_get(depsgraph)

        if own.moves:
            add("pose", lambda: pose(own.local(depsgraph)), item)
        if own.bone is not None:
            return
        if "hide_render" in animated_paths(item):
            add("active", lambda: [not evaluated().hide_render], item)
        if blocks and is_animated(keys := item.data.shape_keys):
            for name in (block.name for block in blocks):
                add({"blend_shape": name}, functools.partial(self._weight, keys, name), keys)
        if "light" in own.node and (is_animated(item.data) or is_animated(item.data.node_tree)):
            add("light_color", lambda: lamp(evaluated())["color"], item.data, item.data.node_tree)
            add("light_strength", lambda: [lamp(evaluated())["strength"]], item.data, item.data.node_tree)
            add("cone", lambda: [lamp(evaluated())["cone"] or 0], item.data)
        if "camera" in own.node and is_animated(item.data):
            kind = "half_height" if item.data.type == "ORTHO" else "field_of_view"
            add(kind, lambda: [camera(evaluated())[kind] or 0], item.data)

    def _weight(self, keys: Any, name: str) -> list[float]:
        return [keys.evaluated_get(self.depsgraph).key_blocks[name].value]

    def add_materials(self, drawing: Drawing, report: Report) -> None:
        for material, variants in drawing.variants.items():
            causes = [material, *trees_in(material.node_tree)] if material else []
            if not any(map(is_animated, causes)):
                continue
            if drawing.shadings[material].baked_slots:
                message = "what is baked of it stays as it is in the current frame"
                report.lose("animation-loss", material.name, message, "key the shader's own inputs instead")
            self._add_material(drawing, drawing.shadings[material], list(variants.values()), causes)

    def _add_material(self, drawing: Drawing, shading: Shading, indices: list[int], causes: list[Any]) -> None:
        rest = dict(material_values(shading))

        @functools.lru_cache(maxsize=1)
        def values(_evaluation: int) -> dict[Any, Any]:
            now = Shading(shading.material.evaluated_get(self.depsgraph), shading.for_eevee)
            # One that fades has to blend, even if it is opaque in the current frame.
            for index in indices if now.surface.alpha != shading.surface.alpha else []:
                drawing.materials[index]["properties"].setdefault("alphaMode", "BLEND")
            return rest | dict(material_values(now))

        def read(key: Any) -> Any:
            return values(self.render.evaluations)[key]

        for key in rest:
            self.add([{"material": [index, dict([key])]} for index in indices], functools.partial(read, key), *causes)


def material_values(shading: Shading) -> Iterator[tuple[tuple[str, str], list[float]]]:
    for name, value in shading.numbers().items():
        yield ("value", name), value if isinstance(value, list) else [value]
    color = shading.surface.color
    if color and color.lookup and "color" not in shading.baked_slots:
        transform = color.lookup.mapping.transform
        yield ("texture_offset", "baseColorTexture"), list(transform[4:])
        yield ("texture_scale", "baseColorTexture"), [transform[0], transform[3]]


def surfaces_followed(block: Any) -> list[Any]:
    """The objects whose vertices or faces a data-block may be tied to."""
    targets = [getattr(own, "target", None) for own in constraints_of(block)] if hasattr(block, "constraints") else []
    return [*targets, block.parent] if getattr(block, "parent_type", "").startswith("VERTEX") else targets
