"""Animation, found by stepping through frames and looking at what changes."""

import array
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import bpy
from curves import actions_of, curves_of
from mathutils import Matrix
from rendering import Render

TIMELINE = "Timeline"
# A longer clip is sampled more sparsely.
MOST_SAMPLES = 5000
UNCHANGED = 1e-6


@dataclass(eq=False)
class Probe:
    """One value that may change."""

    # What the tracks that it becomes are for.
    targets: list[dict[str, Any]]
    read: Callable[[], Sequence[float]]
    # The data-blocks whose actions can change it.
    causes: set[Any]
    rest: Sequence[float] = ()


@dataclass
class Take:
    name: str
    frames: list[float]
    probes: list[Probe]
    # The data-blocks that play the action, each with its slot.
    players: dict[Any, Any] = field(default_factory=dict)
    action: Any = None
    samples: dict[Probe, list[Sequence[float]]] = field(default_factory=dict)


def constraints_of(item: Any) -> list[Any]:
    return [*item.constraints, *(own for bone in (item.pose.bones if item.pose else []) for own in bone.constraints)]


def causes_of(*blocks: Any) -> set[Any]:
    """These data-blocks, and all that they follow by parents, constraints and drivers."""
    found, pending = set(), list(blocks)
    while pending:
        block = pending.pop()
        if not block or block in found:
            continue
        found.add(block)
        drivers = block.animation_data.drivers if getattr(block, "animation_data", None) else []
        pending += [target.id for curve in drivers for own in curve.driver.variables for target in own.targets]
        if isinstance(block, bpy.types.Object):
            ties = [tie for own in constraints_of(block) for tie in (own, *getattr(own, "targets", []))]
            pending += [getattr(tie, name, None) for tie in ties for name in ("target", "pole_target")]
            pending += [block.parent, block.data if block.type in {"CURVE", "ARMATURE"} else None]
    return found


def is_animated(block: Any) -> bool:
    data = getattr(block, "animation_data", None)
    return bool(data and (data.action or data.drivers or data.nla_tracks) or getattr(block, "rigid_body", None))


def frames_between(first: float, last: float) -> list[float]:
    step = max(1, math.ceil((last - first) / MOST_SAMPLES))
    return [*(first + index * step for index in range(math.ceil((last - first) / step))), last]


def bones_in(action: Any) -> set[str]:
    paths = (curve.data_path for curve in curves_of(action))
    return {
        bpy.utils.unescape_identifier(path[12:].partition('"]')[0]) for path in paths if path.startswith('pose.bones["')
    }


def named_takes(probes: list[Probe], rigs: list[Any]) -> list[Take]:
    """An action that nothing plays belongs to the armature that has the most of its bones."""
    players: dict[Any, dict[Any, Any]] = {}
    affected: dict[Any, list[Probe]] = {}
    for probe in probes:
        for block in probe.causes:
            affected.setdefault(block, []).append(probe)
    for block in affected:
        for action, slot in actions_of(block):
            players.setdefault(action, {}).setdefault(block, slot)
    for action in spare_actions() if rigs else []:
        bones = bones_in(action)
        rig = max(rigs, key=lambda rig: len(bones.intersection(rig.pose.bones.keys())))
        if action not in players and bones.intersection(rig.pose.bones.keys()):
            players[action] = {rig: next(iter(getattr(action, "slots", [])), None)}
    takes = []
    for action, own in sorted(players.items(), key=lambda pair: pair[0].name):
        reached = {probe for block in own for probe in affected.get(block, [])}
        takes.append(
            Take(
                action.name,
                frames_between(*action.frame_range),
                [probe for probe in probes if probe in reached],
                own,
                action,
            )
        )
    return takes


def spare_actions() -> list[Any]:
    return [action for action in bpy.data.actions if action.users <= action.use_fake_user and bones_in(action)]


def sample(render: Render, takes: list[Take]) -> None:
    by_frame: dict[float, list[Take]] = {}
    for take in takes:
        take.samples = {probe: [] for probe in take.probes}
        for frame in take.frames:
            by_frame.setdefault(frame, []).append(take)
    for frame in sorted(by_frame):
        render.go_to(frame)
        for take in by_frame[frame]:
            for probe, values in take.samples.items():
                values.append(probe.read())


def sample_alone(render: Render, takes: list[Take]) -> None:
    """Plays each action with nothing else. Those that cannot affect each other share a run through the frames."""
    players = {block for take in takes for block in take.players}
    for take in takes:
        for rig in (block for block in take.players if getattr(block, "pose", None)):
            for name in bones_in(take.action).intersection(rig.pose.bones.keys()):
                rig.pose.bones[name].matrix_basis = Matrix.Identity(4)
    rounds: list[tuple[list[Take], set[Probe]]] = []
    for take in takes:
        free = next((own for own in rounds if own[1].isdisjoint(take.probes)), None)
        if not free:
            rounds.append(free := ([], set()))
        free[0].append(take)
        free[1].update(take.probes)
    for together, _ in rounds:
        playing = {block: (take.action, slot) for take in together for block, slot in take.players.items()}
        for block in players:
            data = block.animation_data or block.animation_data_create()
            action, slot = playing.get(block, (None, None))
            data.use_tweak_mode = data.use_nla = False
            data.action, data.action_influence, data.action_blend_type = action, 1, "REPLACE"
            if slot:
                data.action_slot = slot
            block.update_tag()
        sample(render, together)


def describe(take: Take, fps: float, keep: Callable[[bytes], str]) -> dict[str, Any]:
    tracks = []
    for probe, values in take.samples.items():
        if any(abs(own - rest) > UNCHANGED for value in values for own, rest in zip(value, probe.rest, strict=True)):
            key = keep(array.array("f", [own for value in values for own in value]).tobytes())
            tracks += [{"target": target, "values": key} for target in probe.targets]
    times = [(frame - take.frames[0]) / fps for frame in take.frames]
    # The timeline shows its last frame too before it starts again.
    return {
        "name": take.name,
        "times": times,
        "duration": times[-1] + (0 if take.action else 1 / fps),
        "tracks": tracks,
    }


def record(render: Render, scene: Any, probes: list[Probe], rigs: list[Any], keep: Callable[[bytes], str]) -> list[Any]:
    """The timeline, and then each action by itself. The file's animation is in disorder afterwards."""
    for probe in probes:
        probe.rest = probe.read()
    timeline = Take(TIMELINE, frames_between(scene.frame_start, scene.frame_end), probes)
    sample(render, [timeline])
    named = named_takes(probes, rigs)
    sample_alone(render, named)
    clips = [describe(take, scene.render.fps / scene.render.fps_base, keep) for take in [timeline, *named]]
    return [clips[0], *(clip for clip in clips[1:] if clip["tracks"])] if any(clip["tracks"] for clip in clips) else []
