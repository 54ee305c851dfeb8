"""What a socket carries, where that can be said without baking: a factor times an image and a colour attribute."""

import os
from dataclasses import dataclass, replace
from typing import Any

from graphs import Wire
from mathutils import Euler, Matrix, Vector

Rgb = tuple[float, ...]
LUMINANCE = (0.2126, 0.7152, 0.0722)
DECODED_FORMATS = {".png", ".jpg", ".jpeg", ".webp", ".tga", ".bmp", ".tif", ".tiff", ".psd", ".hdr", ".exr", ".dds"}
PACKED_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff")
# What depends on the view is taken as it is for someone who looks at the front of a surface.
SEEN_FROM_THE_FRONT = {
    ("FRESNEL", "Fac"): 0.05,
    ("LAYER_WEIGHT", "Fresnel"): 0.1,
    ("LAYER_WEIGHT", "Facing"): 0.3,
    ("NEW_GEOMETRY", "Backfacing"): 0.0,
    ("LIGHT_PATH", "Is Camera Ray"): 1.0,
}
# A longer chain is baked.
MOST_STEPS = 8


@dataclass(frozen=True)
class Mapping:
    # Empty for the one that renders.
    uv: str = ""
    # The columns of a 2 x 3 matrix.
    transform: tuple[float, ...] = (1, 0, 0, 1, 0, 0)
    extension: str = "REPEAT"
    is_nearest: bool = False


@dataclass(frozen=True)
class Lookup:
    image: Any
    mapping: Mapping
    # One of "rgb", "grey", "red", "green", "blue" and "alpha".
    channel: str


@dataclass(frozen=True)
class Term:
    """factor x lookup x attribute + bias. A number is a grey."""

    factor: Rgb
    lookup: Lookup | None = None
    attribute: str | None = None
    bias: float = 0.0

    @property
    def is_constant(self) -> bool:
        return self.lookup is None and self.attribute is None

    @property
    def number(self) -> float:
        is_grey = min(self.factor) == max(self.factor)
        return self.factor[0] if is_grey else sum(a * b for a, b in zip(self.factor, LUMINANCE, strict=True))


def constant(value: Any) -> Term:
    return Term(tuple(value[:3]) if hasattr(value, "__len__") else (float(value),) * 3)


ZERO, ONE = constant(0), constant(1)


def times(a: Term | None, b: Term | None) -> Term | None:
    if ZERO in (a, b) and not (a and b):
        return ZERO
    if not (a and b) or (a.lookup and b.lookup) or None not in (a.attribute, b.attribute):
        return None
    a, b = (b, a) if a.is_constant else (a, b)
    if (a.bias or b.bias) and not (b.is_constant and min(b.factor) == max(b.factor)):
        return None
    factor = tuple(x * y for x, y in zip(a.factor, b.factor, strict=True))
    return Term(factor, a.lookup or b.lookup, b.attribute if a.attribute is None else a.attribute, a.bias * b.number)


def plus(a: Term | None, b: Term | None) -> Term | None:
    if not (a and b):
        return None
    a, b = (b, a) if a.is_constant else (a, b)
    if (a.lookup, a.attribute) == (b.lookup, b.attribute):
        return replace(a, factor=tuple(x + y for x, y in zip(a.factor, b.factor, strict=True)), bias=a.bias + b.bias)
    return replace(a, bias=a.bias + b.number) if b.is_constant and min(b.factor) == max(b.factor) else None


def inverse(term: Term | None) -> Term | None:
    return plus(ONE, times(term, constant(-1)))


def mix(a: Term | None, b: Term | None, share: Term | None) -> Term | None:
    if a == b or share == ZERO:
        return a
    if share == ONE:
        return b
    return plus(times(a, inverse(share)), times(b, share))


def clamped(term: Term | None) -> Term | None:
    return Term(tuple(min(max(own, 0), 1) for own in term.factor)) if term and term.is_constant else term


def as_number(term: Term | None) -> Term | None:
    if not term or term.attribute is not None:
        return None
    if term.lookup and term.lookup.channel == "rgb":
        term = replace(term, lookup=replace(term.lookup, channel="grey"))
    return replace(term, factor=(term.number,) * 3)


