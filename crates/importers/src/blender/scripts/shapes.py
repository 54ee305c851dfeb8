"""An evaluated mesh as arrays, and those as a small glTF file."""

import functools
import hashlib
import json
import math
import struct
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np

COMPONENT_TYPES = {"uint16": 5123, "uint32": 5125, "float32": 5126}
ELEMENT_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
ATTRIBUTE_FIELDS = {
    "FLOAT_COLOR": ("color", 4),
    "BYTE_COLOR": ("color", 4),
    "FLOAT_VECTOR": ("vector", 3),
    "FLOAT": ("value", 1),
}
INFLUENCES = 4
OUTLINE_STEP = 5e-5
# Vertices are rounded and ordered as this Blender's glTF exporter does, so that worlds know them again.
ROUNDS_NORMALS = bpy.app.version >= (4, 0)


def column(elements: Any, name: str, width: int = 1, kind: Any = np.float32) -> Any:
    values = np.empty(len(elements) * width, kind)
    elements.foreach_get(name, values)
    return values.reshape(-1, width) if width > 1 else values


def digest(*parts: Any) -> str:
    hasher = hashlib.sha1(usedforsecurity=False)
    for part in parts:
        hasher.update(np.ascontiguousarray(part) if isinstance(part, np.ndarray) else ascii(part).encode())
    return hasher.hexdigest()


@functools.cache
def _weights(bits: int) -> Any:
    return np.random.RandomState(0).standard_normal((1 << bits, 3)).astype(np.float32)


def outline(values: Any) -> Any:
    """A few rounded sums, which an edit changes and noise in the values' last bits does not."""
    flat = values.ravel().astype(float)
    sums = flat @ _weights(flat.size.bit_length())[: flat.size]
    return np.round(sums / (OUTLINE_STEP * math.sqrt(flat.size))) + 0.0


def corner_normals(mesh: Any) -> Any:
    if hasattr(mesh, "calc_normals_split"):
        mesh.calc_normals_split()
        return column(mesh.loops, "normal", 3)
    return column(mesh.corner_normals, "vector", 3)


class Shape:
    """It is only valid for as long as its mesh is."""

    def __init__(self, mesh: Any, unmodified: Any = None) -> None:
        """`unmodified` is the mesh that modifiers made this one from."""
        self.mesh = mesh
        self.positions = column(mesh.vertices, "co", 3)
        self.corners = column(mesh.loops, "vertex_index", kind=np.int32)
        self.starts = column(mesh.polygons, "loop_start", kind=np.int32)
        self.slots = column(mesh.polygons, "material_index", kind=np.int32)
        self.normals = corner_normals(mesh)
        self.uvs = {layer.name: column(layer.data, "uv", 2) for layer in mesh.uv_layers}
        self.render_uv = next((layer.name for layer in mesh.uv_layers if layer.active_render), "")
        # Normals, and the UVs that modifiers work out, differ in their last bits from one evaluation to the next.
        uvs = list(self.uvs.values())
        if unmodified:
            uvs = [*map(outline, uvs), *(column(layer.data, "uv", 2) for layer in unmodified.uv_layers)]
        self.key = digest(self.positions, self.corners, self.starts, self.slots, outline(self.normals), *uvs)

    def uv_set(self, name: str) -> int:
        names = list(self.uvs)
        return next((names.index(own) for own in [name, self.render_uv] if own in names), 0)

    def faces_of_corners(self) -> Any:
        return np.repeat(np.arange(len(self.starts)), np.diff(self.starts, append=len(self.corners)))

    def triangles(self) -> tuple[Any, Any]:
        """The corners of each, and its face."""
        self.mesh.calc_loop_triangles()
        found = self.mesh.loop_triangles
        return column(found, "loops", 3, np.int32), column(found, "polygon_index", kind=np.int32)

    def colors(self, name: str) -> Any:
        """An attribute at each corner, as a shader reads it. One that is absent is black."""
        layers = self.mesh.color_attributes
        if not name and 0 <= layers.render_color_index < len(layers):
            name = layers[layers.render_color_index].name
        attribute = self.mesh.attributes.get(name)
        colors = np.tile(np.array([0, 0, 0, 1], np.float32), (len(self.corners), 1))
        if attribute and attribute.data_type in ATTRIBUTE_FIELDS and attribute.domain != "EDGE":
            member, width = ATTRIBUTE_FIELDS[attribute.data_type]
            values = column(attribute.data, member, width).reshape(-1, width)
            rows = {"POINT": self.corners, "FACE": self.faces_of_corners()}.get(attribute.domain, slice(None))
            colors[:, : max(width, 3)] = values[rows]
        return colors

    def influences(self, joints: dict[int, int], spare_joint: int) -> tuple[Any, Any]:
        """The strongest joints of each vertex, and their weights. `joints` go by vertex group."""
        rows = []
        for vertex in self.mesh.vertices:
            own = [(entry.weight, joints[entry.group]) for entry in vertex.groups if entry.group in joints]
            own = sorted((pair for pair in own if pair[0] > 0), reverse=True)[:INFLUENCES] or [(1.0, spare_joint)]
            rows.append(own + [(0.0, 0)] * (INFLUENCES - len(own)))
        table = np.array(rows, np.float32)
        return table[..., 1].astype(np.uint16), table[..., 0] / table[..., 0].sum(axis=1, keepdims=True)


