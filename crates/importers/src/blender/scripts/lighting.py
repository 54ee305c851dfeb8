"""Names the bakes of the sky and of the lightmaps, each by all that it depends on."""

import functools
from typing import Any

import lightmaps
import optics
from baking import bake_sky
from drawing import Drawing
from graphs import Wire, graph_digest, output_of
from layouts import power_of_two
from shapes import digest

SKY_WIDTHS = (1024, 4096)
# What of a node has a bearing on the light.
FELT = ("parent", "pose", "mesh", "materials", "light", "weights", "seen", "is_hidden")


def world_key(world: Any) -> Any:
    output = output_of(world)
    return graph_digest([Wire(output.inputs["Surface"])]) if output else world and world.color[:]


def sky(drawing: Drawing, gain: float) -> Any:
    scene = drawing.opened.scene
    if not (world := scene.world):
        return None
    if color := optics.sky_color(world):
        return {"name": world.name, "look": {"color": [own * gain for own in color]}}
    nodes = [wire.node for wire in Wire(output_of(world).inputs["Surface"]).upstream()]
    images = [node.image for node in nodes if getattr(node, "image", None)]
    if missing := next(filter(drawing.images.is_missing, images), None):
        message = f"it cannot be baked without its image {missing.name!r}"
        drawing.opened.report.note("texture-missing", world.name, message, "use Find Missing Files in Blender")
        return {"name": world.name, "look": {"image": drawing.images.whole(missing)}}
    key = world_key(world)
    width = drawing.remember(key, lambda: power_of_two(max((own.size[0] for own in images), default=0), *SKY_WIDTHS))
    run = functools.partial(bake_sky, world, width, gain, scene.frame_current)
    image = drawing.add_bake(world.name, (key, gain), (width, width // 2), True, run)
    return {"name": world.name, "look": {"image": image}}


def add_lightmaps(
    drawing: Drawing, nodes: list[dict[str, Any]], viewpoints: list[Any], lamps: list[Any], gain: float
) -> None:
    opened, scene = drawing.opened, drawing.opened.scene
    looks = [shading.digest for shading in drawing.shadings.values()]
    bodies = [[node.get(name) for name in FELT] for node in nodes if "camera" not in node]
    lights = [*map(optics.lamp_key, lamps), world_key(scene.world)]
    key = digest(bodies, looks, lights, [own[:] for own in viewpoints], gain, scene.cycles.samples)
    if drawing.is_baking:
        lightmaps.choose_sides(drawing.receivers, viewpoints)
    for number, page in enumerate(lightmaps.lay_out(drawing.receivers)):
        if number == lightmaps.MOST_PAGES:
            message = f"the smallest meshes are lit in real time, being over the limit of {number} lightmaps"
            opened.report.lose("lightmap-limited", scene.name, message, "split the scene into several files")
            break
        run = functools.partial(lightmaps.bake_page, opened, page, drawing.unit, gain)
        image = drawing.add_bake(f"Lightmap {number + 1}", (key, number), (page.side, page.side), True, run)
        for own in page.receivers:
            scale, offset = own.side / page.side, [value / page.side for value in own.offset]
            own.node["lightmap"] = {"image": image, "uv_set": own.uv_set, "transform": [scale, 0, 0, scale, *offset]}
