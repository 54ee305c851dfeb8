"""Keeps Blender from reading what the scene may not: files on other computers, and files outside its project."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import bpy
from blend_libraries import library_paths
from report import Refusal

DATA_FROM_FILES = ["images", "fonts", "sounds", "movieclips", "cache_files", "volumes"]
# What stands for a tile's or a frame's number in a file's name.
NUMBERING = re.compile(r"<UDIM>|<UVTILE>|\d+")


def absolute(path: str, library: Any = None) -> str:
    return os.path.normpath(str(bpy.path.abspath(bpy.path.native_pathsep(path), library=library)))


def share_of(path: str) -> list[str]:
    """The computer and share, or the device, that a path starts with. Blender's `//` means the file's own folder."""
    is_remote = re.match(r"\\[\\/]|/\\|[\\/]\?\?[\\/]", path)
    return re.findall(r"[^\\/]+", path.lower())[:2] if is_remote else []


def files_of(user: Any, path: str) -> list[str]:
    """Those that exist. Tiles and sequences have one for each number."""
    if getattr(user, "source", None) in {"TILED", "SEQUENCE"} or getattr(user, "is_sequence", False):
        folder, name = os.path.split(path)
        pattern = "*".join(map(glob.escape, NUMBERING.split(name)))
        return sorted(filter(os.path.isfile, glob.glob(os.path.join(glob.escape(folder), pattern))))
    return [path] if os.path.isfile(path) else []


def import_nodes() -> Iterator[tuple[Any, Any]]:
    """The geometry nodes that read a file, each with its tree."""
    for tree in bpy.data.node_groups:
        yield from ((tree, node) for node in tree.nodes if node.bl_idname.startswith("GeometryNodeImport"))


def lamp_profiles() -> Iterator[tuple[Any, Any]]:
    """The shader nodes that read an IES file, each with its tree."""
    owners = [*bpy.data.lights, *bpy.data.materials, *bpy.data.worlds]
    for tree in filter(None, [*bpy.data.node_groups, *(owner.node_tree for owner in owners)]):
        yield from ((tree, node) for node in tree.nodes if node.type == "TEX_IES" and node.mode == "EXTERNAL")


def cache_folders(item: Any) -> Iterator[tuple[Any, str]]:
    """The settings that name a folder of an object's simulations or bakes, each with the name of that setting."""
    caches = [system.point_cache for system in item.particle_systems]
    for modifier in item.modifiers:
        caches += [getattr(modifier, "point_cache", None)]
        canvas = getattr(modifier, "canvas_settings", None)
        caches += [surface.point_cache for surface in canvas.canvas_surfaces] if canvas else []
        for holder in [modifier, getattr(modifier, "domain_settings", None), *getattr(modifier, "bakes", [])]:
            names = ["filepath", "cache_directory", "bake_directory", "directory"]
            yield from ((holder, name) for name in names if getattr(holder, name, ""))
    yield from ((cache, "filepath") for cache in caches if cache and cache.use_external and cache.filepath)


