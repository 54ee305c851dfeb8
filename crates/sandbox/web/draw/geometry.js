// A mesh asset as three.js geometry. Its numbers stay in the engine's axes: the stage mirrors the whole world.

import * as THREE from "three";

/**
 * @typedef {[offset: number, bytes: number]} Block
 * @typedef {object} MeshHeader
 * @property {Block} positions
 * @property {Block} normals
 * @property {Block} tangents
 * @property {Block} colors
 * @property {Block[]} uvs
 * @property {Block} weights Pairs of bone and weight, the same number for each vertex, largest first.
 * @property {number[][]} bindPoses
 * @property {{isPoints: boolean, indices: Block}[]} submeshes
 * @property {{positions: Block, normals: Block}[]} blendshapes
 */

const UV_NAMES = ["uv", "uv1", "uv2", "uv3"];
const BONES_PER_VERTEX = 4;

export class Shape {
  /** Submesh i is the group with material index i, in one of these two. */
  triangles = new THREE.BufferGeometry();
  points = new THREE.BufferGeometry();

  /** @param {MeshHeader} header @param {(block: Block) => ArrayBuffer} bytes */
  constructor(header, bytes) {
    const floats = (/** @type {Block} */ block, /** @type {number} */ width) =>
      new THREE.BufferAttribute(new Float32Array(bytes(block)), width);
    const position = floats(header.positions, 3);
    const attributes = Object.entries({
      position,
      normal: floats(header.normals, 3),
      tangent: floats(header.tangents, 4),
      color: floats(header.colors, 4),
      ...Object.fromEntries(header.uvs.slice(0, UV_NAMES.length).map((uvs, index) => [UV_NAMES[index], floats(uvs, 2)])),
      ...skinAttributes(new Float32Array(bytes(header.weights)), position.count),
    });
    const unmoved = () => new THREE.BufferAttribute(new Float32Array(position.array.length), 3);
    const morphs = header.blendshapes.length && {
      position: header.blendshapes.map((shape) => floats(shape.positions, 3)),
      normal: header.blendshapes.map((shape) => (shape.normals[1] ? floats(shape.normals, 3) : unmoved())),
    };
    this.bindPoses = header.bindPoses.map((columns) => new THREE.Matrix4().fromArray(columns));

    for (const geometry of [this.triangles, this.points]) {
      const isHere = (/** @type {{isPoints: boolean}} */ { isPoints }) => isPoints === (geometry === this.points);
      const indices = new Uint32Array(header.submeshes.filter(isHere).reduce((sum, part) => sum + part.indices[1] / 4, 0));
      let start = 0;
      for (const [index, submesh] of header.submeshes.entries()) {
        if (!isHere(submesh)) continue;
        const part = new Uint32Array(bytes(submesh.indices));
        indices.set(part, start);
        geometry.addGroup(start, part.length, index);
        start += part.length;
      }
      geometry.setIndex(new THREE.BufferAttribute(indices, 1));
      for (const [name, attribute] of attributes) if (attribute.count) geometry.setAttribute(name, attribute);
      Object.assign(geometry, { morphAttributes: morphs || {}, morphTargetsRelative: true });
    }
  }

  dispose() {
    this.triangles.dispose();
    this.points.dispose();
  }
}

/**
 * three.js takes four bones a vertex, so the heaviest share the whole weight.
 * @param {Float32Array} pairs
 * @param {number} vertices
 */
function skinAttributes(pairs, vertices) {
  const stride = pairs.length / vertices;
  const kept = Math.min(stride / 2, BONES_PER_VERTEX);
  const length = kept ? vertices * BONES_PER_VERTEX : 0;
  const [bones, weights] = [new Float32Array(length), new Float32Array(length)];
  for (let vertex = 0; vertex < vertices; vertex++) {
    let total = 0;
    for (let rank = 0; rank < kept; rank++) total += pairs[vertex * stride + 2 * rank + 1];
    for (let rank = 0; rank < kept; rank++) {
      const [from, to] = [vertex * stride + 2 * rank, vertex * BONES_PER_VERTEX + rank];
      weights[to] = pairs[from + 1] / total;
      bones[to] = weights[to] ? pairs[from] : 0;
    }
  }
  return {
    skinIndex: new THREE.BufferAttribute(bones, BONES_PER_VERTEX),
    skinWeight: new THREE.BufferAttribute(weights, BONES_PER_VERTEX),
  };
}
