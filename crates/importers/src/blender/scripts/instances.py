"""What Geometry Nodes, particles, and instancing on vertices and faces add to a scene."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from placing import AIM, Placed, pose, without_shear
from report import Refusal
from showing import MOST_NODES

# Beside these, Blender lists the mesh that each makes.
OUTLINES = {"CURVE", "SURFACE", "FONT", "META"}
UNSEEN = {"EMPTY", "ARMATURE", "LATTICE", "CAMERA", "LIGHT_PROBE", "SPEAKER"}


def makes_instances(item: Any) -> bool:
    makers = (own.type in {"NODES", "PARTICLE_SYSTEM"} for own in item.modifiers)
    return item.instance_type in {"VERTS", "FACES"} or any(makers)


def is_near(a: Any, b: Any) -> bool:
    return all((first - second).length <= 1e-4 * (1 + first.length) for first, second in zip(a, b, strict=True))


@dataclass
class Instances:
    placed: list[Placed]
    misshapen: set[Any]
    nodes: list[dict[str, Any]]
    # Gives a node what an evaluated object has, which stands at this matrix.
    fill: Callable[[Any, Any, dict[str, Any]], None]

    def add_all(self, depsgraph: Any) -> None:
        """Each becomes a child of the scene's object that it comes from."""
        by_top: dict[Placed, list[Placed]] = {}
        for own in (own for own in self.placed if own.bone is None):
            top = own
            while top.instancer:
                top = top.instancer
            by_top.setdefault(top, []).append(own)
        tops = {top.item: top for top, all_own in by_top.items() if any(makes_instances(own.item) for own in all_own)}
        # Blender lists the members of collections as instances too, and they have their nodes already.
        present: dict[tuple[Any, Any], list[Placed]] = {}
        for top in tops.values():
            for own in by_top[top]:
                if "mesh" in own.node or "light" in own.node or own.instancer:
                    present.setdefault((top.item, own.item), []).append(own)
        inverses = {item: top.world.inverted_safe() for item, top in tops.items()}
        for instance in depsgraph.object_instances if tops else []:
            if not instance.is_instance or (owner := instance.parent.original) not in tops or owner in self.misshapen:
                continue
            evaluated, matrix = instance.object, instance.matrix_world.copy()
            if evaluated.type in OUTLINES or evaluated.type in UNSEEN or not instance.show_self:
                continue
            placement = matrix @ AIM if evaluated.type == "LIGHT" else matrix
            if self._take(present.get((owner, evaluated.original), []), evaluated, placement, depsgraph):
                continue
            is_generated = evaluated.original.data != getattr(evaluated.data, "original", None)
            node: dict[str, Any] = {"name": evaluated.data.name if is_generated else evaluated.name}
            self.fill(evaluated, matrix, node)
            if len(node) > 1:
                self._add(node, tops[owner].index, inverses[owner] @ placement)
            if len(self.nodes) > MOST_NODES:
                raise Refusal(f"with the instances of {owner.name!r} it is over the limit of {MOST_NODES:,} nodes")

    def _take(self, candidates: list[Placed], evaluated: Any, matrix: Any, depsgraph: Any) -> bool:
        for own in candidates:
            is_same_data = own.item.type != "MESH" or own.item.evaluated_get(depsgraph).data == evaluated.data
            if is_same_data and is_near(own.world, matrix):
                candidates.remove(own)
                return True
        return False

    def _add(self, node: dict[str, Any], parent: int, local: Any) -> None:
        if pair := without_shear(local):
            self.nodes.append({"name": f"{node['name']} (skew)", "parent": parent, "pose": pose(pair[0])})
            parent, local = len(self.nodes) - 1, pair[1]
        node |= {"parent": parent, "pose": pose(local)}
        self.nodes.append(node)
