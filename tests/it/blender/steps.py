"""What a user does in Blender. Each line of stdin is a JSON list: the name of a function here, and its arguments."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import bpy

sys.dont_write_bytecode = True
sys.path.append(os.path.dirname(__file__))
import scenes  # noqa: E402

# From 4.2 on, the add-on is installed as an extension.
IS_EXTENSION = bpy.app.version >= (4, 2)
MODULE = "bl_ext.user_default.resobridge" if IS_EXTENSION else "resobridge"
PATIENCE_SECONDS = 240


def add_cube(name: str, location: tuple[float, float, float] = (0, 0, 0)) -> Any:
    bpy.ops.mesh.primitive_cube_add(location=location)
    bpy.context.object.name = name
    return bpy.context.object


def clear() -> None:
    bpy.ops.wm.read_homefile(use_empty=True)


def make_room(name: str) -> None:
    clear()
    add_cube("Chair", (1, 2, 3))
    add_cube("Table", (5, 0, 0))
    bpy.ops.object.light_add(type="POINT")
    bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath(name))


def save() -> None:
    bpy.ops.wm.save_mainfile()


def save_as(name: str) -> None:
    bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath(name))


def load(name: str, is_trusted: bool = False) -> None:
    bpy.ops.wm.open_mainfile(filepath=os.path.abspath(name), use_scripts=is_trusted)


def link(library: str, name: str, into: str) -> None:
    clear()
    with bpy.data.libraries.load(os.path.abspath(library), link=True) as (_, wanted):
        wanted.objects = [name]
    bpy.context.scene.collection.objects.link(wanted.objects[0])
    Path(into).parent.mkdir()
    bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath(into))


def collect(name: str, collection: str) -> None:
    made = bpy.data.collections.new(collection)
    bpy.context.scene.collection.children.link(made)
    made.objects.link(bpy.data.objects[name])


def rename_collection(name: str, new_name: str) -> None:
    bpy.data.collections[name].name = new_name


def instance_collection(library: str, name: str, into: str) -> None:
    clear()
    with bpy.data.libraries.load(os.path.abspath(library), link=True) as (_, wanted):
        wanted.collections = [name]
    add_cube("Floor")
    bpy.ops.object.collection_instance_add(collection=name)
    Path(into).parent.mkdir()
    bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath(into))


def activate_new_scene(name: str) -> None:
    bpy.context.window.scene = bpy.data.scenes.new(name)


def simulate_from(name: str, folder: str) -> None:
    cache = bpy.data.objects[name].modifiers.new("Cloth", "CLOTH").point_cache
    cache.use_external, cache.filepath = True, folder


def displace(name: str, path: str) -> None:
    texture = bpy.data.textures.new("Heights", "IMAGE")
    texture.image = bpy.data.images.load(path)
    bpy.data.objects[name].modifiers.new("Relief", "DISPLACE").texture = texture


def move(name: str, location: list[float]) -> None:
    bpy.data.objects[name].location = location


def rename(name: str, new_name: str) -> None:
    bpy.data.objects[name].name = new_name


def select(name: str) -> None:
    bpy.ops.object.select_all(action="DESELECT")
    bpy.data.objects[name].select_set(True)
    bpy.context.view_layer.objects.active = bpy.data.objects[name]


def duplicate(name: str) -> None:
    select(name)
    bpy.ops.object.duplicate()


def set_properties(name: str, properties: dict[str, Any]) -> None:
    for key, value in properties.items():
        bpy.data.objects[name][key] = value


def set_in_panel(name: str, values: dict[str, Any]) -> list[Any]:
    """Gives what the panel shows afterwards."""
    for key, value in values.items():
        setattr(bpy.data.objects[name], f"resobridge_{key}", value)
    return [getattr(bpy.data.objects[name], f"resobridge_{key}") for key in values]


def add_color_node(name: str, kind: str) -> Any:
    material = bpy.data.materials.new(name)
    material.use_nodes = True
    bpy.data.objects[name].data.materials.append(material)
    tree = material.node_tree
    node = tree.nodes.new(kind)
    tree.links.new(node.outputs["Color"], tree.nodes["Principled BSDF"].inputs["Base Color"])
    return node


def add_texture(name: str, path: str) -> None:
    add_color_node(name, "ShaderNodeTexImage").image = bpy.data.images.load(path)


def relocate(kind: str, name: str, path: str) -> None:
    getattr(bpy.data, kind)[name].filepath = path


def add_oddities(marker: str, driver_marker: str) -> None:
    script = bpy.data.texts.new("on_load.py")
    script.write(f"open({os.path.abspath(marker)!r}, 'w').close()")
    script.use_module = True
    bpy.ops.object.light_add(type="AREA")
    add_color_node("Chair", "ShaderNodeTexNoise")
    add_color_node("Table", "ShaderNodeShaderToRGB")
    driver = bpy.data.objects["Chair"].driver_add("location", 0).driver
    driver.expression = f"open({os.path.abspath(driver_marker)!r}, 'w').close() or 1"
    table = bpy.data.objects["Table"]
    table.shape_key_add(name="Basis")
    table.shape_key_add(name="Warped").data[0].co.z += 1
    table.modifiers.new("Ripple", "WAVE")
    table.modifiers.new("Smooth", "SUBSURF")
    bpy.ops.object.armature_add()
    table.parent = table.modifiers.new("Rig", "ARMATURE").object = bpy.context.object
    table.vertex_groups.new(name="Bone").add(range(8), 1, "REPLACE")
    table.parent = None
    add_cube("Not rendered").hide_render = True
    drafts = bpy.data.collections.new("Drafts")
    bpy.context.scene.collection.children.link(drafts)
    drafts.objects.link(bpy.data.objects.new("Excluded", None))
    bpy.context.view_layer.layer_collection.children["Drafts"].exclude = True


def install(program: str) -> None:
    archive = os.path.abspath("add-on.zip")
    subprocess.run([program, "unpack", "blender-addon", "--out", archive], check=True, capture_output=True)
    if IS_EXTENSION:
        bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
    else:
        bpy.ops.preferences.addon_install(filepath=archive)
        bpy.ops.preferences.addon_enable(module=MODULE)
    assert bpy.types.RESOBRIDGE_PT_world.is_registered
    bpy.context.preferences.addons[MODULE].preferences.program = program


def uninstall() -> None:
    bpy.ops.preferences.addon_disable(module=MODULE)
    assert not hasattr(bpy.context.window_manager, "resobridge")


def session() -> Any:
    return sys.modules[MODULE].session


def settle() -> list[str]:
    """Stands in for the event loop, which a Blender without a window lacks. Gives the problems that the panel shows."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while session().is_busy:
        assert time.monotonic() < deadline, "the add-on never comes to rest"
        time.sleep(0.1)
        session().tick()
        bpy.context.view_layer.update()
    return list(session().problems)


