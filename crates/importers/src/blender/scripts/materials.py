"""A material under glTF's names, with a baked image wherever its nodes say more than glTF can."""

import math
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import bpy
from graphs import Wire, graph_digest, image_digest, output_of
from images import Images
from opening import Opened
from properties import described
from surfaces import NormalMap, Surface, read_surface
from terms import ONE, ZERO, Lookup, Mapping, Term, as_number, constant, mapping_of, read

# What Cycles draws a face without a material with.
PLAIN = Surface(constant(0.8), roughness=constant(0.5), reflects=True)
# The nodes that differ from place to place, beside the textures.
SPATIAL_NODES = {"UVMAP", "NEW_GEOMETRY", "ATTRIBUTE", "VERTEX_COLOR", "AMBIENT_OCCLUSION", "TANGENT", "WIREFRAME"}
UNBAKEABLE_NODES = {"SHADERTORGB", "SCRIPT", "PARTICLE_INFO", "HAIR_INFO", "POINT_INFO", "CAMERA"}
LOST_LAYERS = {"a coat": ("Coat Weight", "Clearcoat"), "sheen": ("Sheen Weight", "Sheen")}
OCCLUSION_GROUPS = ("gltf material output", "gltf settings")

# Gives the texture that one of the four slots is baked to.
Baker = Callable[[str], dict[str, Any]]


@dataclass(frozen=True)
class Needs:
    """What a material's nodes depend on."""

    images: list[Any]
    # Set if that is only images, and all are laid on the same UVs in the same way.
    flat: Mapping | None
    attributes: list[str]
    # Outputs of Object Info, with "Location" for anything in the scene's space.
    of_object: set[str]
    has_bump: bool


