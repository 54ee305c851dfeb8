// Light components, and a sun for a world that has none.

import * as THREE from "three";

import { WHITE, linearRgb } from "../values.js";
import { get } from "../world.js";

/** @import { Component, World } from "../world.js" */
/** @import { Stage } from "./stage.js" */

/** The engine's brightness is `Intensity` to about this power. */
const INTENSITY_GAMMA = 2.2;
/** Each light takes a share of every shader's uniforms, and each shadow one of its few textures. */
const MAX_LIGHTS = 24;
const MAX_SHADOWS = 2;
const SHADOW_PIXELS = 1024;
const SPOT_PENUMBRA = 0.3;

/** Stands in for the lighting of the world that a scene is sent to. */
export function standInSun() {
  const sun = new THREE.DirectionalLight("white", 0.6 * Math.PI);
  sun.position.set(0.5, 1, 0.8);
  return sun;
}

/** Whether something in the world may switch it on. @param {World} world @param {Component} light */
function canShine(world, light) {
  const switches = [light.members.Enabled, ...world.ancestors(world.slotOf(light)).map((slot) => slot.members.isActive)];
  const isDark = get(light, "Intensity", 1) <= 0 && !light.members.Intensity?.isDriven;
  return !isDark && switches.every((member) => member?.value !== false || member.isDriven);
}

/** Lights that are off for good neither keep the sun away nor take a place. @param {Stage} stage */
export function addLights(stage) {
  const { world } = stage;
  const rank = (/** @type {Component} */ light) => (world.runs(light) ? +(get(light, "LightType", "") !== "Directional") : 2);
  const lights = world.ofType("Light").filter((light) => canShine(world, light));
  lights.sort((a, b) => rank(a) - rank(b));
  if (lights.length === 0) stage.scene.add(standInSun());
  if (lights.length > MAX_LIGHTS) stage.gaps.add(`the lights after the first ${MAX_LIGHTS}`);
  let shadows = 0;
  for (const component of lights.slice(0, MAX_LIGHTS)) {
    const light = stage.own(build(stage, component));
    stage.attach(component, light);
    const hasShadows = get(component, "ShadowType", "None") !== "None";
    if (hasShadows && light instanceof THREE.DirectionalLight && shadows++ < MAX_SHADOWS) castShadows(stage, light);
    else if (hasShadows) stage.gaps.add("some lights' shadows");
  }
}

/** @param {Stage} stage @param {Component} component */
function build(stage, component) {
  const type = get(component, "LightType", "Point");
  const aimed = type === "Directional" ? new THREE.DirectionalLight() : type === "Spot" ? new THREE.SpotLight() : null;
  aimed?.add(aimed.target.translateZ(1));
  const light = aimed ?? new THREE.PointLight();
  light.position.set(0, 0, 0);
  stage.follow(() => {
    light.color.setRGB(...linearRgb(get(component, "Color", WHITE)));
    light.intensity = Math.PI * Math.max(get(component, "Intensity", 1), 0) ** INTENSITY_GAMMA;
    if (light instanceof THREE.DirectionalLight) return;
    light.distance = Math.max(get(component, "Range", 10), Number.EPSILON);
    if (!(light instanceof THREE.SpotLight)) return;
    light.angle = THREE.MathUtils.degToRad(get(component, "SpotAngle", 60) / 2);
    light.penumbra = SPOT_PENUMBRA;
  });
  return light;
}

/** One shadow map covers the whole scene. @param {Stage} stage @param {THREE.DirectionalLight} sun */
function castShadows(stage, sun) {
  const { center, radius } = stage.extent;
  const reach = 1.25 * radius;
  sun.castShadow = true;
  sun.shadow.mapSize.setScalar(SHADOW_PIXELS);
  sun.shadow.normalBias = (4 * reach) / SHADOW_PIXELS;
  Object.assign(sun.shadow.camera, { left: -reach, right: reach, top: reach, bottom: -reach, near: -reach, far: reach });
  stage.follow(() => sun.parent?.worldToLocal(sun.position.copy(center)));
}
