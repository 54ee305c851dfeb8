"""The scenes that the tests import. Those that take no name start from an empty file."""

import os
from typing import Any

import bpy


def start() -> Any:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.render.engine = "CYCLES"
    return bpy.context.scene


def primitive(kind: str, name: str, **options: Any) -> Any:
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(**options)
    bpy.context.object.name = name
    return bpy.context.object


def lamp(kind: str, name: str, energy: float, **options: Any) -> Any:
    bpy.ops.object.light_add(type=kind, **options)
    bpy.context.object.name, bpy.context.object.data.energy = name, energy
    return bpy.context.object


def paint(item: Any) -> tuple[Any, Any]:
    material = bpy.data.materials.new(item.name)
    material.use_nodes = True
    item.data.materials.append(material)
    return material.node_tree, material.node_tree.nodes["Principled BSDF"]


def wire(tree: Any, kind: str, output: Any, target: Any, **settings: Any) -> Any:
    node = tree.nodes.new(kind)
    for name, value in settings.items():
        setattr(node, name, value)
    tree.links.new(node.outputs[output], target)
    return node


def key(holder: Any, name: str, values: dict[int, Any]) -> None:
    for frame, value in values.items():
        setattr(holder, name, value)
        holder.keyframe_insert(name, frame=frame)


def flat_image(name: str, color: tuple[float, ...]) -> Any:
    image = bpy.data.images.new(name, 4, 4)
    image.pixels = [*color, 1] * 16
    image.filepath_raw, image.file_format = os.path.abspath(name), "PNG"
    image.save()
    return bpy.data.images.load(image.filepath_raw)


def scatter(item: Any, pattern: Any) -> None:
    """Has Geometry Nodes put the pattern on each vertex, in renders only."""
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        if hasattr(tree, "interface"):
            tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
        else:
            getattr(tree, f"{side.lower()}s").new("NodeSocketGeometry", "Geometry")
    points = wire(tree, "GeometryNodeInstanceOnPoints", 0, tree.nodes.new("NodeGroupOutput").inputs[0])
    wire(tree, "NodeGroupInput", 0, points.inputs["Points"])
    wire(tree, "GeometryNodeObjectInfo", "Geometry", points.inputs["Instance"]).inputs[0].default_value = pattern
    negation = wire(tree, "FunctionNodeBooleanMath", 0, points.inputs["Selection"], operation="NOT")
    wire(tree, "GeometryNodeIsViewport", 0, negation.inputs[0])
    item.modifiers.new("Scatter", "NODES").node_group = tree


def as_rendered() -> None:
    scene = start()
    scene.unit_settings.scale_length = 0.5
    for name in ("Rendered row", "Viewport row", "Hidden row"):
        item = primitive("cube", name, location=(2, 4, 6))
        array = item.modifiers.new("Row", "ARRAY")
        array.count, array.show_viewport, array.show_render = 3, name != "Rendered row", name != "Viewport row"
    item.hide_viewport = True
    cone = primitive("cone", "Pattern")
    cone.hide_render = True
    field = primitive("plane", "Field")
    scatter(field, cone)
    kit = bpy.data.collections.new("Kit")
    for member in (field, primitive("cube", "Crate")):
        kit.objects.link(member)
    bpy.ops.object.collection_instance_add(collection="Kit", location=(10, 0, 0))
    hair = primitive("plane", "Lawn").modifiers.new("Blades", "PARTICLE_SYSTEM").particle_system.settings
    hair.type, hair.count, hair.display_percentage, hair.render_type = "HAIR", 10, 10, "OBJECT"
    hair.instance_object = primitive("cube", "Blade")
    lamp("POINT", "Bulb", 10)
    lamp("POINT", "Flood", 1e6)
    for name in ("Masked", "Painted"):
        item = primitive("plane", name)
        colors = item.data.color_attributes.new("Paint", "BYTE_COLOR", "CORNER")
        for corner, entry in zip(item.data.loops, colors.data, strict=True):
            entry.color = (item.data.vertices[corner.vertex_index].co.x > 0, 0, 0, 1)
        tree, shader = paint(item)
    wire(tree, "ShaderNodeVertexColor", "Color", shader.inputs["Base Color"], layer_name="Paint")
    slab, tilted = primitive("cube", "Slab"), primitive("cube", "Tilted", rotation=(0, 0, 0.5))
    slab.scale = (4, 1, 1)
    tilted.parent, tilted.matrix_parent_inverse = slab, slab.matrix_basis.inverted()


def animated() -> None:
    scene = start()
    scene.frame_end, scene.render.fps = 21, 10
    output = scene.render.image_settings
    setattr(output, *(("media_type", "VIDEO") if hasattr(output, "media_type") else ("file_format", "FFMPEG")))
    door = primitive("cube", "Door")
    key(door, "location", {1: (0, 0, 0), 11: (0, 0, 2)})
    door.animation_data.action.name = "Open"
    primitive("cube", "Follower").constraints.new("COPY_LOCATION").target = door
    primitive("cube", "Driven").driver_add("location", 2).driver.expression = "frame / 10"
    key(primitive("cube", "Ghost"), "hide_render", {1: True, 6: False})
    key(lamp("SUN", "Sun", 1).data, "energy", {1: 1, 11: 3})
    key(paint(primitive("cube", "Pulse"))[1].inputs["Base Color"], "default_value", {1: (1, 0, 0, 1), 11: (0, 0, 1, 1)})
    key(paint(primitive("cube", "Fade"))[1].inputs["Alpha"], "default_value", {1: 1, 11: 0})
    scene.frame_set(1)