@dataclass
class Guard:
    source: str
    # The files and folders that may be read, with links followed. Without a list, all may.
    places: list[str] | None
    # The files that the export cannot do without, and may not read.
    needed: list[str] = field(default_factory=list)
    # For each data-block that was cut off from a file, that file.
    withheld: dict[Any, str] = field(default_factory=dict)
    # The user's name and the path, for each file on another computer.
    remote: list[tuple[str, str]] = field(default_factory=list)
    # The names of the nodes whose path is only known when they run.
    muted: list[str] = field(default_factory=list)
    # The images, fonts and caches that may be read, present or not.
    read: list[str] = field(default_factory=list)

    def is_remote(self, path: str) -> bool:
        return share_of(path) not in [[], *map(share_of, [self.source, *(self.places or [])])]

    def may_read(self, path: str) -> bool:
        if self.places is None:
            return True
        # Files link to the brushes and node groups that come with Blender.
        own = filter(None, map(bpy.utils.resource_path, ["LOCAL", "SYSTEM"]))
        places = [*self.places, *(os.path.realpath(os.path.join(folder, "datafiles")) for folder in own)]
        real = os.path.join(os.path.normcase(os.path.realpath(path)), "")
        return any(real.startswith(os.path.join(os.path.normcase(place), "")) for place in places)

    def forbidden_file(self, user: Any, written: str, library: Any) -> str | None:
        # After a link, `..` leads to one place for the system and to another for Blender.
        spellings = [absolute(written, library), str(bpy.path.abspath(written, library=library))]
        return next((file for path in spellings for file in files_of(user, path) if not self.may_read(file)), None)

    def check_libraries(self) -> None:
        """Blender opens them before any script can object. Merely looking at a share makes Windows log in to it."""
        pending, seen = [self.source], {os.path.realpath(self.source)}
        for blend in pending:
            for written in library_paths(blend):
                if self.is_remote(written):
                    raise Refusal(f"its library {written} is on another computer (copy it beside the file)")
                spelt = str(bpy.path.abspath(bpy.path.native_pathsep(written), start=os.path.dirname(blend)))
                for path in filter(os.path.exists, [os.path.normpath(spelt), spelt]):
                    if not os.path.isfile(path):
                        raise Refusal(f"its library {path} is not a regular file")
                    if not self.may_read(path):
                        self.needed.append(path)
                    elif os.path.realpath(path) not in seen:
                        seen.add(os.path.realpath(path))
                        pending.append(path)
        if self.needed:
            raise Refusal("a library of it is outside its project")

    def cut_off(self) -> None:
        """Must run before the scene is first evaluated, which reads files."""
        users = [(item, item) for kind in DATA_FROM_FILES for item in getattr(bpy.data, kind)]
        users += [(item, modifier) for item in bpy.data.objects for modifier in item.modifiers]
        for block, user in users:
            path = getattr(user, "filepath", "")
            if not path or getattr(user, "packed_file", None):
                continue
            if self.is_remote(path):
                self.remote.append((user.name, path))
                user.filepath = path = "//" + re.split(r"[\\/]", path)[-1]
            if file := self.forbidden_file(user, path, block.library):
                self.withheld[block] = file
                user.filepath = ""
            elif block.users and not isinstance(block, (bpy.types.Sound, bpy.types.MovieClip)):
                self.read += files_of(user, absolute(path, block.library)) or [absolute(path, block.library)]
        for item in bpy.data.objects:
            for holder, name in cache_folders(item):
                if self.is_remote(written := getattr(holder, name)):
                    self.remote.append((item.name, written))
                    setattr(holder, name, "//")
                elif os.path.isdir(folder := absolute(written, item.library)) and not self.may_read(folder):
                    self.withheld[item] = folder
                    setattr(holder, name, "")
        for tree, node in import_nodes():
            socket = node.inputs["Path"]
            if socket.is_linked or self.is_remote(socket.default_value):
                node.mute = True
                self.muted.append(tree.name)
            elif file := self.forbidden_file(node, socket.default_value, tree.library):
                node.mute = True
                self.withheld[tree] = file
        for tree, node in lamp_profiles():
            if self.is_remote(node.filepath):
                self.remote.append((node.name, node.filepath))
                node.filepath = ""
            elif file := self.forbidden_file(node, node.filepath, tree.library):
                self.needed.append(file)
                node.filepath = ""

    def misshapen(self, objects: list[Any]) -> list[Any]:
        """Those of `objects` whose shape depends on a file that was withheld. Materials answer for their own images."""
        users = bpy.data.user_map() if self.withheld else {}
        shown, found = set(objects), set()
        for block, file in self.withheld.items():
            reached = [block]
            for used in reached:
                is_dead_end = isinstance(used, (bpy.types.Material, bpy.types.Object, bpy.types.Scene))
                reached += [] if is_dead_end else [user for user in users.get(used, []) if user not in reached]
            if affected := shown.intersection(reached):
                found |= affected
                self.needed.append(file)
        return sorted(found, key=lambda item: item.name)
