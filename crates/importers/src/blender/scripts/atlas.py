"""UVs on which every face has a place of its own, to bake to. The same mesh always gets the same."""

from typing import Any

import numpy as np
from mathutils.bvhtree import BVHTree
from shapes import Shape

# Texels around each chart, and the least that one is wide.
MARGIN = 1.5
NARROWEST = 2.0
LARGEST_SIDE = 4096
OVERLAP_PROBES = 200
LEAST_COVERAGE = 0.1


def areas(points: Any) -> Any:
    """Of triangles in two or three dimensions."""
    first, second = points[:, 1] - points[:, 0], points[:, 2] - points[:, 0]
    if points.shape[2] == 2:
        return np.abs(first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]) / 2
    return np.nan_to_num(np.linalg.norm(np.cross(first, second), axis=1), posinf=0) / 2


def can_hold_bake(triangles: Any) -> bool:
    """Whether triangles in UV space stay within the image, use a fair part of it, and keep off each other."""
    sizes = areas(triangles)
    is_inside = triangles.min() >= -1e-4 and triangles.max() <= 1 + 1e-4
    if not (is_inside and LEAST_COVERAGE <= sizes.sum() <= 1.001 and (sizes == 0).mean() < 0.02):
        return False
    points = np.pad(triangles, ((0, 0), (0, 0), (0, 1)))
    tree = BVHTree.FromPolygons(points.reshape(-1, 3).tolist(), np.arange(sizes.size * 3).reshape(-1, 3).tolist())
    probed = np.searchsorted(np.cumsum(sizes), (np.arange(OVERLAP_PROBES) + 0.5) / OVERLAP_PROBES * sizes.sum())
    middles = points[np.unique(probed.clip(max=len(sizes) - 1))].mean(axis=1)
    return all(len(tree.find_nearest_range(middle, 1e-7)) <= 1 for middle in middles.tolist())


def components(count: int, first: Any, second: Any) -> Any:
    """For each of `count` things, the lowest that these pairs connect it with."""
    roots = np.arange(count)
    while (roots[first] != roots[second]).any():
        np.minimum.at(roots, np.maximum(roots[first], roots[second]), np.minimum(roots[first], roots[second]))
        while (roots[roots] != roots).any():
            roots = roots[roots]
    return roots


def shelve(sizes: Any, side: int) -> Any:
    """Where boxes go in rows, the tallest first. None if they do not fit."""
    order = np.argsort(-sizes[:, 1], kind="stable")
    ends, places = np.cumsum(sizes[order, 0]), np.empty_like(sizes)
    start, bottom = 0, 0.0
    while start < len(order):
        left = ends[start] - sizes[order[start], 0]
        stop = int(np.searchsorted(ends, left + side, side="right"))
        row, height = order[start:stop], sizes[order[start], 1]
        if stop == start or bottom + height > side:
            return None
        places[row, 0], places[row, 1] = ends[start:stop] - sizes[row, 0] - left, bottom
        start, bottom = stop, bottom + height
    return places


def unwrap(shape: Shape, is_wanted: Any, side: int) -> tuple[Any, int]:
    """UVs for the corners of the wanted faces, and the image's side, which grows if there are many charts.

    A chart is a connected set of faces that look along one axis, and is projected along that.
    """
    faces = shape.faces_of_corners()
    following = np.arange(1, len(faces) + 1)
    following[np.append(shape.starts[1:], len(faces)) - 1] = shape.starts
    points = np.nan_to_num(shape.positions[shape.corners].astype(float), posinf=0, neginf=0)
    normals = np.add.reduceat(np.cross(points, points[following]), shape.starts)
    axes = np.abs(normals * [1, 1.001, 1.002]).argmax(axis=1)
    facing = axes * 2 + (normals[np.arange(len(axes)), axes] < 0)

    corners = np.flatnonzero(is_wanted[faces])
    own_faces, ends = faces[corners], np.sort([shape.corners[corners], shape.corners[following[corners]]], axis=0)
    edges = (ends[0].astype(np.int64) * len(shape.positions) + ends[1]) * 6 + facing[own_faces]
    order = np.argsort(edges, kind="stable")
    is_shared = np.diff(edges[order]) == 0
    roots = components(len(axes), own_faces[order[:-1][is_shared]], own_faces[order[1:][is_shared]])
    charts = np.unique(roots[own_faces], return_inverse=True)[1]

    flat = np.stack([points[corners, (axes[own_faces] + step) % 3] for step in (1, 2)], axis=1)
    flat[facing[own_faces] % 2 == 1, 0] *= -1
    low, high = np.full((charts.max() + 1, 2), np.inf), np.full((charts.max() + 1, 2), -np.inf)
    np.minimum.at(low, charts, flat)
    np.maximum.at(high, charts, flat)
    extents = np.maximum(high - low, 1e-9)
    within = (flat - low[charts]) / extents[charts]
    is_tall = extents[:, 1] > extents[:, 0]
    turned = is_tall[charts]
    within[turned] = np.stack([within[turned, 1], 1 - within[turned, 0]], axis=1)
    extents[is_tall] = extents[is_tall, ::-1]

    while side < LARGEST_SIDE and len(extents) * (NARROWEST + 2 * MARGIN) ** 2 > side * side / 2:
        side *= 2
    room, density = side, min(side / np.sqrt(extents.prod(axis=1).sum()), side / extents.max())
    while (places := shelve((sizes := np.maximum(np.floor(extents * density), NARROWEST)) + 2 * MARGIN, room)) is None:
        density *= 0.94
        room *= 2 if sizes.max() == NARROWEST else 1
    uvs = np.zeros((len(faces), 2), np.float32)
    uvs[corners] = (places[charts] + MARGIN + within * sizes[charts]) / room
    return uvs, side