def figure() -> list[list[float]]:
    """Gives the vertices as Blender has them in frame 11."""
    scene = start()
    scene.frame_end, scene.render.fps, scene.unit_settings.scale_length = 11, 10, 0.5
    bpy.ops.object.armature_add(location=(1, 2, 0), rotation=(0.3, 0, 0))
    rig, body = bpy.context.object, primitive("cube", "Body", location=(0, 1, 1), rotation=(0, 0.2, 0))
    body.vertex_groups.new(name="Bone").add([1, 3, 5, 7], 1, "REPLACE")
    body.shape_key_add(name="Basis")
    bulge = body.shape_key_add(name="Bulge")
    bulge.data[7].co.z += 1
    body.modifiers.new("Twin", "ARRAY")
    body.modifiers.new("Rig", "ARMATURE").object = rig
    key(bulge, "value", {1: 0, 11: 0.75})
    bone = rig.pose.bones[0]
    key(bone, "location", {1: (0, 0, 0), 5: (0, 1, 0)})
    rig.animation_data.action.name, rig.animation_data.action.use_fake_user = "Jump", True
    rig.animation_data.action, bone.location = None, (0, 0, 0)
    key(bone, "rotation_quaternion", {1: (1, 0, 0, 0), 11: (0.8, 0.6, 0, 0)})
    scene.frame_set(11)
    posed = body.evaluated_get(bpy.context.evaluated_depsgraph_get())
    vertices = [list(posed.matrix_world @ vertex.co) for vertex in posed.data.vertices]
    scene.frame_set(1)
    rig.hide_render = True
    return vertices


def shaded() -> None:
    scene = start()
    ramp = primitive("cube", "Ramp", size=0.5)
    ramp.data.uv_layers.remove(ramp.data.uv_layers[0])
    tree, _ = paint(ramp)
    diffuse = wire(tree, "ShaderNodeBsdfDiffuse", 0, tree.nodes["Material Output"].inputs[0])
    wire(tree, "ShaderNodeTexCoord", "Generated", diffuse.inputs["Color"])

    tiled = primitive("plane", "Tiled")
    for entry in tiled.data.uv_layers[0].data:
        entry.uv.x *= 2
    flat_image("tile.1002.png", (0, 0, 1))
    tiles = flat_image("tile.1001.png", (1, 0, 0))
    tiles.source = "TILED"
    if len(tiles.tiles) < 2:
        tiles.tiles.new(1002)
    tree, shader = paint(tiled)
    wire(tree, "ShaderNodeTexImage", "Color", shader.inputs["Base Color"], image=tiles)

    tree, shader = paint(primitive("plane", "Glossy"))
    gloss = flat_image("gloss.png", (0.2, 0.2, 0.2))
    gloss.colorspace_settings.name = "Non-Color"
    invert = wire(tree, "ShaderNodeInvert", 0, shader.inputs["Roughness"])
    wire(tree, "ShaderNodeTexImage", "Color", invert.inputs["Color"], image=gloss)

    tree, shader = paint(primitive("plane", "Metal"))
    shader.inputs["Metallic"].default_value = 1
    channels = wire(tree, "ShaderNodeSeparateColor", "Green", shader.inputs["Roughness"])
    wire(tree, "ShaderNodeTexImage", "Color", channels.inputs[0], image=gloss)

    scene.world = bpy.data.worlds.new("Sky")
    scene.world.use_nodes = True
    tree = scene.world.node_tree
    wire(tree, "ShaderNodeTexCoord", "Generated", tree.nodes["Background"].inputs["Color"])


def sunlit() -> None:
    """A sun of pi makes a white floor white. The roof shades the floor where x is above 0."""
    start()
    paint(primitive("plane", "Floor"))
    roof = primitive("plane", "Roof", location=(1, 0, 3))
    paint(roof)
    roof["resobridge"] = {"grabbable": {}}
    lamp("SUN", "Sun", 3.14159).data.angle = 0


def indoors() -> None:
    """The cube's normals point outwards, away from the lamp."""
    start()
    paint(primitive("cube", "Room"))[1].inputs["Base Color"].default_value = (0, 0, 0, 1)
    bpy.context.scene.cycles.max_bounces = 0
    lamp("POINT", "Bulb", 10).data.shadow_soft_size = 0


def furnished() -> None:
    scene = start()
    scene["resobridge"] = "state.Power = true"
    bulb = lamp("POINT", "Lamp", 10)
    primitive("cube", "Switch")["resobridge"] = {"button": {"toggle": bulb}}
    bulb.name = "Hall/Lamp"
    primitive("cube", "Mains")["resobridge"] = 'button = { state = "Power" }\nseat = {}'
    primitive("cube", "Curtain")["resobridge"] = {"collider": False}
    primitive("cube", "Typo")["resobridge"] = {"grabable": {}}
    primitive("cube", "Loop")["resobridge"] = {"node": [{"source": "//made.blend"}]}
    for name in ("Floor", "Stairs", "Rock", "Wall-col", "UCX_Rock_01", "Stairs-colonly.001"):
        primitive("cube", name, size=8).hide_render = name.startswith("UCX")


def bevelled() -> None:
    """Bevel's UVs differ in their last bits from one evaluation to the next."""
    start()
    item = primitive("monkey", "Head", size=0.2)
    item.modifiers.new("Edges", "BEVEL").segments = 3
    tree, shader = paint(item)
    wire(tree, "ShaderNodeTexNoise", "Color", shader.inputs["Base Color"])


def shift_one_uv(name: str) -> None:
    bpy.data.objects[name].data.uv_layers[0].data[0].uv.x += 0.001


def add_plain_node(name: str) -> None:
    """One that has to be baked, and gives one colour."""
    tree = bpy.data.materials[name].node_tree
    wire(tree, "ShaderNodeBlackbody", 0, tree.nodes["Principled BSDF"].inputs["Base Color"])
