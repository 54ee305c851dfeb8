"""Lamps, cameras and the World."""

import math
from typing import Any

import bpy
from graphs import Wire, graph_digest, output_of
from surfaces import read_surface

# An area lamp's light falls off to its sides. A cone this wide, with this share of its peak, gives about as much.
AREA_CONE = math.radians(165)
AREA_SHARE = 0.7


def glow(owner: Any) -> tuple[float, ...] | None:
    """What a lamp's or a World's nodes give, if that is one colour."""
    emission = read_surface(Wire(output_of(owner).inputs["Surface"])).emission
    return emission.factor if emission and emission.is_constant else None


def lamp(light: Any, matrix: Any, unit: float, gain: float, for_eevee: bool) -> dict[str, Any]:
    """The strength is in watts per square metre for a sun, and else in watts per steradian."""
    color = list(light.color)
    tints = [glow(light)] if output_of(light) and not for_eevee else []
    tints += [light.temperature_color] if getattr(light, "use_temperature", False) else []
    for tint in filter(None, tints):
        color = [own * factor for own, factor in zip(color, tint, strict=True)]
    peak = max(*color, 1)
    strength, cone = light.energy * peak * gain * 2 ** getattr(light, "exposure", 0), None
    if not getattr(light, "normalize", True) and light.type != "SUN":
        strength *= light.area(matrix_world=matrix)
    if light.type == "AREA":
        cone = min(light.spread, AREA_CONE)
        spread_out = math.pi if bpy.app.version >= (4, 0) else 4
        strength *= AREA_SHARE / spread_out * unit**2 * (math.sin(AREA_CONE / 2) / math.sin(max(cone, 0.02) / 2)) ** 2
    elif light.type != "SUN":
        cone = light.spot_size if light.type == "SPOT" else None
        strength *= unit**2 / (4 * math.pi)
    has_range = for_eevee and light.type != "SUN" and light.use_custom_distance
    casts = light.use_shadow if for_eevee else getattr(getattr(light, "cycles", None), "cast_shadow", light.use_shadow)
    return {
        "is_sun": light.type == "SUN",
        "cone": cone,
        "color": [own / peak for own in color],
        "strength": max(strength, 0),
        "range": light.cutoff_distance * unit if has_range else None,
        "shadows": bool(casts),
    }


def camera(lens: Any, aspect: float, unit: float) -> dict[str, Any]:
    fits_width = lens.sensor_fit == "HORIZONTAL" or (lens.sensor_fit == "AUTO" and aspect >= 1)
    share = 1 / aspect if fits_width else 1
    sensor = lens.sensor_height if lens.sensor_fit == "VERTICAL" else lens.sensor_width
    return {
        "field_of_view": 2 * math.atan(sensor * share / 2 / lens.lens),
        "half_height": lens.ortho_scale * share / 2 * unit if lens.type == "ORTHO" else None,
        "near": lens.clip_start * unit,
        "far": lens.clip_end * unit,
    }


def sky_color(world: Any) -> tuple[float, ...] | None:
    """None if it has to be baked."""
    output = output_of(world)
    if not output:
        return tuple(world.color)
    return glow(world)


def lamp_key(light: Any) -> Any:
    """What baked light depends on beside that which `lamp` gives."""
    names = ("energy", "shadow_soft_size", "angle", "spot_blend", "shape", "size", "size_y")
    output = output_of(light)
    return [getattr(light, name, None) for name in names], output and graph_digest([Wire(output.inputs["Surface"])])