@dataclass
class Skin:
    bones: list[str]
    joints: Any
    weights: Any
    # From the mesh's space to each bone's, in Blender's axes.
    bind_poses: Any


@dataclass
class Part:
    """The triangles of one material."""

    corners: Any
    colors: Any


@dataclass
class Model:
    """What a mesh's file is written from. It outlives the mesh."""

    name: str
    positions: Any
    corners: Any
    normals: Any
    uvs: list[Any]
    parts: list[Part]
    skin: Skin | None = None
    # By name, how each shape key moves the vertices and the corners' normals.
    morphs: dict[str, tuple[Any, Any]] = field(default_factory=dict)


def y_up(vectors: Any) -> Any:
    return vectors[:, [0, 2, 1]] * np.array([1, 1, -1], np.float32)


def distinct(vertices: Any, values: Any) -> tuple[Any, Any]:
    """The first of each set of corners that are alike, and each corner's set."""
    keys = values.view(np.uint32) if ROUNDS_NORMALS else values
    order = np.lexsort([*keys.T[::-1], vertices])
    is_new = np.ones(len(order), bool)
    is_new[1:] = (np.diff(vertices[order]) != 0) | (keys[order[1:]] != keys[order[:-1]]).any(axis=1)
    indices = np.empty(len(order), np.uint32)
    indices[order] = np.cumsum(is_new) - 1
    return order[is_new], indices


class Glb:
    def __init__(self) -> None:
        self.data = bytearray()
        self.views: list[Any] = []
        self.accessors: list[Any] = []

    def add(self, values: Any, **more: Any) -> int:
        self.views.append({"buffer": 0, "byteOffset": len(self.data), "byteLength": values.nbytes})
        self.data += values.tobytes()
        kinds = {"componentType": COMPONENT_TYPES[values.dtype.name], "type": ELEMENT_TYPES[values[0].size]}
        self.accessors.append({"bufferView": len(self.accessors), "count": len(values), **kinds, **more})
        return len(self.accessors) - 1

    def finish(self, document: dict[str, Any]) -> bytes:
        document |= {"asset": {"version": "2.0"}, "buffers": [{"byteLength": len(self.data)}]}
        text = json.dumps(document | {"bufferViews": self.views, "accessors": self.accessors}, ensure_ascii=False)
        head = text.encode(errors="replace")
        head += b" " * (-len(head) % 4)
        body = struct.pack("<I4s", len(head), b"JSON") + head + struct.pack("<I4s", len(self.data), b"BIN\0")
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body) + len(self.data)) + body + self.data


def as_glb(model: Model, unit: float) -> bytes:
    glb, primitives, normals = Glb(), [], model.normals.copy()
    if ROUNDS_NORMALS:
        normals = np.round(normals, 4)
        lengths = np.linalg.norm(normals, axis=1, keepdims=True)
        np.divide(normals, lengths, out=normals, where=lengths != 0)
    normals[~normals.any(axis=1), 2] = 1
    channels = {
        f"TEXCOORD_{index}": uvs * np.float32([1, -1]) + np.float32([0, 1]) for index, uvs in enumerate(model.uvs)
    }
    channels["NORMAL"] = y_up(normals) + np.float32(0) if ROUNDS_NORMALS else y_up(normals)
    positions = y_up(model.positions) * np.float32(unit)
    for part in model.parts:
        corners, own = part.corners.ravel(), channels | ({} if part.colors is None else {"COLOR_0": part.colors})
        firsts, indices = distinct(model.corners[corners], np.hstack([values[corners] for values in own.values()]))
        corners = corners[firsts]
        vertices = model.corners[corners]
        attributes = {name: glb.add(values[corners]) for name, values in own.items()}
        box = np.nan_to_num(positions[vertices], posinf=0, neginf=0)
        attributes["POSITION"] = glb.add(positions[vertices], min=box.min(0).tolist(), max=box.max(0).tolist())
        if model.skin:
            attributes["JOINTS_0"] = glb.add(model.skin.joints[vertices])
            attributes["WEIGHTS_0"] = glb.add(model.skin.weights[vertices])
        targets = [
            {"POSITION": glb.add(y_up(moves[vertices]) * np.float32(unit)), "NORMAL": glb.add(y_up(turns[corners]))}
            for moves, turns in model.morphs.values()
        ]
        primitives.append({"attributes": attributes, "indices": glb.add(indices), "targets": targets})
    mesh = {"name": model.name, "primitives": primitives, "extras": {"targetNames": list(model.morphs)}}
    document: dict[str, Any] = {"meshes": [mesh], "nodes": [{"mesh": 0}]}
    if model.skin:
        axes = np.array([[unit, 0, 0, 0], [0, 0, unit, 0], [0, -unit, 0, 0], [0, 0, 0, 1]])
        matrices = (axes @ model.skin.bind_poses @ np.linalg.inv(axes)).transpose(0, 2, 1).astype(np.float32)
        joints = list(range(1, 1 + len(model.skin.bones)))
        document["nodes"] = [{"mesh": 0, "skin": 0}, *({"name": name} for name in model.skin.bones)]
        document["skins"] = [{"joints": joints, "inverseBindMatrices": glb.add(matrices.reshape(-1, 16))}]
    return glb.finish(document)