class Shading:
    """One material's nodes. None stands for a face without a material."""

    def __init__(self, material: Any, for_eevee: bool) -> None:
        self.material, self.for_eevee = material, for_eevee
        self.name: str = material.name if material else ""
        self.output = output_of(material, for_eevee)
        self.wires = [Wire(self.output.inputs[name]) for name in ("Surface", "Displacement")] if self.output else []
        self.is_unlit = False
        self.surface = self._read()

    def _read(self) -> Surface:
        material = self.material
        if not material:
            return PLAIN
        if not self.output:
            color, metallic, roughness = map(constant, (material.diffuse_color, material.metallic, material.roughness))
            return Surface(color, metallic, roughness, reflects=True)
        if self.is_volume:
            return Surface(alpha=ZERO)
        surface = read_surface(self.wires[0])
        if self.wires[1].source().socket.is_output:
            surface = replace(surface, normal=None)
        if bpy.app.version < (4, 2) and material.blend_method == "CLIP" and surface.cutoff is None:
            surface = replace(surface, cutoff=material.alpha_threshold)
        if bpy.app.version < (4, 2) and material.blend_method == "OPAQUE" and self.for_eevee:
            surface = replace(surface, alpha=ONE)
        self.is_unlit = self._looks_unlit(surface)
        return replace(surface, color=surface.emission, emission=ZERO, normal=NormalMap()) if self.is_unlit else surface

    @property
    def is_volume(self) -> bool:
        return bool(self.output.inputs["Volume"].is_linked and not self.output.inputs["Surface"].is_linked)

    def _looks_unlit(self, surface: Surface) -> bool:
        """The ways of wiring that Blender's glTF exporter takes for it, and the one that emission cannot show."""
        glow = surface.emission
        if surface.reflects or not glow or glow == ZERO or glow.bias or not surface.alpha:
            return False
        if glow.lookup and surface.alpha.lookup and glow.lookup.mapping != surface.alpha.lookup.mapping:
            return False
        kinds = {wire.node.type for wire in self.upstream}
        return bool(kinds & {"BACKGROUND", "LIGHT_PATH"}) or "EMISSION" not in kinds or glow.attribute is not None

    @cached_property
    def upstream(self) -> list[Wire]:
        return [output for wire in self.wires for output in wire.upstream()]

    @cached_property
    def digest(self) -> str:
        return graph_digest(self.wires) if self.output else ascii(self.surface)

    @cached_property
    def uv_names(self) -> list[str]:
        return sorted({wire.node.uv_map for wire in self.upstream if wire.node.type == "UVMAP"})

    @cached_property
    def image_keys(self) -> list[tuple[Any, str]]:
        return [(image, image_digest(image)) for image in self.needs.images]

    @cached_property
    def needs(self) -> Needs:
        textures = [wire for wire in self.upstream if wire.node.type == "TEX_IMAGE" and wire.node.image]
        mappings = {mapping_of(wire) if wire.node.image.source != "TILED" else None for wire in textures}
        outputs = {(wire.node.type, wire.socket.name) for wire in self.upstream}
        kinds = {kind for kind, _ in outputs}
        of_object = {name for kind, name in outputs if kind == "OBJECT_INFO"}
        if any(kind == "NEW_GEOMETRY" and name in {"Position", "Normal", "True Normal"} for kind, name in outputs):
            of_object.add("Location")
        if any(wire.node.type == "TEX_COORD" and wire.node.object for wire in self.upstream):
            of_object.add("Location")
        names = [getattr(wire.node, "layer_name", getattr(wire.node, "attribute_name", None)) for wire in self.upstream]
        is_flat = len(mappings) <= 1 and not any(self._varies(wire) for wire in self.upstream)
        images = [wire.node.image for wire in self.upstream if getattr(wire.node, "image", None)]
        return Needs(
            list(dict.fromkeys(images)),
            next(iter(mappings), Mapping()) if is_flat else None,
            sorted({name for name in names if name is not None}),
            of_object,
            "BUMP" in kinds or "DISPLACEMENT" in kinds or self.wires[1].socket.is_linked,
        )

    def _varies(self, output: Wire) -> bool:
        """Whether it differs from place to place in another way than by an image's UVs."""
        node = output.node
        if node.type in {"TEX_COORD", "UVMAP", "MAPPING"}:
            return any(link.to_node.type not in {"TEX_IMAGE", "MAPPING", "REROUTE"} for link in output.socket.links)
        is_object_normal = node.type == "NORMAL_MAP" and node.space != "TANGENT"
        is_pattern = node.type.startswith("TEX_") and node.type != "TEX_IMAGE"
        return bool(is_pattern or is_object_normal or node.type in SPATIAL_NODES)

    @cached_property
    def baked_slots(self) -> set[str]:
        surface = self.surface

        def agree(a: Term | None, b: Term | None) -> bool:
            return bool(a and b) and len({own.lookup.mapping for own in (a, b) if own and own.lookup}) <= 1

        def is_plain_color(term: Term | None) -> bool:
            return bool(term and not term.bias and min(term.factor) >= 0)

        is_said = {
            "color": is_plain_color(surface.color) and agree(surface.color, surface.alpha),
            "finish": agree(surface.metallic, surface.roughness),
            "emission": is_plain_color(surface.emission) and surface.emission and surface.emission.attribute is None,
            "normal": surface.normal,
        }
        return {slot for slot, said in is_said.items() if not said}

    @property
    def attribute(self) -> str | None:
        """The colour attribute that tints it."""
        return self.surface.color.attribute if self.surface.color and "color" not in self.baked_slots else None

    def numbers(self) -> dict[str, Any]:
        """The properties that can be animated."""
        surface, baked = self.surface, self.baked_slots

        def factor(term: Term | None, slot: str) -> tuple[float, ...]:
            return term.factor if term and slot not in baked else ONE.factor

        def number(term: Term | None, slot: str) -> float:
            return term.number if term and slot not in baked and not term.bias else 1.0

        found = {
            "baseColorFactor": [*factor(surface.color, "color"), number(surface.alpha, "color")],
            "emissiveFactor": [*factor(surface.emission, "emission"), 1.0],
            "metallicFactor": number(surface.metallic, "finish"),
            "roughnessFactor": number(surface.roughness, "finish"),
        }
        if surface.normal and surface.normal.lookup:
            found["normalTexture.scale"] = surface.normal.strength
        return found

    def occlusion(self) -> Term | None:
        for node in self.material.node_tree.nodes if self.output else []:
            is_settings = (
                node.type == "GROUP" and node.node_tree and node.node_tree.name.lower().startswith(OCCLUSION_GROUPS)
            )
            if is_settings and "Occlusion" in node.inputs:
                return as_number(read(Wire(node.inputs["Occlusion"])))
        return None

    def report_losses(self, opened: Opened) -> None:
        def lose(message: str, remedy: str) -> None:
            opened.report.lose("blender-shader-node", self.name, message, remedy)

        if self.output and self.is_volume:
            lose("a volume is not drawn", "give the material a surface, or disable the object in renders")
        nodes = [wire.node for wire in self.upstream]
        unbakeable = [
            own
            for own in nodes
            if own.type in UNBAKEABLE_NODES or getattr(own, "attribute_type", "GEOMETRY") != "GEOMETRY"
        ]
        if names := sorted({node.name for node in unbakeable}):
            lose(f"these nodes cannot be baked, and give one value everywhere: {', '.join(names)}", "replace them")
        for wire in (wire for wire in self.upstream if wire.node.type == "BSDF_PRINCIPLED"):
            for layer, inputs in LOST_LAYERS.items():
                if (weight := wire.input(*inputs)) and read(weight) != ZERO:
                    opened.report.lose("material-loss", self.name, f"{layer} is dropped", "set its weight to 0")
        for image in (node.image for node in nodes if getattr(node, "image", None)):
            if image.source in {"MOVIE", "SEQUENCE"}:
                lose(f"{image.name!r} shows only its current frame", "a scene file's `video` plays a film")


