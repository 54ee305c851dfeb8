"""A data-block's keys and drivers, with actions as they are before and from Blender 4.4."""

from collections.abc import Iterator
from typing import Any


def curves_of(action: Any) -> list[Any]:
    strips = [strip for layer in getattr(action, "layers", []) for strip in layer.strips]
    return [curve for strip in strips for bag in strip.channelbags for curve in bag.fcurves] or list(
        getattr(action, "fcurves", [])
    )


def actions_of(block: Any) -> Iterator[tuple[Any, Any]]:
    """Its active action and those of its NLA strips, each with its slot."""
    data = getattr(block, "animation_data", None)
    holders = [data, *(strip for track in data.nla_tracks for strip in track.strips)] if data else []
    return ((own.action, getattr(own, "action_slot", None)) for own in holders if own.action)


def all_curves(block: Any) -> list[Any]:
    data = getattr(block, "animation_data", None)
    return [*data.drivers, *(curve for action, _ in actions_of(block) for curve in curves_of(action))] if data else []


def animated_paths(block: Any) -> set[str]:
    return {curve.data_path for curve in all_curves(block) if not curve.mute}
