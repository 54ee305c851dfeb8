import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { AnimationMixer, Vector3 } from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

import { BINARY, ENVIRONMENT, ROOT, scratch } from "./support.js";
import { errorsIn } from "./validator.js";

const SCENES = join(ROOT, "test-scenes");

// The loader reports its progress with this, which Node lacks.
Object.assign(globalThis, { ProgressEvent: Event });

/** @param {string} scene */
function exported(scene) {
  const file = join(scratch, "export.glb");
  execFileSync(BINARY, ["export", join(SCENES, scene), "-o", file, "--clip", "all"], { env: ENVIRONMENT, stdio: "pipe" });
  return file;
}

const files = readdirSync(SCENES, { recursive: true, encoding: "utf8" });
for (const scene of files.filter((name) => /\.(gltf|fbx|obj|vrm)$/.test(name))) {
  test(`the export of ${scene} passes the Khronos validator`, async () => {
    assert.deepEqual(await errorsIn(exported(scene)), []);
  });
}

test("the validator notices a broken export", async () => {
  const file = exported("meshes/scene.gltf");
  writeFileSync(file, readFileSync(file, "latin1").replace('"VEC3"', '"VEC2"'), "latin1");
  assert.notDeepEqual(await errorsIn(file), []);
});

/** Where three.js's own player puts each named node, at several times in each clip. @param {string} file */
async function play(file) {
  const { scene, animations } = await new GLTFLoader().parseAsync(new Uint8Array(readFileSync(file)).buffer, "");
  /** @type {Map<string, number[]>} */
  const poses = new Map();
  for (const clip of animations) {
    const mixer = new AnimationMixer(scene);
    mixer.clipAction(clip).play();
    for (const seconds of [0.13, 0.41, 0.77, 1.39, 2.93]) {
      mixer.setTime(seconds);
      scene.traverse((node) => {
        const weights = /** @type {{morphTargetInfluences?: number[]}} */ (node).morphTargetInfluences ?? [];
        poses.set(`${node.name} in ${clip.name} at ${seconds}`, [...node.localToWorld(new Vector3(0.1, 0.2, 0.3)), ...weights]);
      });
    }
    mixer.stopAllAction();
  }
  return poses;
}

test("exported clips move as the source's do", async () => {
  const [expected, actual] = [await play(join(SCENES, "animation/beacon.gltf")), await play(exported("animation/beacon.gltf"))];
  const shared = [...expected].filter(([key]) => !key.startsWith(" ") && actual.has(key));
  assert.ok(shared.length > expected.size / 2, [...actual.keys()].join("\n"));
  for (const [key, numbers] of shared) {
    const gaps = numbers.map((number, index) => Math.abs(number - (actual.get(key) ?? [])[index]));
    assert.ok(Math.max(...gaps) < 0.01, `${key}: ${actual.get(key)} is not ${numbers}`);
  }
});