def find_worlds(address: str) -> list[str]:
    os.environ["RESOBRIDGE_DISCOVERY"] = address
    bpy.ops.resobridge.find_worlds()
    settle()
    return list(session().worlds.values())


def send(button: str = "send") -> list[str]:
    try:
        getattr(bpy.ops.resobridge, button)()
    except RuntimeError as error:
        return [str(error)]
    return settle()


def pick_world(address: str) -> None:
    bpy.context.window_manager.resobridge.address = address


def drag(name: str, location: list[float], angle: float) -> bool:
    """Tells whether it reached the world without a copy of the file being saved."""
    saves = []
    bpy.app.handlers.save_post.append(lambda *_: saves.append(True))
    bpy.data.objects[name].location, bpy.data.objects[name].rotation_euler.z = location, angle
    bpy.context.view_layer.update()
    settle()
    bpy.app.handlers.save_post.pop()
    return not saves


def go_live() -> None:
    bpy.context.window_manager.resobridge.live = True
    settle()


def stretch_in_edit_mode(name: str) -> str:
    import bmesh

    select(name)
    bpy.ops.object.mode_set(mode="EDIT")
    mesh = bpy.context.object.data
    for vertex in bmesh.from_edit_mesh(mesh).verts:
        vertex.co.z *= 2
    bmesh.update_edit_mesh(mesh)
    bpy.context.view_layer.update()
    settle()
    return str(bpy.context.object.mode)


for line in sys.stdin.buffer:
    step, *arguments = json.loads(line)
    answer = (globals() | vars(scenes))[step](*arguments)
    bpy.context.view_layer.update()
    print(f"\nanswer: {json.dumps(answer)}", flush=True)
