"""Runs inside Blender: `-- SOURCE OUTPUT` exports SOURCE.

Beside OUTPUT, it reads `places.json` and writes `report.json`. The file is changed freely in memory, and never saved.
"""

import json
import os
import struct
import sys
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

import bpy

sys.path.append(os.path.dirname(__file__))
from outside import Guard, absolute

OLDEST_BLENDER = (3, 4)
# The add-on writes these two.
ID = "resobridge_id"
OWNER = "resobridge_id_owner"
EXPORTED_TYPES = {"MESH", "CURVE", "SURFACE", "FONT", "EMPTY", "ARMATURE", "CAMERA", "LIGHT", "LATTICE"}
SHOWN_DATA = ["objects", "collections", "meshes", "curves", "armatures", "materials", "node_groups", "images"]
# The shader nodes that the exporter reads or sees through.
EXPORTED_NODES = {
    *("BSDF_PRINCIPLED", "BSDF_TRANSPARENT", "EMISSION", "BACKGROUND", "ADD_SHADER", "MIX_SHADER", "LIGHT_PATH"),
    *("TEX_IMAGE", "TEX_COORD", "UVMAP", "MAPPING", "NORMAL_MAP", "SEPRGB", "SEPARATE_COLOR"),
    *("RGB", "VALUE", "VERTEX_COLOR", "REROUTE", "GROUP", "GROUP_INPUT"),
}
# A factor, and the ways of cutting out by alpha.
EXPORTED_OPERATIONS = {"MULTIPLY", "ROUND", "LESS_THAN", "GREATER_THAN"}
GLB_HEADER = struct.Struct("<4sIII4s")


@dataclass
class Report:
    inputs: list[str] = field(default_factory=list)
    # The files that are needed and may not be read, and the objects that lack their shape for that.
    withheld: list[str] = field(default_factory=list)
    misshapen: list[str] = field(default_factory=list)
    losses: list[dict[str, str]] = field(default_factory=list)
    error: str | None = None

    def lose(self, code: str, about: str, message: str, remedy: str) -> None:
        self.losses.append({"code": code, "about": about, "message": message, "remedy": remedy})

    def write(self, folder: Path) -> None:
        text = json.dumps(asdict(self), ensure_ascii=False)
        (folder / "report.json").write_text(text, encoding="utf-8", errors="replace")


def external_images() -> dict[Any, str]:
    images = (image for image in bpy.data.images if image.source == "FILE" and image.users and image.filepath)
    return {image: absolute(image.filepath, image.library) for image in images if not image.packed_file}


def open_file(source: str, guard: Guard, report: Report) -> None:
    if bpy.app.version < OLDEST_BLENDER:
        raise RuntimeError("it is too old (install 3.4 or later)")
    guard.check_libraries()
    bpy.app.handlers.load_post.append(bpy.app.handlers.persistent(lambda *_: guard.cut_off()))
    bpy.ops.wm.open_mainfile(filepath=source, load_ui=False, use_scripts=False)
    # Blender only prints a handler's error.
    if not guard.has_run:
        raise RuntimeError("the files that it uses cannot be checked")
    for name, path in guard.remote:
        message = f"a file on another computer is not read, so it is looked for beside the scene: {path}"
        report.lose("blender-remote-file", name, message, "copy it there")
    for name in guard.muted:
        message = "an import node is left out, as its file is computed or on another computer"
        report.lose("blender-import-node", name, message, "type the path of a file in the project into the node")
    report.inputs.extend(guard.withheld.values())
    active = bpy.context.view_layer.objects.active
    if active and active.mode != "OBJECT" and bpy.ops.object.mode_set.poll():
        bpy.ops.object.mode_set(mode="OBJECT")
    name = Path(source).name
    if bpy.app.autoexec_fail:
        message = f"its scripts and scripted drivers are not run, such as {bpy.app.autoexec_fail_message}"
        report.lose("blender-scripts-off", name, message, "apply or bake their results")
    if tuple(bpy.data.version[:2]) > tuple(bpy.app.version[:2]):
        message = f"it was saved by a Blender newer than {bpy.app.version_string}, so parts may be lost"
        report.lose("blender-too-old", name, message, "choose that Blender with --blender")
    for library in bpy.data.libraries:
        if not library.packed_file:
            report.inputs.append(absolute(library.filepath))
    check_links()


