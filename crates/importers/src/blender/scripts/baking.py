"""Has Cycles draw what a material's nodes or the World give, into images."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from graphs import output_of
from mathutils import Matrix
from opening import window
from surfaces import MIXERS, Closure, Given, closure_of

# Enough to smooth the edges of patterns.
SAMPLES = 4
MARGIN_TEXELS = 8
UV_NAME = "resobridge"
# What Shader to RGB gives, which only EEVEE can work out.
LIT = (0.8, 0.8, 0.8, 1.0)


@contextlib.contextmanager
def scratch() -> Iterator[None]:
    """Removes the data that is made meanwhile."""
    kinds = [getattr(bpy.data, kind) for kind in ("objects", "meshes", "materials", "node_groups", "images", "cameras")]
    before = {block for kind in kinds for block in kind}
    try:
        yield
    finally:
        bpy.data.batch_remove([block for kind in kinds for block in kind if block not in before])


def use_cycles(scene: Any, samples: int) -> None:
    if not hasattr(scene, "cycles"):
        raise RuntimeError("it was built without Cycles, which baking needs")
    scene.render.engine = "CYCLES"
    for holder, name in [(scene.render, "use_bake_multires"), (scene.render.bake, "use_multires")]:
        if hasattr(holder, name):
            setattr(holder, name, False)
    cycles = scene.cycles
    cycles.device, cycles.samples, cycles.time_limit = "CPU", samples, 0
    cycles.use_denoising = cycles.use_adaptive_sampling = False


def add_target(material: Any, image: Any) -> None:
    nodes = material.node_tree.nodes
    target = nodes.new("ShaderNodeTexImage")
    target.image, target.select, nodes.active = image, True, target


def plain_material(image: Any) -> Any:
    material = bpy.data.materials.new("resobridge")
    material.use_nodes = True
    tree = material.node_tree
    tree.links.new(tree.nodes.new("ShaderNodeBsdfDiffuse").outputs[0], output_of(material).inputs["Surface"])
    add_target(material, image)
    return material


def new_image(size: tuple[int, int]) -> Any:
    image = bpy.data.images.new("resobridge", *size, alpha=True, float_buffer=True, is_data=True)
    image.generated_color = (0, 0, 0, 0)
    return image


def pixels_of(image: Any) -> Any:
    values = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(values)
    return np.nan_to_num(values).reshape(image.size[1], image.size[0], 4)


def run_bake(scene: Any, layer: Any, item: Any, **options: Any) -> None:
    scene.collection.objects.link(item)
    window().scene, window().view_layer = scene, layer
    layer.update()
    item.select_set(True, view_layer=layer)
    chosen = {"active_object": item, "object": item, "selected_objects": [item], "selected_editable_objects": [item]}
    with bpy.context.temp_override(window=window(), scene=scene, view_layer=layer, **chosen):
        fixed = {"target": "IMAGE_TEXTURES", "save_mode": "INTERNAL", "use_selected_to_active": False}
        if "FINISHED" not in bpy.ops.object.bake(uv_layer=UV_NAME, use_clear=False, **fixed, **options):
            raise RuntimeError("Cycles did not bake it")
    scene.collection.objects.unlink(item)


def save(pixels: Any, path: Path, is_hdr: bool) -> None:
    """As OpenEXR, or else as a PNG file with exactly these values."""
    image = bpy.data.images.new(
        "resobridge", pixels.shape[1], pixels.shape[0], alpha=True, float_buffer=is_hdr, is_data=True
    )
    image.pixels.foreach_set(np.ascontiguousarray(pixels if is_hdr else pixels.clip(0, 1), np.float32).ravel())
    image.filepath_raw, image.file_format = str(path), "OPEN_EXR" if is_hdr else "PNG"
    image.save()


def srgb_from_linear(values: Any) -> Any:
    return np.where(values <= 0.0031308, values * 12.92, 1.055 * np.maximum(values, 0) ** (1 / 2.4) - 0.055)


def own_trees(tree: Any, copies: dict[Any, Any]) -> Iterator[Any]:
    """The tree, and copies of its groups that it uses from now on."""
    yield tree
    for node in [node for node in tree.nodes if node.type == "GROUP" and node.node_tree]:
        is_new = node.node_tree not in copies
        if is_new:
            copies[node.node_tree] = node.node_tree.copy()
        node.node_tree = copies[node.node_tree]
        if is_new:
            yield from own_trees(node.node_tree, copies)


def feed(tree: Any, node: Any, given: Given, target: Any) -> None:
    """Gives `target` what one of a shader's inputs has."""
    names = () if isinstance(given, float) else given
    socket = next((own for own in node.inputs if own.enabled and own.name in names), None)
    value = socket.default_value if socket else given if isinstance(given, float) else 0.5
    if target.type == "RGBA" and not hasattr(value, "__len__"):
        value = (value, value, value, 1)
    target.default_value = value
    for link in socket.links if socket else []:
        if not link.is_muted:
            tree.links.new(link.from_socket, target)


