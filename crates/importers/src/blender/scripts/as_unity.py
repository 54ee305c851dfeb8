"""The FBX file that Unity imports in a .blend file's place."""

from pathlib import Path

import bpy
from opening import Opened, check_not_empty, report_scripts
from report import Refusal


def export_as_unity(opened: Opened, output: Path) -> None:
    active = opened.layer.objects.active
    if active and active.mode != "OBJECT" and bpy.ops.object.mode_set.poll():
        bpy.ops.object.mode_set(mode="OBJECT")
    report_scripts(opened)
    objects = list(opened.scene.objects)
    check_not_empty(opened.scene, objects)
    if opened.guard.misshapen(objects):
        raise Refusal("a file that it needs is outside its project")
    bpy.ops.export_scene.fbx(
        filepath=str(output),
        object_types={"ARMATURE", "CAMERA", "EMPTY", "LIGHT", "MESH", "OTHER"},
        apply_scale_options="FBX_SCALE_ALL",
        use_mesh_modifiers=True,
        mesh_smooth_type="OFF",
        use_custom_props=True,
        bake_anim_use_nla_strips=False,
        bake_anim_use_all_actions=False,
    )