def check_links() -> None:
    """An export without the linked objects would take them out of the world."""
    for library in bpy.data.libraries:
        linked = [(kind, item) for kind in SHOWN_DATA for item in getattr(bpy.data, kind) if item.library == library]
        if library.packed_file or not linked:
            continue
        if not os.path.isfile(path := absolute(library.filepath)):
            raise RuntimeError(f"its library {path} is missing (relocate it in the Outliner)")
        # Blender puts an empty stand-in in the place of what a library no longer has.
        with bpy.data.libraries.load(path, link=True) as (contents, _):
            names = {kind: set(getattr(contents, kind)) for kind in SHOWN_DATA}
        for kind, item in linked:
            if item.users and item.name not in names[kind]:
                raise RuntimeError(f"{item.name!r} is no longer in its library {path} (link it again, or delete it)")


def check_not_empty(objects: list[Any]) -> None:
    if not objects:
        others = [scene.name for scene in bpy.data.scenes if scene.objects and scene != bpy.context.scene]
        remedy = f"save it with {others[0]!r} active" if others else "`resobridge unload` removes a scene"
        raise RuntimeError(f"its active scene {bpy.context.scene.name!r} shows no object ({remedy})")


def drop_excluded(layer: Any) -> None:
    """The exporter would show collections that are unticked in the Outliner."""
    for child in list(layer.children):
        drop_excluded(child)
    excluded = [child.collection for child in layer.children if child.exclude]
    for collection in excluded if not layer.collection.library else []:
        layer.collection.children.unlink(collection)


def shown_objects() -> list[Any]:
    """The scene's objects, and those of the collections that they instance."""
    objects = [item for item in bpy.context.scene.objects if not item.hide_render]
    seen = set(objects)
    for item in objects:
        if item.instance_type == "COLLECTION" and item.instance_collection:
            fresh = [inner for inner in item.instance_collection.all_objects if inner not in seen]
            seen.update(fresh)
            objects.extend(fresh)
    return objects


def drop_ambiguous_ids(objects: list[Any]) -> None:
    """A duplicate made without the add-on has its original's ID, and an instanced object appears many times."""
    collections = {item.instance_collection for item in objects if item.instance_collection}
    instanced = {inner for collection in collections for inner in collection.all_objects}
    taken: set[str] = set()
    for item in sorted(objects, key=lambda item: (bool(item.library), item.get(OWNER) != item.name, item.name)):
        item.pop(OWNER, None)
        if item in instanced or str(item.get(ID)) in taken:
            item.pop(ID, None)
        elif ID in item:
            taken.add(str(item[ID]))


def keep_shape_keys(item: Any, report: Report) -> None:
    """Applying a modifier would discard them."""
    if item.type != "MESH" or not item.data.shape_keys:
        return
    for modifier in item.modifiers:
        if modifier.type != "ARMATURE" and modifier.show_viewport:
            modifier.show_viewport = False
            message = f"its modifier {modifier.name!r} is left out, to keep its shape keys"
            report.lose("blender-modifier-skipped", item.name, message, "apply the modifier")


def shader_nodes(tree: Any) -> Iterator[Any]:
    for node in tree.nodes if tree else []:
        if any(output.is_linked for output in node.outputs) and not node.mute:
            yield node
            yield from shader_nodes(getattr(node, "node_tree", None))


def is_exported(node: Any) -> bool:
    operation = getattr(node, "blend_type", None) or getattr(node, "operation", None)
    return node.type in EXPORTED_NODES or (node.type in {"MIX", "MIX_RGB", "MATH"} and operation in EXPORTED_OPERATIONS)


def report_losses(objects: list[Any], report: Report) -> None:
    for item in objects:
        if item.type not in EXPORTED_TYPES:
            message = f"an object of type {item.type} arrives as an empty slot"
            report.lose("blender-object-skipped", item.name, message, "convert it to a mesh")
        elif item.type == "LIGHT" and item.data.type == "AREA":
            report.lose("light-skipped", item.name, "area lights are left out", "use a spot or point light")
    materials = {slot.material for item in objects for slot in item.material_slots if slot.material}
    for material in sorted(materials, key=lambda material: material.name):
        nodes = list(shader_nodes(material.node_tree))
        dropped = [node for node in nodes if not is_exported(node)]
        dropped += [node for node in nodes if node.type == "BSDF_PRINCIPLED"][1:]
        if names := sorted({node.name for node in dropped if not node.type.startswith("TEX_")}):
            message = f"these shader nodes are left out: {', '.join(names)}"
            report.lose("blender-shader-node", material.name, message, "bake the material to images")
        if any(node.type.startswith("TEX_") for node in dropped):
            message = "procedural textures are left out"
            report.lose("blender-procedural-texture", material.name, message, "bake them to images")
    units = bpy.context.scene.unit_settings
    if units.system != "NONE" and units.scale_length != 1:
        message = "its unit scale is not applied, so one unit is a metre"
        report.lose("blender-unit-scale", bpy.context.scene.name, message, f"give --scale {units.scale_length:g}")