def coordinates(wire: Wire) -> tuple[str, Any] | None:
    """The UV map that a vector comes from, and the matrix that it went through."""
    source = wire.source()
    if not source.socket.is_output:
        return "", Matrix.Identity(4)
    node = source.node
    if node.type == "UVMAP" or (node.type, source.socket.name) == ("TEX_COORD", "UV"):
        return getattr(node, "uv_map", ""), Matrix.Identity(4)
    if node.type != "MAPPING" or node.vector_type == "NORMAL" or not source["Vector"].source().socket.is_output:
        return None
    terms = [read(own) if (own := source.input(name)) else ZERO for name in ("Location", "Rotation", "Scale")]
    values, inner = [term.factor for term in terms if term and term.is_constant], coordinates(source["Vector"])
    if len(values) < len(terms) or not inner:
        return None
    matrix = Matrix.LocRotScale(Vector(values[0]), Euler(values[1]), Vector(values[2]))
    return inner[0], (matrix.inverted_safe() if node.vector_type == "TEXTURE" else matrix) @ inner[1]


def mapping_of(texture: Wire) -> Mapping | None:
    """None unless an image node lays its image flat on UVs."""
    node, found = texture.node, coordinates(texture["Vector"])
    if not found or node.projection != "FLAT":
        return None
    uv, matrix = found
    transform = tuple(matrix[row][column] for column in (0, 1, 3) for row in (0, 1))
    return Mapping(uv, transform, node.extension, node.interpolation == "Closest")


def is_decoded_here(image: Any) -> bool:
    has_known_name = os.path.splitext(image.filepath)[1].lower() in DECODED_FORMATS
    is_known = (
        has_known_name
        or not image.filepath
        or (image.packed_file and image.packed_file.data.startswith(PACKED_SIGNATURES))
    )
    return bool(image.source == "FILE" and is_known)


def read_image(source: Wire) -> Term | None:
    image, is_alpha = source.node.image, source.socket.name == "Alpha"
    if not image or (is_alpha and image.alpha_mode == "NONE"):
        return ONE
    mapping = mapping_of(source)
    if not (mapping and is_decoded_here(image)):
        return None
    return Term(ONE.factor, Lookup(image.original, mapping, "alpha" if is_alpha else "rgb"))


def read_channel(source: Wire, whole: Term | None) -> Term | None:
    index = list(source.node.outputs).index(source.socket)
    if not whole or whole.attribute is not None or getattr(source.node, "mode", "RGB") != "RGB":
        return None
    lookup = whole.lookup
    if lookup and lookup.channel == "rgb":
        lookup = replace(lookup, channel=("red", "green", "blue")[index])
    return replace(whole, factor=(whole.factor[index],) * 3, lookup=lookup)


def read_output(source: Wire, steps: int) -> Term | None:
    node, name = source.node, source.socket.identifier

    def given(index: int) -> Term | None:
        return read(source[index], steps - 1)

    if node.type in {"RGB", "VALUE"}:
        return constant(source.socket.default_value)
    if (node.type, name) in SEEN_FROM_THE_FRONT or node.type == "LIGHT_PATH":
        return constant(SEEN_FROM_THE_FRONT.get((node.type, name), 0))
    if node.type == "TEX_IMAGE":
        return read_image(source)
    if (node.type, name) == ("VERTEX_COLOR", "Color"):
        return Term(ONE.factor, attribute=node.layer_name)
    if (node.type, name) == ("ATTRIBUTE", "Color") and node.attribute_type == "GEOMETRY" and node.attribute_name:
        return Term(ONE.factor, attribute=node.attribute_name)
    if node.type in {"SEPRGB", "SEPARATE_COLOR"}:
        return read_channel(source, given(0))
    if node.type == "RGBTOBW":
        return as_number(given(0))
    if node.type == "INVERT":
        color = given(1)
        return mix(color, inverse(color), given(0))
    found = None
    if node.type in {"MIX", "MIX_RGB"}:
        share, a, b = clamped(given(0)), given(1), given(2)
        blend = node.blend_type if getattr(node, "data_type", "RGBA") == "RGBA" else "MIX"
        found = mix(a, {"MIX": b, "MULTIPLY": times(a, b), "ADD": plus(a, b)}.get(blend), share)
    elif node.type == "MATH" and node.operation in {"MULTIPLY", "ADD", "SUBTRACT"}:
        a, b = given(0), times(given(1), constant(-1 if node.operation == "SUBTRACT" else 1))
        found = times(a, b) if node.operation == "MULTIPLY" else plus(a, b)
    return clamped(found) if getattr(node, "use_clamp", False) or getattr(node, "clamp_result", False) else found


def read(wire: Wire, steps: int = MOST_STEPS) -> Term | None:
    """None if it has to be baked."""
    source = wire.source()
    if not source.socket.is_output:
        found: Term | None = constant(getattr(source.socket, "default_value", 0))
    else:
        found = read_output(source, steps) if steps else None
    return as_number(found) if wire.socket.type == "VALUE" else found
