"""Where a material is baked to."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import atlas
import bpy
import materials
import numpy as np
from baking import UV_NAME, Canvas, bake_material
from materials import Shading
from shapes import Shape, Skin, digest
from terms import ONE, Mapping

if TYPE_CHECKING:
    from drawing import Drawing

TEXELS_PER_METRE = 384
BAKE_SIDES = (64, 1024)
LARGEST_BAKE = 4096


def power_of_two(wanted: float, least: int, most: int) -> int:
    return int(2 ** round(math.log2(min(max(wanted, least), most))))


@dataclass
class Subject:
    """One use of a mesh."""

    name: str
    # The original object, and the evaluated one or its instance.
    item: Any
    evaluated: Any
    matrix: Any
    shape: Shape
    skin: Skin | None = None
    # Set if it has shape keys: what they depend on.
    morph_key: str | None = None
    takes_light: bool = False
    # UV maps that are added to its own.
    added_uvs: list[Any] = field(default_factory=list)


class Layout:
    """Where one material of one mesh is baked to.

    Nodes that only work on images of one mapping are baked to an image that repeats as those do. Others are baked to
    the mesh's own UVs if those suit, and else to new ones.
    """

    def __init__(
        self,
        drawing: "Drawing",
        subject: Subject,
        shading: Shading,
        part: tuple[int, int],
        faces: Any,
        corners: Callable[[], Any],
    ) -> None:
        self.drawing, self.shading, self.subject, self.slot = drawing, shading, subject, part[0]
        needs, shape, item = shading.needs, subject.shape, subject.item
        self.mapping = needs.flat or Mapping(extension="EXTEND")
        self.uv_set = shape.uv_set(self.mapping.uv)
        self.missing = next(filter(drawing.images.is_missing, needs.images), None)
        self.recipe: Any = None
        self.canvas = Canvas(item, subject.matrix)
        self.faces = faces
        own_uvs = list(shape.uvs.values())[self.uv_set] if shape.uvs else None
        sizes = [] if self.missing else [drawing.image_size(*own) for own in shading.image_keys]
        largest = np.max([(4, 4), *sizes], axis=0)
        of_object = {
            "Color": item.color[:],
            "Alpha": item.color[3],
            "Random": item.name,
            "Object Index": item.pass_index,
            "Location": np.round(subject.matrix, 4).tolist() if "Location" in needs.of_object else None,
        }
        depends_on: list[Any] = [shading.digest, [of_object.get(name) for name in sorted(needs.of_object)]]
        if needs.flat:
            self.size = largest.clip(max=LARGEST_BAKE)
            if needs.has_bump and own_uvs is not None:
                a, b, c, d = needs.flat.transform[:4]
                repeats = drawing.remember(
                    ("uv area", shape.key, part, self.uv_set), lambda: atlas.areas(own_uvs[corners()]).sum()
                )
                area = drawing.area(subject, part, corners) / drawing.unit**2 / max(repeats * abs(a * d - b * c), 1e-9)
                self.canvas.width = 2 ** round(math.log2(max(area, 1e-9)) / 2)
                depends_on.append(self.canvas.width)
        else:
            self.uvs = self._choose_uvs(part, corners, own_uvs, largest)
            depends_on += [shape.key, part, list(shape.uvs), shape.render_uv, self.recipe]
            depends_on += [digest(shape.colors(name)) for name in needs.attributes]
            depends_on += (
                [np.round(np.log2(np.abs(subject.matrix.to_scale()) + 1e-9) + 0.01).tolist()] if needs.has_bump else []
            )
        self.key = digest(*depends_on)

    def _choose_uvs(self, part: Any, corners: Callable[[], Any], own: Any, image_size: Any) -> Any:
        drawing, subject, shape = self.drawing, self.subject, self.subject.shape
        side = power_of_two(math.sqrt(drawing.area(subject, part, corners)) * TEXELS_PER_METRE, *BAKE_SIDES)
        side = max(side, power_of_two(image_size.max(), 1, LARGEST_BAKE // 2))
        self.size = np.array([side, side])
        if own is not None and any(image.source == "TILED" for image in self.shading.needs.images):
            used = own[corners()].reshape(-1, 2)
            low = np.floor(used.min(axis=0) + 1e-4)
            tiles = np.maximum(np.ceil(used.max(axis=0) - 1e-4) - low, 1)
            self.size = (tiles * np.maximum(image_size, 64)).clip(max=LARGEST_BAKE).astype(int)
            uvs, self.recipe = (own - low) / tiles, (part, "tiles")
        elif own is not None and drawing.remember(
            ("suits", shape.key, part, self.uv_set), lambda: atlas.can_hold_bake(own[corners()])
        ):
            return own
        else:
            self.recipe = (part, side)
            uvs, grown = drawing.remember((shape.key, self.recipe), lambda: atlas.unwrap(shape, self.faces, side))
            self.size = np.array([grown, grown])
        # The materials of one mesh have their corners to themselves, so they share one added map.
        if not subject.added_uvs:
            subject.added_uvs.append(np.zeros((len(shape.corners), 2), np.float32))
        is_own = self.faces[shape.faces_of_corners()]
        subject.added_uvs[0][is_own], self.uv_set = uvs[is_own], len(shape.uvs)
        return uvs

    def _copy_mesh(self) -> Any:
        subject = self.subject
        mesh = bpy.data.meshes.new_from_object(subject.evaluated)
        # Generated coordinates go by the box around the mesh as it is before its modifiers.
        if subject.item.type == "MESH" and subject.item.data.vertices and subject.item.modifiers:
            mesh.use_auto_texspace = False
            mesh.texspace_location, mesh.texspace_size = (
                subject.item.data.texspace_location,
                subject.item.data.texspace_size,
            )
        if not mesh.uv_layers:
            mesh.uv_layers.new(do_init=False).data.foreach_set("uv", np.zeros(2 * len(mesh.loops), np.float32))
        mesh.uv_layers.new(name=UV_NAME).data.foreach_set("uv", self.uvs.astype(np.float32).ravel())
        mesh.uv_layers.active = mesh.uv_layers[UV_NAME]
        mesh.materials.clear()
        mesh.materials.append(None)
        mesh.materials.append(None)
        mesh.polygons.foreach_set("material_index", (~self.faces).astype(np.int32))
        return mesh

    def bake(self, slot: str) -> dict[str, Any]:
        drawing, shading = self.drawing, self.shading
        if self.missing:
            message = f"it cannot be baked without its image {self.missing.name!r}"
            drawing.opened.report.lose("texture-missing", shading.name, message, "use Find Missing Files in Blender")
            # An image that cannot be read leaves what the world has.
            return materials.texture(drawing.images.whole(self.missing), self.mapping, self.uv_set)
        if drawing.is_baking and not (shading.needs.flat or self.canvas.mesh):
            self.canvas.mesh = self._copy_mesh()
        size, is_opaque = (int(self.size[0]), int(self.size[1])), shading.surface.alpha == ONE
        frame = drawing.opened.scene.frame_current
        run = functools.partial(
            bake_material, shading.material, shading.for_eevee, is_opaque, slot, self.canvas, size, frame
        )
        name = shading.name if shading.needs.flat else f"{shading.name} on {self.subject.name}"
        image = drawing.add_bake(f"{name} ({slot})", (self.key, slot, is_opaque), size, slot == "emission", run)
        return materials.texture(image, self.mapping, self.uv_set)