def exact_path(path: str, source: str) -> str:
    """A namesake beside the scene would be taken for an absolute path. Between drives there is no other."""
    try:
        return os.path.relpath(os.path.realpath(path), os.path.realpath(os.path.dirname(source)))
    except ValueError:
        return path


def stand_in_for_missing_images(folder: Path, guard: Guard) -> dict[str, str]:
    """The exporter would drop their textures. Gives each stand-in's name with the path that it stands for."""
    missing = {image: path for image, path in external_images().items() if not os.path.isfile(path)}
    withheld = {image: path for image, path in guard.withheld.items() if isinstance(image, bpy.types.Image)}
    missing |= {image: exact_path(path, guard.source) for image, path in withheld.items()}
    paths: dict[str, str] = {}
    for index, (image, path) in enumerate(missing.items()):
        name = f"resobridge_missing_{index}_"
        stand_in = bpy.data.images.new(name, 1, 1)
        stand_in.filepath_raw = str(folder / f"{name}.png")
        stand_in.save()
        if image.library:
            # Linked materials cannot be given a local image.
            image.filepath = stand_in.filepath_raw
        else:
            image.user_remap(stand_in)
        paths[name] = path
    return paths


def point_at_missing_images(glb: Path, paths: dict[str, str]) -> None:
    """An image that cannot be read is reported, and keeps its last good state in the world."""
    data = glb.read_bytes()
    magic, version, _, length, kind = GLB_HEADER.unpack_from(data)
    document, rest = json.loads(data[GLB_HEADER.size :][:length]), data[GLB_HEADER.size + length :]
    for image in document.get("images", []):
        for name, path in paths.items():
            if name in image.get("name", ""):
                image.clear()
                image["uri"] = quote(os.fsencode(path))
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    header = GLB_HEADER.pack(magic, version, GLB_HEADER.size + len(text) + len(rest), len(text), kind)
    glb.write_bytes(header + text + rest)


def export_glb(output: Path, guard: Guard, report: Report) -> None:
    report.inputs.extend(external_images().values())
    report.write(output.parent)
    drop_excluded(bpy.context.view_layer.layer_collection)
    objects = shown_objects()
    check_not_empty(objects)
    report.misshapen = [item.name for item in guard.misshapen(objects)]
    drop_ambiguous_ids(objects)
    for item in objects:
        keep_shape_keys(item, report)
    report_losses(objects, report)
    missing = stand_in_for_missing_images(output.parent, guard)
    bpy.ops.export_scene.gltf(
        filepath=str(output),
        export_format="GLB",
        use_active_scene=True,
        use_renderable=True,
        export_apply=True,
        export_extras=True,
        export_cameras=True,
        export_lights=True,
    )
    if missing:
        point_at_missing_images(output, missing)


def export_as_unity(output: Path, guard: Guard) -> None:
    objects = list(bpy.context.scene.objects)
    check_not_empty(objects)
    if guard.misshapen(objects):
        raise RuntimeError("a file that it needs is outside its project")
    bpy.ops.export_scene.fbx(
        filepath=str(output),
        object_types={"ARMATURE", "CAMERA", "EMPTY", "LIGHT", "MESH", "OTHER"},
        apply_scale_options="FBX_SCALE_ALL",
        use_mesh_modifiers=True,
        mesh_smooth_type="OFF",
        use_custom_props=True,
        bake_anim_use_nla_strips=False,
        bake_anim_use_all_actions=False,
    )


def main(source: str, output: Path) -> None:
    guard = Guard(source, json.loads((output.parent / "places.json").read_bytes()))
    report = Report(withheld=guard.needed)
    try:
        open_file(source, guard, report)
        if output.suffix == ".fbx":
            export_as_unity(output, guard)
        else:
            export_glb(output, guard, report)
    except Exception as error:
        # An operator's error holds a traceback, which ends with the cause and then the operator's location.
        lines = [line for line in str(error).splitlines() if line.strip() and not line.startswith("location:")]
        cause = lines[-1].removeprefix("Error: ") if lines else repr(error)
        if "No module named 'numpy'" in cause:
            cause += " (install your system's python3-numpy package)"
        report.error = f"Blender {bpy.app.version_string} cannot export it: {cause}"
    report.write(output.parent)


if __name__ == "__main__":
    main(sys.argv[-2], Path(sys.argv[-1]))
