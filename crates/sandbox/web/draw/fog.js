// Boxes of fog. They need the depth of what is behind them, so a scene that has any is drawn to a texture first.

import * as THREE from "three";

import { BLACK, linearRgb } from "../values.js";
import { get } from "../world.js";
import { isShown } from "./stage.js";

/** @import { Component } from "../world.js" */
/** @import { Stage } from "./stage.js" */

export const MOST_FOGS = 4;
const FALLOFFS = ["Linear", "Exponential", "ExponentialSquared"];

const VERTEX = "varying vec2 place; void main() { place = position.xy; gl_Position = vec4( place, 0.0, 1.0 ); }";

const FRAGMENT = `
  struct Box {
    mat4 fromView;
    vec4 base, bottom, top;
    float start, end, density, rate, gamma;
    int falloff;
    bool isInMetres, isWeighted, isAdded;
  };
  uniform Box boxes[ ${MOST_FOGS} ];
  uniform int count;
  uniform sampler2D colors, depths;
  uniform mat4 viewFromClip;
  varying vec2 place;

  vec3 veiled( const in vec3 behind, const in Box box, const in vec3 direction, const in float metres ) {
    vec3 eye = box.fromView[ 3 ].xyz, stride = mat3( box.fromView ) * direction;
    vec3 low = ( -0.5 - eye ) / stride, high = ( 0.5 - eye ) / stride;
    vec3 near = min( low, high ), far = max( low, high );
    float enters = max( max( near.x, near.y ), max( near.z, 0.0 ) ), leaves = min( min( far.x, far.y ), min( far.z, metres ) );
    if ( leaves <= enters ) return behind;
    float way = box.isInMetres ? metres : ( leaves - enters ) * length( stride ), thickness = way * box.density;
    float amount = box.falloff == 0 ? min( way, box.end ) - box.start : 1.0 - exp( -pow( thickness, float( box.falloff ) ) );
    float height = clamp( eye.y + stride.y * ( enters + leaves ) / 2.0 + 0.5, 0.0, 1.0 );
    vec4 fog = box.base + pow( max( amount * box.rate, 1e-9 ), box.gamma ) * mix( box.bottom, box.top, height );
    float cover = clamp( fog.a, 0.0, 1.0 );
    return fog.rgb * ( box.isWeighted ? cover : 1.0 ) + behind * ( box.isAdded ? 1.0 : 1.0 - cover );
  }

  void main() {
    float depth = texture2D( depths, place * 0.5 + 0.5 ).r;
    vec4 seen = viewFromClip * vec4( place, depth * 2.0 - 1.0, 1.0 );
    float metres = depth < 1.0 ? length( seen.xyz / seen.w ) : 1e6;
    vec3 color = texture2D( colors, place * 0.5 + 0.5 ).rgb;
    for ( int at = 0; at < count; at++ ) color = veiled( color, boxes[ at ], normalize( seen.xyz ), metres );
    gl_FragColor = vec4( color, 1.0 );
    #include <colorspace_fragment>
  }
`;

/** @param {Component} material @param {THREE.Matrix4} fromView */
function boxOf(material, fromView) {
  const rgba = (/** @type {string} */ name) => {
    const color = get(material, name, { ...BLACK, a: 0 });
    return new THREE.Vector4(...linearRgb(color), color.a);
  };
  const isEven = get(material, "ColorMode", "Constant") === "Constant";
  return {
    fromView,
    base: rgba("BaseColor"),
    bottom: rgba(isEven ? "AccumulationColor" : "AccumulationColorBottom"),
    top: rgba(isEven ? "AccumulationColor" : "AccumulationColorTop"),
    start: get(material, "FogStart", 0),
    end: get(material, "FogEnd", 1e7),
    density: get(material, "FogDensity", 0.1),
    rate: get(material, "AccumulationRate", 0.1),
    gamma: get(material, "GammaCurve", 2.2),
    falloff: FALLOFFS.indexOf(get(material, "AccumulationMode", "Linear")),
    isInMetres: get(material, "WorldSpace", false),
    isWeighted: get(material, "BlendMode", "") === "Alpha",
    isAdded: get(material, "BlendMode", "") === "Additive",
  };
}

export class Fog {
  #target = new THREE.WebGLRenderTarget(1, 1, { type: THREE.HalfFloatType, samples: 4, depthTexture: new THREE.DepthTexture() });
  #uniforms = {
    boxes: { value: /** @type {object[]} */ ([]) },
    count: { value: 0 },
    colors: { value: this.#target.texture },
    depths: { value: this.#target.depthTexture },
    viewFromClip: { value: new THREE.Matrix4() },
  };
  #screen = new THREE.Mesh(
    new THREE.PlaneGeometry(2, 2),
    new THREE.ShaderMaterial({ vertexShader: VERTEX, fragmentShader: FRAGMENT, uniforms: this.#uniforms, depthTest: false }),
  );

  /** Draws the stage, with its fog. @param {THREE.WebGLRenderer} renderer @param {Stage} stage @param {THREE.Camera} camera */
  render(renderer, stage, camera) {
    const boxes = stage.fogs.flatMap(({ renderer: own, material }) => {
      const object = stage.objectOf(own);
      if (!object || !isShown(object) || !get(own, "Enabled", true)) return [];
      return [boxOf(material, object.matrixWorld.clone().invert().multiply(camera.matrixWorld))];
    });
    if (!boxes.length) return renderer.render(stage.scene, camera);
    this.#target.setSize(renderer.domElement.width, renderer.domElement.height);
    renderer.setRenderTarget(this.#target);
    renderer.render(stage.scene, camera);
    renderer.setRenderTarget(null);
    this.#uniforms.boxes.value = Array.from({ length: MOST_FOGS }, (_, at) => boxes[at] ?? boxes[0]);
    this.#uniforms.count.value = Math.min(boxes.length, MOST_FOGS);
    this.#uniforms.viewFromClip.value = camera.projectionMatrixInverse;
    this.#screen.frustumCulled = false;
    renderer.render(this.#screen, camera);
  }
}