def texture(image: int, mapping: Mapping, uv_set: int) -> dict[str, Any]:
    return {"image": image, "uv_set": uv_set, **asdict(mapping)}


def describe(shading: Shading, images: Images, uv_set: Callable[[str], int], bake: Baker | None) -> dict[str, Any]:
    surface, material = shading.surface, shading.material
    textures = {}

    def add(name: str, slot: str, terms: list[Term | None], is_color: bool) -> None:
        lookup: Lookup | None = next((term.lookup for term in terms if term and term.lookup), None)
        if bake and slot in shading.baked_slots:
            textures[name] = bake(slot)
        elif lookup:
            textures[name] = texture(images.combined(terms, is_color), lookup.mapping, uv_set(lookup.mapping.uv))

    properties = shading.numbers()
    properties["doubleSided"] = not (material and material.use_backface_culling)
    add("baseColorTexture", "color", [surface.color] * 3 + [surface.alpha], True)
    add("metallicRoughnessTexture", "finish", [None, surface.roughness, surface.metallic, None], False)
    if any(properties["emissiveFactor"][:3]) or (shading.output and material.node_tree.animation_data):
        add("emissiveTexture", "emission", [surface.emission] * 3 + [None], True)
    add("occlusionTexture", "", [shading.occlusion(), None, None, None], False)
    add("normalTexture", "normal", [], False)
    if surface.normal and (lookup := surface.normal.lookup):
        textures["normalTexture"] = texture(images.whole(lookup.image), lookup.mapping, uv_set(lookup.mapping.uv))
    if surface.cutoff is not None and surface.alpha != ONE:
        properties |= {"alphaMode": "MASK", "alphaCutoff": surface.cutoff}
    elif not (surface.alpha and surface.alpha.is_constant and math.isclose(surface.alpha.number, 1, abs_tol=1e-4)):
        properties["alphaMode"] = "BLEND"
    if surface.transmission != ZERO:
        share = surface.transmission.number if surface.transmission and surface.transmission.is_constant else 0.5
        properties |= {"KHR_materials_transmission": True, "KHR_materials_transmission.transmissionFactor": share}
    extras = described(material).get("extras", {}) if material else {}
    properties |= {f"extras.{name}": value for name, value in extras.items()}
    return {"name": shading.name, "is_unlit": shading.is_unlit, "properties": properties, "textures": textures}
