"""Describes a scene as a render shows it. `description.rs` has the format."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import clips
import morphs
import motion
import numpy as np
import optics
import properties
from curves import animated_paths
from drawing import Drawing, Store
from instances import Instances
from layouts import Subject
from lighting import add_lightmaps, sky
from mathutils import Vector
from opening import Opened, report_scripts
from placing import (
    BONE_AIM,
    Placed,
    collision_of,
    correction,
    pose,
    without_shear,
)
from rendering import Render, in_render
from shapes import Shape, Skin, as_glb
from showing import place_scene, skinning_modifier

WITH_SURFACES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}
WITHOUT_LOOKS = {"EMPTY", "ARMATURE", "LATTICE", "LIGHT_PROBE"}
# Shadows cost the most, so only this many lamps beside the suns keep theirs: the strongest.
SHADOWING_LAMPS = 8


class Export:
    def __init__(self, opened: Opened, bakes_light: bool, known: set[str] | None) -> None:
        """`known` has the keys of the data that the caller has. It is None in a worker that only bakes."""
        scene = opened.scene
        self.opened, self.scene, self.report, self.bakes_light = opened, scene, opened.report, bakes_light
        self.unit = scene.unit_settings.scale_length if scene.unit_settings.system != "NONE" else 1.0
        self.gain = 2**scene.view_settings.exposure
        self.for_eevee = "EEVEE" in scene.render.engine
        size = scene.render
        self.aspect = size.resolution_x * size.pixel_aspect_x / (size.resolution_y * size.pixel_aspect_y)
        self.store = Store(known)
        self.drawing = Drawing(opened, self.store, self.unit, self.for_eevee)
        self.nodes: list[dict[str, Any]] = []
        self.clips: list[Any] = []
        # Meshes that lack a shape key, which has to be reported at each export.
        self.flawed: list[str] = []
        self.placed = place_scene(scene, opened.layer)
        # What moves or can be carried off, and so gets no lightmap.
        self._restless: set[Placed] = set()
        self._shapes: dict[int, Shape] = {}
        self._patterns: dict[Any, dict[str, Any]] = {}
        self.objects = list(dict.fromkeys(own.item for own in self.placed))
        self.skins = {item: own for item in self.objects if (own := skinning_modifier(item))}
        self.morphs = {item: own for item in self.objects if (own := morphs.morph_blocks(item))}
        self.misshapen = set(opened.guard.misshapen(self.objects))

    def describe(self, data: Path) -> dict[str, Any]:
        sky = self._evaluate()
        holder = next((own for own in [self.scene, *bpy.data.scenes] if properties.ID in own and not own.library), None)
        return {
            "id": holder and str(holder[properties.ID]),
            **properties.described(self.scene),
            "unit": self.unit,
            "nodes": self.nodes,
            "materials": self.drawing.materials,
            "images": self.drawing.images.listed,
            "clips": self.clips,
            "sky": sky,
            "flawed": self.flawed,
            "data": self.store.write(data),
        }

    def prepare_bakes(self) -> dict[str, Callable[[Path], None]]:
        self._evaluate()
        # Figures cast their shadows as they are posed.
        for modifier in self.skins.values():
            modifier.use_vertex_groups = True
        for item in self.morphs:
            item.show_only_shape_key = False
        for item in self.objects:
            item.hide_render |= bool((collision := collision_of(item)) and not collision.is_drawn)
        return self.drawing.bakes

    def _evaluate(self) -> Any:
        for item in self.objects:
            if (
                item.modifiers
                or item.rigid_body
                or item.type in {"CURVE", "FONT"}
                or getattr(item.data, "shape_keys", None)
            ):
                motion.report_frozen(item, self.skins.get(item), self.report)
        for modifier in self.skins.values():
            modifier.use_vertex_groups = modifier.use_bone_envelopes = False
        for item in self.morphs:
            morphs.pin(item)
        motion.mark_moving(self.placed)
        in_render(self.scene, self.opened.layer, self._read)
        report_scripts(self.opened)
        lamps = [node["light"] for node in self.nodes if "light" in node and not node["light"]["is_sun"]]
        for lamp in sorted((own for own in lamps if own["shadows"]), key=lambda own: -own["strength"])[
            SHADOWING_LAMPS:
        ]:
            lamp["shadows"] = False
        if self.drawing.receivers:
            lights = [item.data for item in self.objects if item.type == "LIGHT"]
            add_lightmaps(self.drawing, self.nodes, self._viewpoints(), lights, self.gain)
        return sky(self.drawing, self.gain)

    def _viewpoints(self) -> list[Any]:
        """Places that are likely to be where users are."""
        spawns = [own for own in self.placed if "spawn" in str(own.node.get("tables", ""))]
        lamps = [own for own in self.placed if not own.node.get("light", {"is_sun": True})["is_sun"]]
        cameras = [own for own in self.placed if "camera" in own.node]
        raised = [own.world.translation + Vector((0, 0, 1 / self.unit)) for own in spawns]
        return raised + [own.world.translation for own in lamps] or [own.world.translation for own in cameras]

    def _read(self, render: Render) -> None:
        depsgraph = render.depsgraph
        instanced = {own.item for own in self.placed if own.instancer}
        ids = properties.unambiguous_ids([item for item in self.objects if item not in instanced])
        for own in self.placed:
            self._add_node(own, depsgraph, ids.get(own.item))
        for own in self.placed:
            if own.bone is None:
                self._fill(own, own.item.evaluated_get(depsgraph), depsgraph)
        Instances(self.placed, self.misshapen, self.nodes, self._fill_instance).add_all(depsgraph)
        self._shapes.clear()
        if self.drawing.is_baking:
            return
        for key, (item, model) in self.drawing.unmorphed.items():
            if not morphs.add_morphs(render, item, self.morphs[item], model, self.report):
                self.flawed.append(key)
            self.store.added[key] = as_glb(model, self.unit)
        self._record(render)

    def _add_node(self, own: Placed, depsgraph: Any, stable_id: str | None) -> None:
        above, local = own.above, own.local(depsgraph)
        own.world = above.world @ local if above else local
        parent = above.index if above else None
        if own.parent and not own.moves and own.bone is None and (pair := without_shear(local)):
            self.nodes.append({"name": f"{own.item.name} (skew)", "parent": parent, "pose": pose(pair[0])})
            parent, local = len(self.nodes) - 1, pair[1]
        own.index = len(self.nodes)
        own.node = {"name": own.bone or own.item.name, "parent": parent, "pose": pose(local)}
        self.nodes.append(own.node)
        own.node |= properties.described(own.item if own.bone is None else own.item.data.bones[own.bone])
        if stable_id and own.bone is None:
            own.node["id"] = stable_id
            if (turn := correction(own.item)) is not None:
                own.node["correction"] = pose(turn)
        if own.moves or above in self._restless or "grabbable" in str(own.node.get("tables", "")):
            self._restless.add(own)

    def _lamp(self, evaluated: Any) -> dict[str, Any]:
        return optics.lamp(evaluated.data, evaluated.matrix_world, self.unit, self.gain, self.for_eevee)

    def _camera(self, evaluated: Any) -> dict[str, Any]:
        return optics.camera(evaluated.data, self.aspect, self.unit)

    def _add_lamp(self, evaluated: Any, node: dict[str, Any]) -> None:
        node["light"] = self._lamp(evaluated)
        if evaluated.data.type == "AREA":
            remedy = "use a spot or point light to choose its look yourself"
            self.report.lose("light-approximated", evaluated.name, "its area light becomes a wide spot light", remedy)
        if evaluated.data.energy < 0:
            self.report.lose("light-skipped", evaluated.name, "a negative light is left dark", "--bake-light shows it")

    def _skip(self, item: Any, what: str) -> None:
        self.report.lose("blender-object-skipped", item.name, f"{what} is not drawn", "convert it to a mesh")

    def _fill(self, own: Placed, evaluated: Any, depsgraph: Any) -> None:
        item, node = own.item, own.node
        if evaluated.hide_render and "hide_render" in animated_paths(item):
            node["is_hidden"] = True
        collision = collision_of(item)
        if collision and (item.type in WITH_SURFACES or not collision.is_drawn):
            node["collision"] = vars(collision)
            if item.type == "EMPTY" and item.empty_display_type in {"CUBE", "SPHERE"}:
                node["collision"] = vars(collision) | {
                    item.empty_display_type.lower(): item.empty_display_size * self.unit
                }
        if item in self.misshapen:
            node["is_incomplete"] = True
        elif item.type == "LIGHT":
            self._add_lamp(evaluated, node)
        elif item.type == "CAMERA":
            node["camera"] = self._camera(evaluated)
        elif item.type in WITH_SURFACES:
            self._add_surface(own, evaluated, depsgraph)
        elif item.type == "SPEAKER":
            remedy = "give it Audio in the add-on's panel"
            if item.data.sound and "audio" not in str(node.get("tables", "")):
                self.report.lose("blender-object-skipped", item.name, "a speaker is silent", remedy)
        elif item.type not in WITHOUT_LOOKS:
            self._skip(item, f"an object of type {item.type}")

    def _add_surface(self, own: Placed, evaluated: Any, depsgraph: Any) -> None:
        item, node = own.item, own.node
        if any(
            system.settings.render_type == "PATH" and system.settings.type == "HAIR" for system in item.particle_systems
        ):
            self._skip(item, "its hair")
        is_instancer = item.instance_type != "NONE" or item.particle_systems
        is_pattern = item.parent and item.parent.instance_type in {"VERTS", "FACES"}
        if is_pattern or (is_instancer and not item.show_instancer_for_render):
            return
        mesh = evaluated.data if item.type == "MESH" else evaluated.to_mesh()
        if not mesh or not mesh.polygons:
            return
        matrix = own.instancer.world @ evaluated.matrix_world if own.instancer else evaluated.matrix_world.copy()
        subject = Subject(
            item.data.name, item, evaluated, matrix, self._shape(mesh, item) if item.type == "MESH" else Shape(mesh)
        )
        if item in self.skins:
            subject.skin, node["bones"] = self._skin(own, subject.shape, depsgraph)
        if blocks := self.morphs.get(item):
            subject.morph_key = morphs.morph_key(item, blocks)
            now = item.data.shape_keys.evaluated_get(depsgraph).key_blocks
            node["weights"] = {block.name: now[block.name].value for block in blocks}
        is_seen = item.visible_camera and not item.is_holdout and not item.is_shadow_catcher
        if not (is_seen and item.visible_shadow):
            node["seen"] = (
                "without_shadow"
                if is_seen
                else "by_shadow"
                if item.visible_shadow and not item.visible_camera
                else "never"
            )
        is_still = own not in self._restless and not (subject.skin or blocks)
        subject.takes_light = (
            self.bakes_light and is_still and is_seen and node.get("collision", {}).get("is_drawn", True)
        )
        self.drawing.draw(subject, node)

    def _shape(self, mesh: Any, item: Any) -> Shape:
        address = mesh.as_pointer()
        if address not in self._shapes:
            self._shapes[address] = Shape(mesh, item.data if item.type == "MESH" and item.modifiers else None)
        return self._shapes[address]

    def _fill_instance(self, evaluated: Any, matrix: Any, node: dict[str, Any]) -> None:
        if evaluated.type == "LIGHT":
            self._add_lamp(evaluated, node)
        elif evaluated.type != "MESH":
            self._skip(evaluated, f"what it makes of type {evaluated.type}")
        elif evaluated.data.polygons:
            mesh = evaluated.data
            # All instances of a mesh show the bakes of the first.
            key = (mesh.as_pointer(), evaluated.original)
            if key not in self._patterns:
                subject = Subject(
                    mesh.name, evaluated.original, evaluated, matrix, self._shape(mesh, evaluated.original)
                )
                self.drawing.draw(subject, self._patterns.setdefault(key, {}))
            node |= self._patterns[key]

    def _skin(self, own: Placed, shape: Shape, depsgraph: Any) -> tuple[Skin, list[int]]:
        """The armature itself is the last joint, for the vertices that no bone moves."""
        rig = self.skins[own.item].object
        joints = [peer for peer in own.peers.values() if peer.item == rig and peer.bone is not None]
        bones = [rig.data.bones[joint.bone] for joint in joints]
        places = {bone.name: index for index, bone in enumerate(bones) if bone.use_deform}
        by_group = {group.index: places[group.name] for group in own.item.vertex_groups if group.name in places}
        indices, weights = shape.influences(by_group, len(bones))
        worlds = [item.evaluated_get(depsgraph).matrix_world for item in (rig, own.item)]
        rig_from_mesh = np.round(worlds[0].inverted_safe() @ worlds[1], 5) + 0.0
        binds = [np.array((bone.matrix_local @ BONE_AIM).inverted_safe()) @ rig_from_mesh for bone in bones]
        if (indices == len(bones)).any():
            joints, binds = [*joints, own.peers[rig, None]], [*binds, rig_from_mesh]
        skin = Skin([joint.node["name"] for joint in joints], indices, weights, np.array(binds))
        return skin, [joint.index for joint in joints]

    def _record(self, render: Render) -> None:
        probes = motion.Probes(render)
        for own in self.placed:
            if own.moves or own.item.animation_data or own.item in self.morphs or own.item.type in {"LIGHT", "CAMERA"}:
                probes.add_node(own, self.morphs.get(own.item, []), self._lamp, self._camera)
        probes.add_materials(self.drawing, self.report)
        if not probes.found:
            return
        # Meshes are not looked at from here on, unless something follows one.
        followed = {
            block for probe in probes.found for item in probe.causes for block in motion.surfaces_followed(item)
        }
        for item in (item for item in self.objects if item not in followed):
            for modifier in item.modifiers:
                # A linked armature may be evaluated only for the sake of its mesh.
                modifier.show_render &= modifier == self.skins.get(item) and bool(item.library)
        render.update()
        rigs = [item for item in self.objects if item.type == "ARMATURE"]
        self.clips = clips.record(render, self.scene, probes.found, rigs, self.store.keep)
