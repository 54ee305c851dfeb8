"""Following the wires of shader nodes, through groups, reroutes and muted nodes."""

import functools
import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import bpy
from outside import absolute, files_of
from shapes import digest

NODE_BASICS = {own.identifier for own in bpy.types.ShaderNode.bl_rna.properties} - {"mute", "bl_idname"}


@dataclass(frozen=True)
class Wire:
    """A socket, with the group nodes that were entered on the way to it."""

    socket: Any
    groups: tuple[Any, ...] = ()

    @property
    def node(self) -> Any:
        return self.socket.node

    def input(self, *names: str | int) -> "Wire | None":
        """The first of these inputs that its node has. Numbers count the inputs that are in use."""
        inputs = [own for own in self.node.inputs if own.enabled]
        for name in names:
            found = inputs[name : name + 1] if isinstance(name, int) else [own for own in inputs if own.name == name]
            if found:
                return Wire(found[0], self.groups)
        return None

    def __getitem__(self, name: str | int) -> "Wire":
        found = self.input(name)
        if not found:
            raise RuntimeError(f"the node {self.node.name!r} has no input {name!r}")
        return found

    def source(self) -> "Wire":
        """The output that feeds this input, or else the input that holds its value."""
        wire = self
        while wire.socket.is_linked:
            link = next((link for link in wire.socket.links if link.is_valid and not link.is_muted), None)
            if not link:
                break
            node, output, groups = link.from_node, link.from_socket, wire.groups
            if node.mute or node.type == "REROUTE":
                passed = [own.from_socket for own in node.internal_links if own.to_socket == output]
                sockets = node.inputs if node.type == "REROUTE" else passed
            elif node.type == "GROUP_INPUT" and groups:
                sockets, groups = namesakes(groups[-1].inputs, output), groups[:-1]
            elif inner := getattr(node, "node_tree", None):
                ends = [own for own in inner.nodes if own.type == "GROUP_OUTPUT" and own.is_active_output]
                sockets, groups = namesakes(ends[0].inputs, output) if ends else [], (*groups, node)
            else:
                return Wire(output, groups)
            if not sockets:
                break
            wire = Wire(sockets[0], groups)
        return wire

    def upstream(self) -> Iterator["Wire"]:
        """Each output that this input depends on, once."""
        seen, pending = set(), [self]
        while pending:
            wire = pending.pop().source()
            if wire.socket.is_output and wire not in seen:
                seen.add(wire)
                yield wire
                pending += [Wire(own, wire.groups) for own in wire.node.inputs if own.enabled and own.is_linked]


def namesakes(sockets: Any, socket: Any) -> list[Any]:
    return [own for own in sockets if own.identifier == socket.identifier]


def output_of(owner: Any, for_eevee: bool = False) -> Any:
    """The output node of a material, world or lamp that uses nodes."""
    tree = owner.node_tree if owner and getattr(owner, "use_nodes", True) else None
    targets = ["EEVEE", "CYCLES"] if for_eevee else ["CYCLES", "EEVEE"]
    return next(filter(None, map(tree.get_output_node, targets)), None) if tree else None


def image_files(image: Any) -> list[str]:
    """A missing image has the one that is missing."""
    if image.packed_file or image.source == "GENERATED":
        return []
    path = absolute(image.filepath, image.library)
    return files_of(image, path) or [path]


@functools.lru_cache(maxsize=4096)
def file_digest(path: str, _stamp: tuple[int, int]) -> str:
    hasher = hashlib.sha1(usedforsecurity=False)
    with open(path, "rb") as file:
        while chunk := file.read(1 << 20):
            hasher.update(chunk)
    return hasher.hexdigest()


def image_digest(image: Any) -> str:
    stats = {path: os.stat(path) for path in image_files(image) if os.path.isfile(path)}
    contents = [file_digest(path, (stat.st_mtime_ns, stat.st_size)) for path, stat in stats.items()]
    contents += [hashlib.sha1(own.packed_file.data, usedforsecurity=False).hexdigest() for own in image.packed_files]
    made = (image.generated_type, image.generated_width, image.generated_height, image.generated_color[:])
    tiles = [tile.number for tile in image.tiles]
    return digest(contents, made, tiles, image.source, image.colorspace_settings.name, image.alpha_mode)


def settings(value: Any, skipped: set[str] | frozenset[str] = frozenset({"rna_type", "select"})) -> Any:
    """All that a node or a part of one is set to, as plain values."""
    if isinstance(value, bpy.types.Image):
        return image_digest(value)
    if isinstance(value, bpy.types.Object):
        return [row[:] for row in value.matrix_basis], value.parent and settings(value.parent)
    if isinstance(value, bpy.types.ID):
        return None
    if isinstance(value, bpy.types.bpy_struct):
        names = [own.identifier for own in value.bl_rna.properties if own.identifier not in skipped]
        return [(name, settings(getattr(value, name))) for name in names if not name.endswith(("items", "_item"))]
    if isinstance(value, set):
        return sorted(value)
    return [settings(inner) for inner in value] if hasattr(value, "__len__") and not isinstance(value, str) else value


def graph_digest(wires: list[Wire]) -> str:
    """Covers what these inputs depend on, but not the nodes' names or their places in the editor."""
    outputs = {output: None for wire in wires for output in wire.upstream()}
    numbers = {output: number for number, output in enumerate(outputs)}

    def fed(wire: Wire) -> Any:
        source = wire.source()
        return numbers.get(source, [settings(getattr(source.socket, "default_value", None))])

    def node(output: Wire) -> Any:
        inputs = [fed(Wire(own, output.groups)) for own in output.node.inputs if own.enabled]
        held = settings(output.socket.default_value) if output.node.type in {"RGB", "VALUE", "NORMAL"} else None
        return output.socket.identifier, held, settings(output.node, NODE_BASICS), inputs

    return digest([fed(wire) for wire in wires], [node(output) for output in outputs])