def emit(tree: Any, node: Any, quantity: str) -> Any:
    """An Emission shader that shows one quantity of another. Mixing such shaders mixes the quantity."""
    closure: Closure = closure_of(node.type)
    emission = tree.nodes.new("ShaderNodeEmission")
    color, strength = emission.inputs["Color"], emission.inputs["Strength"]
    strength.default_value = 1
    if quantity == "emission":
        feed(tree, node, closure.emission, color)
        feed(tree, node, closure.strength, strength)
    elif quantity == "color":
        feed(tree, node, closure.color, color)
    else:
        # Red is the weight that the two others are divided by.
        values = {
            "finish": (1.0, closure.roughness, closure.metallic) if closure.reflects else (0.0, 0.0, 0.0),
            "alpha": (1.0, closure.alpha, 0.0 if closure.alpha == 0 else 1.0),
        }
        combine = tree.nodes.new("ShaderNodeCombineXYZ")
        for given, target in zip(values[quantity], combine.inputs, strict=True):
            feed(tree, node, given, target)
        tree.links.new(combine.outputs[0], color)
    return emission.outputs[0]


def showing(material: Any, quantity: str, is_flat: bool, for_eevee: bool) -> Any:
    """A copy of the material that glows with one quantity. For "normal" its shaders stay."""
    copy = material.copy()
    output = output_of(copy, for_eevee)
    for other in [node for node in copy.node_tree.nodes if node.type == "OUTPUT_MATERIAL" and node != output]:
        copy.node_tree.nodes.remove(other)
    output.target = "ALL"
    for tree in list(own_trees(copy.node_tree, {})):
        tree.animation_data_clear()
        for node in [node for node in tree.nodes if not node.mute]:
            stand_in = None
            if node.type == "SHADERTORGB":
                stand_in = tree.nodes.new("ShaderNodeRGB").outputs[0]
                stand_in.default_value = LIT
            elif is_flat and node.type == "TEX_IMAGE":
                for link in node.inputs["Vector"].links:
                    tree.links.remove(link)
            elif is_flat and node.type == "NORMAL_MAP":
                node.uv_map = ""
            elif quantity != "normal" and node.type not in {*MIXERS, "GROUP", "GROUP_INPUT", "REROUTE"}:
                stand_in = emit(tree, node, quantity) if node.outputs and node.outputs[0].type == "SHADER" else None
            for target in [link.to_socket for link in node.outputs[0].links if not link.is_muted] if stand_in else []:
                tree.links.new(stand_in, target)
    for link in output.inputs["Volume"].links:
        copy.node_tree.links.remove(link)
    return copy


@dataclass
class Canvas:
    """What a material is baked on: a copy of a mesh with UVs named `UV_NAME`, or else a square."""

    item: Any
    matrix: Any
    mesh: Any = None
    slot: int = 0
    # The side of the square, in Blender's units.
    width: float = 1.0

    def new_object(self) -> Any:
        mesh, matrix = self.mesh, self.matrix
        if not mesh:
            square = [(0, 0), (1, 0), (1, 1), (0, 1)]
            mesh, matrix = bpy.data.meshes.new("resobridge"), Matrix.Translation(matrix.translation)
            mesh.from_pydata([(x * self.width, y * self.width, 0) for x, y in square], [], [range(4)])
            mesh.uv_layers.new(name=UV_NAME).data.foreach_set("uv", np.ravel(square).astype(np.float32))
        while len(mesh.materials) <= self.slot:
            mesh.materials.append(None)
        made = bpy.data.objects.new("resobridge", mesh)
        made.matrix_world, made.color, made.pass_index = matrix, self.item.color, self.item.pass_index
        return made


