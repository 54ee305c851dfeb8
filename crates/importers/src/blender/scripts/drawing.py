"""Turns evaluated meshes into renderers. A mesh that the caller has already is only named."""

import functools
import math
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import atlas
import lightmaps
import materials
import numpy as np
from images import Images
from layouts import Layout, Subject, power_of_two
from materials import Shading
from opening import Opened
from shapes import Model, Part, Shape, as_glb, digest

# Changes with the way that meshes are written or anything is baked, since worlds and the cache go by the keys.
RECIPE = 1
# A hash of the UVs that these give would have their meshes uploaded at every sync.
NOISY_MODIFIERS = {"BEVEL", "SUBSURF"}

# The results of unwrapping and measuring, by what they depend on. Those of the last export are kept for the next.
_remembered: dict[Any, Any] = {}


class Store:
    """The bytes that go with a description, each under its key."""

    def __init__(self, known: set[str] | None) -> None:
        # None if no bytes are wanted at all.
        self.known = known
        self.added: dict[str, bytes] = {}

    def lacks(self, key: str) -> bool:
        return self.known is not None and key not in self.known and key not in self.added

    def keep(self, data: bytes) -> str:
        key = digest(np.frombuffer(data, np.uint8))
        if self.lacks(key):
            self.added[key] = data
        return key

    def write(self, path: Path) -> dict[str, tuple[int, int]]:
        places = {}
        with path.open("wb") as file:
            for key, data in self.added.items():
                places[key] = (file.tell(), file.tell() + len(data))
                file.write(data)
        return places


