// Runs in the browser: draws a glTF file with three.js's own loader, under the preview's stand-in lighting.

import * as THREE from "three";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

import { standInSun } from "../../crates/sandbox/web/draw/lights.js";
import { BACKDROP, standInAmbient } from "../../crates/sandbox/web/draw/sky.js";

const settings = new URLSearchParams(location.search);
const gltf = await new GLTFLoader().loadAsync(settings.get("file") ?? "");
const scene = Object.assign(new THREE.Scene(), { background: BACKDROP, environment: standInAmbient() }).add(gltf.scene);
// VRM 0.x faces the other way.
if (gltf.parser.json.extensions?.VRM) gltf.scene.rotateY(Math.PI);
if (!gltf.scene.getObjectByProperty("isLight", true)) scene.add(standInSun());
const mixer = new THREE.AnimationMixer(gltf.scene);
for (const clip of gltf.animations.slice(0, 1)) mixer.clipAction(clip).play();
mixer.setTime(Number(settings.get("time")));

scene.updateMatrixWorld(true);
const { center, radius } = new THREE.Box3().setFromObject(gltf.scene, true).getBoundingSphere(new THREE.Sphere());
const camera = new THREE.PerspectiveCamera(40, innerWidth / innerHeight, radius / 40, radius * 10);
camera.position.set(0.3, 0.35, 1).setLength(2.5 * radius).add(center);
camera.lookAt(center);

const renderer = new THREE.WebGLRenderer({ antialias: true });
renderer.setSize(innerWidth, innerHeight);
document.body.append(renderer.domElement);
renderer.render(scene, camera);
renderer.domElement.dataset.camera = [camera.position, center].flatMap(({ x, y, z }) => [-x, y, z]).join();
