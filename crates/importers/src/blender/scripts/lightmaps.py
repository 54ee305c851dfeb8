"""Lays meshes out on pages, and has Cycles bake the light that falls on each page's meshes at once."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from baking import UV_NAME, new_image, pixels_of, plain_material, run_bake, save, scratch, use_cycles
from mathutils.bvhtree import BVHTree
from opening import Opened

TEXELS_PER_METRE = 24
SIDES = (16, 512)
PAGE_SIDE = 1024
MOST_PAGES = 16
SAMPLES = (16, 64)
# Keeps the surface that is baked off the one that it stands for.
LIFT_METRES = 0.001
SMOOTHING_PASSES = 2
# How far light is carried into the black inside other meshes, and into the gaps between charts.
RIM_TEXELS = 2
GAP_TEXELS = 12
RAYS = 20_000
RAY_KINDS = ("diffuse", "glossy", "transmission", "volume_scatter", "shadow")


@dataclass
class Receiver:
    node: dict[str, Any]
    side: int
    uv_set: int
    matrix: Any
    # Positions, normals and UVs at the corners of its triangles. Only a worker that bakes has them.
    corners: Any
    is_double_sided: bool
    offset: tuple[int, int] = (0, 0)
    is_seen_from_behind: bool = False

    def placed_positions(self) -> Any:
        matrix = np.array(self.matrix)
        return self.corners[0] @ matrix[:3, :3].T + matrix[:3, 3]


@dataclass
class Page:
    receivers: list[Receiver] = field(default_factory=list)
    texels: int = 0

    @property
    def side(self) -> int:
        return max(own.side + max(own.offset) for own in self.receivers)


def lay_out(receivers: list[Receiver]) -> list[Page]:
    """Squares whose sides are powers of two leave no gap along a Z curve, if the largest come first."""
    pages: list[Page] = []
    for receiver in sorted(receivers, key=lambda own: -own.side):
        if not pages or pages[-1].texels >= PAGE_SIDE**2:
            pages.append(Page())
        bits = f"{pages[-1].texels:020b}"
        receiver.offset = (int(bits[1::2], 2), int(bits[::2], 2))
        pages[-1].receivers.append(receiver)
        pages[-1].texels += receiver.side**2
    return pages


def choose_sides(receivers: list[Receiver], viewpoints: list[Any]) -> None:
    """Both sides of a face share its light. A room made from a cube is seen from the side that its normals leave."""
    counts = [len(own.corners[0]) for own in receivers]
    points = np.concatenate([own.placed_positions() for own in receivers]).reshape(-1, 3)
    tree = BVHTree.FromPolygons(points.tolist(), np.arange(len(points)).reshape(-1, 3).tolist())
    owners, votes = np.repeat(np.arange(len(receivers)), counts), np.zeros(len(receivers))
    for viewpoint in viewpoints:
        for direction in np.random.RandomState(0).normal(size=(max(RAYS // len(viewpoints), 64), 3)).tolist():
            _, normal, triangle, _ = tree.ray_cast(viewpoint, direction)
            if triangle is not None:
                votes[owners[triangle]] += np.sign(normal.dot(direction))
    for own, vote in zip(receivers, votes, strict=True):
        own.is_seen_from_behind = own.is_double_sided and bool((-vote if own.matrix.is_negative else vote) > 0)


def joined(page: Page, lift: float) -> Any:
    """The page's triangles as one mesh in the scene's space."""
    triangles = []
    for receiver in page.receivers:
        _, normals, uvs = receiver.corners
        normals = normals @ np.linalg.pinv(np.array(receiver.matrix)[:3, :3])
        normals *= -1 if receiver.is_seen_from_behind else 1
        normals /= np.maximum(np.linalg.norm(normals, axis=2, keepdims=True), 1e-12)
        positions = receiver.placed_positions() + normals * lift
        own = np.concatenate([positions, normals, (uvs * receiver.side + receiver.offset) / page.side], axis=2)
        triangles.append(own[:, ::-1] if receiver.matrix.is_negative != receiver.is_seen_from_behind else own)
    corners = np.concatenate(triangles).reshape(-1, 8).astype(np.float32)
    mesh = bpy.data.meshes.new("resobridge")
    mesh.from_pydata(corners[:, :3].tolist(), [], np.arange(len(corners)).reshape(-1, 3).tolist())
    mesh.polygons.foreach_set("use_smooth", [True] * len(mesh.polygons))
    if hasattr(mesh, "use_auto_smooth"):
        mesh.use_auto_smooth = True
    mesh.normals_split_custom_set(corners[:, 3:6].tolist())
    mesh.uv_layers.new(name=UV_NAME).data.foreach_set("uv", corners[:, 6:].ravel())
    return mesh


def smoothed(pixels: Any) -> Any:
    """Evens the noise out within each chart, and then carries the charts' edges outwards."""

    def around(values: Any) -> Any:
        padded = np.pad(values, ((1, 1), (1, 1), (0, 0)))
        rows = padded[:-2] + 2 * padded[1:-1] + padded[2:]
        sums = rows[:, :-2] + 2 * rows[:, 1:-1] + rows[:, 2:]
        return sums / np.maximum(sums[..., 3:], 1e-9)

    # Texels inside other meshes are black, and would show around those as a dark rim.
    is_covered = (pixels[..., 3:] > 0) & (pixels[..., :3].max(axis=2, keepdims=True) > 0)
    is_on_a_face = pixels[..., 3:] > 0
    pixels = np.where(is_covered, pixels, 0)
    for _ in range(SMOOTHING_PASSES):
        pixels = np.where(is_covered, around(pixels), 0)
    for step in range(GAP_TEXELS):
        if step == RIM_TEXELS:
            pixels[..., 3:][is_on_a_face] = 1
        pixels = np.where(pixels[..., 3:] == 0, around(pixels), pixels)
    pixels[..., 3] = 1
    return pixels


def bake_page(opened: Opened, page: Page, unit: float, gain: float, path: Path) -> None:
    scene = opened.scene
    use_cycles(scene, min(max(scene.cycles.samples, SAMPLES[0]), SAMPLES[1]))
    scene.cycles.caustics_reflective = scene.cycles.caustics_refractive = False
    with scratch():
        image, mesh = new_image((page.side, page.side)), joined(page, LIFT_METRES / unit)
        mesh.materials.append(plain_material(image))
        stand_in = bpy.data.objects.new("resobridge", mesh)
        for kind in RAY_KINDS:
            setattr(stand_in, f"visible_{kind}", False)
        run_bake(scene, opened.layer, stand_in, type="DIFFUSE", pass_filter={"DIRECT", "INDIRECT"}, margin=0)
        save(smoothed(pixels_of(image)) * (gain, gain, gain, 1), path, is_hdr=True)
