"""Where each object and bone stands. Axes and units are still Blender's."""

import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from mathutils import Matrix, Quaternion

# Lamps, cameras and bones are turned as Blender's glTF exporter turns them.
AIM = Quaternion((0.5**0.5, -(0.5**0.5), 0, 0)).to_matrix().to_4x4()
BONE_AIM = Matrix(((1, 0, 0, 0), (0, 0, 1, 0), (0, -1, 0, 0), (0, 0, 0, 1)))
AT_REST = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0)
ROUNDING = 2e-6
LEAST_SHEAR = 1e-3
GODOT_COLLISION = re.compile(r"(?P<of>.*)[-_$](?P<convex>conv)?col(?P<only>only)?(\.\d+)?", re.IGNORECASE)
UNREAL_COLLISION = re.compile(r"U(CX|BX|SP|CP)_(?P<of>.+?)(_\d+)?(\.\d+)?")


@dataclass(frozen=True)
class Collision:
    is_convex: bool
    is_drawn: bool
    # The name of the object that it is the collider of.
    of: str


def collision_of(item: Any) -> Collision | None:
    if match := UNREAL_COLLISION.fullmatch(item.name):
        return Collision(True, False, match["of"])
    if match := GODOT_COLLISION.fullmatch(item.name):
        return Collision(bool(match["convex"]), not match["only"], match["of"])
    return None


def correction(item: Any) -> Any:
    """From a node's space to its object's, if they differ."""
    if item.type in {"LIGHT", "CAMERA"}:
        return AIM
    if item.instance_type == "COLLECTION" and item.instance_collection:
        return Matrix.Translation(-item.instance_collection.instance_offset)
    return None


@dataclass(eq=False)
class Placed:
    """An object, or one of its bones. An object in a collection is placed once for each instance of that."""

    item: Any
    bone: str | None
    # What it hangs from among the objects of its scene or collection.
    parent: "Placed | None"
    # What instances that collection.
    instancer: "Placed | None"
    # Its scene's or collection's objects and bones.
    peers: dict[tuple[Any, str | None], "Placed"]
    # From its node's space to the scene's.
    world: Any = None
    index: int = 0
    moves: bool = False
    node: dict[str, Any] = field(default_factory=dict)

    def frame(self, depsgraph: Any) -> Any:
        evaluated = self.item.evaluated_get(depsgraph)
        if self.bone is not None:
            return evaluated.matrix_world @ evaluated.pose.bones[self.bone].matrix @ BONE_AIM
        turn = correction(self.item)
        return evaluated.matrix_world.copy() if turn is None else evaluated.matrix_world @ turn

    def local(self, depsgraph: Any) -> Any:
        if not self.parent:
            return self.frame(depsgraph)
        if self.bone is not None:
            # Leaving the armature's place out keeps its rounding out of the bones.
            bones = self.item.evaluated_get(depsgraph).pose.bones
            own = bones[self.bone].matrix @ BONE_AIM
            return (
                own if self.parent.bone is None else (bones[self.parent.bone].matrix @ BONE_AIM).inverted_safe() @ own
            )
        return self.parent.frame(depsgraph).inverted_safe() @ self.frame(depsgraph)

    @property
    def above(self) -> "Placed | None":
        return self.parent or self.instancer


def pose(matrix: Any) -> list[float]:
    """The position, the rotation with w last, and the scale."""
    position, rotation, scale = matrix.decompose()
    rotation.normalize()
    values = (*position, rotation.x, rotation.y, rotation.z, rotation.w, *scale)
    return [rest if abs(value - rest) <= ROUNDING else value for value, rest in zip(values, AT_REST, strict=True)]


def without_shear(matrix: Any) -> tuple[Any, Any] | None:
    """Two matrices that slots can have, whose product is this one. None if it needs only one."""
    x, y, z = (axis.normalized() for axis in matrix.to_3x3().col)
    if not max(abs(x.dot(y)), abs(y.dot(z)), abs(z.dot(x))) > LEAST_SHEAR:
        return None
    turn, scale, inner = np.linalg.svd(np.array(matrix.to_3x3()))
    if np.linalg.det(inner) < 0:
        turn, inner = -turn, -inner
    outer = Matrix.Translation(matrix.translation) @ Matrix((turn * scale).tolist()).to_4x4()
    return outer, Matrix(inner.tolist()).to_4x4()


def place(objects: list[Any], instancer: Placed | None) -> list[Placed]:
    """Parents come first. An object whose parent is not shown hangs from the nearest that is."""
    shown, peers = set(objects), dict[tuple[Any, str | None], Placed]()
    children: dict[tuple[Any, str | None] | None, list[Any]] = {}
    for item in objects:
        child = item
        while child.parent and child.parent not in shown:
            child = child.parent
        holder = child.parent
        is_on_bone = holder and child.parent_type == "BONE" and child.parent_bone in getattr(holder.data, "bones", ())
        children.setdefault(holder and (holder, child.parent_bone if is_on_bone else None), []).append(item)
    pending: list[tuple[Any, str | None, Placed | None]] = [(item, None, None) for item in children.get(None, [])[::-1]]
    while pending:
        item, bone, parent = pending.pop()
        placed = peers[item, bone] = Placed(item, bone, parent, instancer, peers)
        below = [(child, None) for child in sorted(children.get((item, bone), []), key=lambda child: child.name)]
        bones: Any = []
        if item.type == "ARMATURE":
            bones = item.data.bones[bone].children if bone else [own for own in item.data.bones if not own.parent]
        pending += [(*own, placed) for own in [*below, *((item, own.name) for own in bones)][::-1]]
    return list(peers.values())