class Drawing:
    def __init__(self, opened: Opened, store: Store, unit: float, for_eevee: bool) -> None:
        self.opened, self.store, self.unit, self.for_eevee = opened, store, unit, for_eevee
        self.is_baking = store.known is None
        self.images = Images(opened, store.keep)
        self.materials: list[dict[str, Any]] = []
        self.shadings: dict[Any, Shading] = {}
        # Each material's places in `materials`.
        self.variants: dict[Any, dict[Any, int]] = {}
        self.bakes: dict[str, Callable[[Path], None]] = {}
        self._bake_names = Counter[str]()
        self.receivers: list[lightmaps.Receiver] = []
        # The meshes whose shape keys have yet to be evaluated, by key.
        self.unmorphed: dict[str, tuple[Any, Model]] = {}
        self._earlier = _remembered.copy()
        _remembered.clear()

    def remember(self, key: Any, work: Callable[[], Any]) -> Any:
        if key not in _remembered:
            _remembered[key] = self._earlier[key] if key in self._earlier else work()
        return _remembered[key]

    def image_size(self, image: Any, key: str) -> Any:
        """Blender decodes an image to tell its size."""
        return self.remember(key, lambda: image.size[:])

    def shading(self, material: Any) -> Shading:
        if material not in self.shadings:
            self.shadings[material] = Shading(material, self.for_eevee)
            self.shadings[material].report_losses(self.opened)
        return self.shadings[material]

    def draw(self, subject: Subject, node: dict[str, Any]) -> None:
        shape = subject.shape
        given = [slot.material and slot.material.original for slot in subject.evaluated.material_slots] or [None]
        slots = shape.slots.clip(0, len(given) - 1) if len(given) > 1 else None
        used = [0] if slots is None else np.unique(slots).tolist()
        triangles = functools.cache(shape.triangles)

        def faces_of(slot: int) -> Any:
            return np.ones(len(shape.slots), bool) if slots is None else slots == slot

        def corners_of(slot: int) -> Any:
            corners, faces = triangles()
            return corners[faces_of(slot)[faces]]

        colors, recipe, indices = {}, [], []
        for slot in used:
            shading = self.shading(given[slot])
            if shading.attribute is not None:
                colors[slot] = shape.colors(shading.attribute)
            layout = None
            if shading.baked_slots:
                layout = Layout(
                    self, subject, shading, (slot, len(given)), faces_of(slot), functools.partial(corners_of, slot)
                )
                recipe.append(layout.recipe)
            indices.append(self._material(shading, shape, layout))
        if subject.takes_light:
            is_double_sided = all(self.materials[index]["properties"]["doubleSided"] for index in indices)
            recipe.append(self._receive_light(subject, node, is_double_sided, lambda: triangles()[0]))
        skin = subject.skin
        rig = (skin.bones, skin.joints, skin.weights, skin.bind_poses) if skin else ()
        layout_of_data = (RECIPE, shape.key, len(given), self.unit, recipe, subject.morph_key, list(colors))
        content = digest(layout_of_data, *colors.values(), *rig)
        key = digest(content, subject.name)
        if shape.uvs and any(own.type in NOISY_MODIFIERS for own in subject.item.modifiers):
            node["content"] = content
        if self.store.lacks(key) and key not in self.unmorphed:
            parts = [Part(corners_of(slot), colors.get(slot)) for slot in used]
            uvs = [*shape.uvs.values(), *subject.added_uvs]
            model = Model(subject.name, shape.positions, shape.corners, shape.normals, uvs, parts, skin)
            if subject.morph_key:
                self.unmorphed[key] = (subject.item, model)
            else:
                self.store.added[key] = as_glb(model, self.unit)
        node["mesh"], node["materials"] = key, indices

    def _material(self, shading: Shading, shape: Shape, layout: Layout | None) -> int:
        variants = self.variants.setdefault(shading.material, {})
        uv_sets = (shape.uv_set(""), *map(shape.uv_set, shading.uv_names))
        identity = (uv_sets, layout and (layout.key, layout.uv_set))
        if identity not in variants:
            variants[identity] = len(self.materials)
            self.materials.append(
                materials.describe(shading, self.images, shape.uv_set, layout.bake if layout else None)
            )
        return variants[identity]

    def area(self, subject: Subject, part: Any, corners: Callable[[], Any]) -> float:
        """In square metres. Rounding keeps a move from changing it."""
        shape, scale = subject.shape, np.round(subject.matrix.to_scale(), 3)

        def measure() -> float:
            return float(atlas.areas(shape.positions[shape.corners[corners()]] * scale).sum())

        return float(self.remember(("area", shape.key, part, *scale), measure) * self.unit**2)

    def _receive_light(
        self, subject: Subject, node: dict[str, Any], is_double_sided: bool, corners: Callable[[], Any]
    ) -> Any:
        shape, everything = subject.shape, np.ones(len(subject.shape.slots), bool)
        wanted = power_of_two(
            math.sqrt(self.area(subject, None, corners)) * lightmaps.TEXELS_PER_METRE, *lightmaps.SIDES
        )
        uvs, side = self.remember(("light", shape.key, wanted), lambda: atlas.unwrap(shape, everything, wanted))
        own = corners() if self.is_baking else None
        triangles = None if own is None else (shape.positions[shape.corners[own]], shape.normals[own], uvs[own])
        uv_set = len(shape.uvs) + len(subject.added_uvs)
        subject.added_uvs.append(uvs)
        self.receivers.append(
            lightmaps.Receiver(node, min(side, lightmaps.PAGE_SIDE), uv_set, subject.matrix, triangles, is_double_sided)
        )
        return "light", wanted

    def add_bake(self, name: str, key: Any, size: tuple[int, int], is_hdr: bool, run: Callable[[Path], None]) -> int:
        whole = digest(RECIPE, key, size)
        # The same save of a file gives the same names in the same order.
        place = f"{self.opened.save} {size} {ascii(name)} {self._bake_names[name]}"
        if whole not in self.bakes:
            self._bake_names[name] += 1
            self.bakes[whole] = self.bakes[place] = run
        baked = {"key": whole, "place": place, "size": size, "is_hdr": is_hdr}
        return self.images.add(whole, lambda: {"name": name, "source": {"baked": baked}})