@contextlib.contextmanager
def named_as(made: Any, original: Any) -> Iterator[None]:
    """Object Info's random number comes from the object's name."""
    name = original.name
    if not original.library and not original.override_library:
        original.name = "resobridge original"
    made.name = name
    try:
        yield
    finally:
        made.name = "resobridge"
        if original.name != name:
            original.name = name


def bake_material(
    material: Any,
    for_eevee: bool,
    is_opaque: bool,
    slot: str,
    canvas: Canvas,
    size: tuple[int, int],
    frame: int,
    path: Path,
) -> None:
    scene = bpy.data.scenes.get("resobridge bakes") or bpy.data.scenes.new("resobridge bakes")
    use_cycles(scene, SAMPLES if canvas.mesh else 1)
    scene.frame_current = frame
    with scratch():
        made, elsewhere = canvas.new_object(), plain_material(new_image((1, 1)))

        def bake(quantity: str) -> Any:
            image, shown = new_image(size), showing(material, quantity, not canvas.mesh, for_eevee)
            add_target(shown, image)
            for index in range(len(made.data.materials)):
                made.data.materials[index] = shown if index == canvas.slot else elsewhere
            with named_as(made, canvas.item):
                kind = "NORMAL" if quantity == "normal" else "EMIT"
                run_bake(scene, scene.view_layers[0], made, type=kind, margin=MARGIN_TEXELS, margin_type="EXTEND")
            return pixels_of(image)

        pixels = bake(slot)
        is_unused, pixels[..., 3] = pixels[..., 3] == 0, 1
        if slot == "finish":
            weights = pixels[..., :1].copy()
            pixels[..., :3] = np.where(weights > 0, pixels[..., :3] / np.maximum(weights, 1e-6), (1, 1, 0))
        elif slot != "normal" and not is_opaque:
            weights, alpha, covered = np.moveaxis(bake("alpha")[..., :3], 2, 0)
            weights = np.maximum(weights, 1e-6)
            # Where a Transparent shader is mixed in, it has darkened the colour.
            pixels[..., :3] /= np.maximum(covered / weights, 1e-3)[..., None]
            pixels[..., 3] = alpha / weights if slot == "color" else 1
        # Smaller copies of the image mix in what lies between the charts.
        if not is_unused.all():
            pixels[is_unused] = pixels[~is_unused].mean(axis=0)
        if slot == "color":
            pixels[..., :3] = srgb_from_linear(pixels[..., :3])
        save(pixels, path, is_hdr=slot == "emission")


def bake_sky(world: Any, width: int, gain: float, frame: int, path: Path) -> None:
    """A panorama whose middle is Blender's -Y."""
    scene = bpy.data.scenes.new("resobridge sky")
    use_cycles(scene, 2)
    with scratch():
        lens = bpy.data.cameras.new("resobridge")
        lens.type = "PANO"
        (lens if hasattr(lens, "panorama_type") else lens.cycles).panorama_type = "EQUIRECTANGULAR"
        scene.camera, scene.world, scene.frame_current = bpy.data.objects.new("resobridge", lens), world, frame
        scene.camera.rotation_euler = (np.pi / 2, 0, np.pi)
        scene.collection.objects.link(scene.camera)
        settings = scene.render
        settings.resolution_x, settings.resolution_y, settings.resolution_percentage = width, width // 2, 100
        settings.image_settings.file_format, scene.cycles.filter_width = "OPEN_EXR", 0.5
        settings.filepath = str(path.with_suffix(".exr"))
        bpy.ops.render.render(scene=scene.name, write_still=True)
        pixels = pixels_of(bpy.data.images.load(settings.filepath))
        save(pixels * (gain, gain, gain, 1), path, is_hdr=True)
    bpy.data.scenes.remove(scene)
