"""Any shader as the few quantities that a real-time material has."""

from dataclasses import dataclass, replace

from graphs import Wire
from terms import ONE, ZERO, Lookup, Term, clamped, constant, inverse, mix, plus, read, times

# The names that an input has had, or a value.
Given = tuple[str, ...] | float


@dataclass(frozen=True)
class Closure:
    """Where one kind of shader node has each quantity."""

    color: Given = ("Color",)
    metallic: Given = 0.0
    roughness: Given = 1.0
    transmission: Given = 0.0
    alpha: Given = 1.0
    emission: Given = 0.0
    strength: Given = 1.0
    reflects: bool = True


GLOSSY = Closure(metallic=1.0, roughness=("Roughness",))
GLASS = Closure(roughness=("Roughness",), transmission=1.0)
GLOWING = Closure(color=0.0, emission=("Color",), strength=("Strength",), reflects=False)
CLEAR = Closure(color=0.0, alpha=0.0, reflects=False)
CLOSURES = {
    "BSDF_PRINCIPLED": Closure(
        color=("Base Color",),
        metallic=("Metallic",),
        roughness=("Roughness",),
        transmission=("Transmission Weight", "Transmission"),
        alpha=("Alpha",),
        emission=("Emission Color", "Emission"),
        strength=("Emission Strength",),
    ),
    "EEVEE_SPECULAR": Closure(color=("Base Color",), roughness=("Roughness",), emission=("Emissive Color",)),
    "BSDF_METALLIC": replace(GLOSSY, color=("Base Color",)),
    **dict.fromkeys(["BSDF_GLOSSY", "BSDF_ANISOTROPIC"], GLOSSY),
    **dict.fromkeys(["BSDF_GLASS", "BSDF_REFRACTION"], GLASS),
    **dict.fromkeys(["EMISSION", "BACKGROUND"], GLOWING),
    **dict.fromkeys(["BSDF_TRANSPARENT", "HOLDOUT", "BSDF_RAY_PORTAL"], CLEAR),
}
MIXERS = {"MIX_SHADER", "ADD_SHADER"}


def closure_of(kind: str) -> Closure:
    """The others, such as Diffuse, Toon, Sheen and Subsurface Scattering, are matt."""
    return CLOSURES.get(kind, Closure())


@dataclass(frozen=True)
class NormalMap:
    lookup: Lookup | None = None
    strength: float = 1.0


@dataclass(frozen=True)
class Surface:
    """What is None has to be baked."""

    color: Term | None = ZERO
    metallic: Term | None = ZERO
    roughness: Term | None = ONE
    transmission: Term | None = ZERO
    alpha: Term | None = ONE
    emission: Term | None = ZERO
    normal: NormalMap | None = NormalMap()
    # The alpha below which there is a hole, if it has no values in between.
    cutoff: float | None = None
    reflects: bool = False


def read_normal(wire: Wire | None) -> NormalMap | None:
    source = wire.source() if wire else None
    if not (source and source.socket.is_output) or source.node.type in {"NEW_GEOMETRY", "BEVEL"}:
        return NormalMap()
    if source.node.type == "BUMP" and not source["Height"].source().socket.is_output:
        return read_normal(source["Normal"])
    if source.node.type != "NORMAL_MAP" or source.node.space != "TANGENT":
        return None
    color, strength = read(source["Color"]), read(source["Strength"])
    if color and color.is_constant:
        return NormalMap()
    is_plain = color and color == Term(ONE.factor, color.lookup) and color.lookup and color.lookup.channel == "rgb"
    return (
        NormalMap(color.lookup, strength.number) if color and is_plain and strength and strength.is_constant else None
    )


def read_alpha(wire: Wire) -> tuple[Term | None, float | None]:
    """The alpha, and the cutoff if nodes make it 0 or 1."""
    source = wire.source()
    operation = source.node.operation if source.socket.is_output and source.node.type == "MATH" else None
    if operation == "ROUND":
        return read(source[0]), 0.5
    if operation == "SUBTRACT" and read(source[0]) == ONE:
        source = source[1].source()
        is_below = source.socket.is_output and getattr(source.node, "operation", None) == "LESS_THAN"
        operation = "GREATER_THAN" if is_below else None
    if operation == "GREATER_THAN" and (limit := read(source[1])) and limit.is_constant and (alpha := read(source[0])):
        return alpha, limit.number
    return read(wire), None


def read_closure(source: Wire) -> Surface:
    closure = closure_of(source.node.type)

    def given(where: Given) -> Term | None:
        if isinstance(where, float):
            return constant(where)
        wire = source.input(*where)
        return read(wire) if wire else constant(0.5)

    alpha, cutoff = (given(closure.alpha), None) if isinstance(closure.alpha, float) else read_alpha(source["Alpha"])
    color, strength = given(closure.emission), given(closure.strength)
    return Surface(
        given(closure.color),
        clamped(given(closure.metallic)),
        clamped(given(closure.roughness)),
        given(closure.transmission),
        clamped(alpha),
        times(color, strength),
        read_normal(source.input("Normal")),
        cutoff,
        closure.reflects,
    )


def blend(a: Surface, b: Surface, share: Term | None) -> Surface:
    if share in (ZERO, ONE):
        return a if share == ZERO else b
    if a.alpha == ZERO:
        return replace(b, alpha=times(b.alpha, share))
    if b.alpha == ZERO:
        return replace(a, alpha=times(a.alpha, inverse(share)))
    finish = share if a.reflects and b.reflects else ZERO if a.reflects else ONE
    normals = {own.normal for own in (a, b) if own.reflects} or {NormalMap()}
    return Surface(
        mix(a.color, b.color, share),
        mix(a.metallic, b.metallic, finish),
        mix(a.roughness, b.roughness, finish),
        mix(a.transmission, b.transmission, share),
        mix(a.alpha, b.alpha, share),
        mix(a.emission, b.emission, share),
        normals.pop() if len(normals) == 1 else None,
        a.cutoff or b.cutoff,
        a.reflects or b.reflects,
    )


def read_surface(wire: Wire) -> Surface:
    source = wire.source()
    if not source.socket.is_output:
        return Surface()
    if source.socket.type != "SHADER":
        return Surface(emission=read(wire))
    if source.node.type == "MIX_SHADER":
        share, cutoff = read_alpha(source[0])
        a, b = read_surface(source[1]), read_surface(source[2])
        if cutoff is not None and a.alpha == ZERO:
            return replace(blend(a, b, share), cutoff=cutoff)
        return blend(a, b, clamped(read(source[0])))
    if source.node.type == "ADD_SHADER":
        a, b = read_surface(source[0]), read_surface(source[1])
        return replace(blend(a, b, constant(0.5)), color=plus(a.color, b.color), emission=plus(a.emission, b.emission))
    return read_closure(source)
