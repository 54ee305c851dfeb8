// Where the engine's shaders differ from those of three.js.

import * as THREE from "three";

/** @import { Family } from "./families.js" */

/** Fails loudly if a release of three.js has moved the place. @param {string} source @param {string} part @param {string} next */
function replace(source, part, next) {
  if (!source.includes(part)) throw new Error(`A shader of three.js lacks "${part}".`);
  return source.replace(part, next);
}

/** Changes all materials, so it is called once. */
export function useEngineConventions() {
  const chunks = THREE.ShaderChunk;
  chunks.lights_pars_begin = replace(
    chunks.lights_pars_begin,
    "1.0 / max( pow( lightDistance, decayExponent ), 0.01 )",
    "1.0 / ( 1.0 + 25.0 * pow2( lightDistance / cutoffDistance ) )",
  );
  // A mirror, such as the stage's, turns the tangent frame inside out.
  chunks.normal_vertex = replace(chunks.normal_vertex, "tangent.w", "tangent.w * sign( determinant( mat3( modelMatrix ) ) )");
}

const DECLARATIONS = `
  #include <lights_physical_pars_fragment>
  uniform vec4 engineSpecular;
  uniform sampler2D toonRamp, toonMatcap;
  uniform vec3 toonMatcapTint, toonRimColor;
  uniform vec2 toonRim;
  #ifdef ENGINE_SPLAT
    uniform sampler2D splatMaps[ 4 ];
    uniform vec3 splatColors[ 4 ];
    uniform vec4 splatHasMaps, splatTiling;
    #define SPLAT_LAYER( n, uv ) splatColors[ n ] * mix( vec3( 1.0 ), texture2D( splatMaps[ n ], uv ).rgb, splatHasMaps[ n ] )
  #endif
  #ifdef ENGINE_TOON
    vec3 toonLight( const in IncidentLight light, const in vec3 normal ) {
      float facing = dot( normal, light.direction ) * 0.5 + 0.5;
      #ifdef ENGINE_RAMP
        return light.color * texture2D( toonRamp, vec2( facing, 0.0 ) ).rgb;
      #else
        return light.color;
      #endif
    }
    #undef RE_Direct
    #define RE_Direct( light, position, normal, view, coat, surface, sum ) \
      sum.directDiffuse += toonLight( light, normal ) * BRDF_Lambert( surface.diffuseContribution )
  #endif
`;

const ALBEDO = `
  #if defined( ENGINE_SPLAT ) && defined( USE_MAP )
    vec4 weights = texture2D( map, vMapUv );
    vec2 tiled = vMapUv * splatTiling.xy + splatTiling.zw;
    mat4x3 layers = mat4x3( SPLAT_LAYER( 0, tiled ), SPLAT_LAYER( 1, tiled ), SPLAT_LAYER( 2, tiled ), SPLAT_LAYER( 3, tiled ) );
    diffuseColor.rgb *= layers * weights / max( dot( weights, vec4( 1.0 ) ), 1e-4 );
  #else
    #include <map_fragment>
  #endif
`;

/** The packed map has metal in red, or the specular colour in RGB, and smoothness in alpha. */
const FINISH = `
  float roughnessFactor = roughness, metalnessFactor = metalness;
  vec4 finish = engineSpecular;
  #ifdef USE_ROUGHNESSMAP
    finish = texture2D( roughnessMap, vRoughnessMapUv );
    #if defined( ENGINE_TOON )
      metalnessFactor *= finish.r;
      roughnessFactor = 1.0 - finish.a * ( 1.0 - roughness );
    #else
      roughnessFactor = 1.0 - finish.a;
      #ifdef ENGINE_METALLIC
        metalnessFactor = finish.r;
      #endif
    #endif
  #endif
  #ifdef USE_LIGHTMAP
    diffuseColor *= texture2D( lightMap, vLightMapUv );
  #endif
`;

const SURFACE = `
  #include <lights_physical_fragment>
  #ifdef ENGINE_SPECULAR
    material.specularColor = material.specularColorBlended = finish.rgb;
    material.diffuseContribution *= 1.0 - max3( finish.rgb );
  #endif
`;

const ADDED_LIGHT = `
  #ifdef ENGINE_TOON
    float rim = 1.0 - saturate( dot( normal, geometryViewDir ) );
    outgoingLight += toonRimColor * smoothstep( toonRim.x - toonRim.y, toonRim.x + toonRim.y + 1e-4, rim );
    #ifdef ENGINE_MATCAP
      outgoingLight += toonMatcapTint * texture2D( toonMatcap, normal.xy * 0.5 + 0.5 ).rgb;
    #endif
  #endif
  #ifdef ENGINE_HIGHLIGHTS
    float highlight = saturate( max3( totalSpecular ) );
    float cover = mix( diffuseColor.a, 1.0, highlight );
    outgoingLight = ( totalDiffuse * diffuseColor.a + totalSpecular + totalEmissiveRadiance ) / max( cover, 1e-4 );
    diffuseColor.a = cover;
  #endif
  #include <opaque_fragment>
`;

/** @param {THREE.MeshStandardMaterial} material @param {Family} family @param {Record<string, THREE.IUniform>} uniforms */
export function litShader(material, family, uniforms) {
  // The light map's place is borrowed for a second albedo.
  material.lightMapIntensity = 0;
  const definitions = () =>
    Object.entries({
      [family.shading.toUpperCase()]: true,
      SPLAT: family.isSplat,
      RAMP: uniforms.toonRamp.value,
      MATCAP: uniforms.toonMatcap.value,
      HIGHLIGHTS: material.userData.keepsHighlights,
    })
      .map(([name, isOn]) => (isOn ? `#define ENGINE_${name}\n` : ""))
      .join("") + `#define ENGINE_OCCLUSION ${family.isStandard ? "g" : "r"}\n`;
  material.customProgramCacheKey = definitions;
  material.onBeforeCompile = (shader) => {
    Object.assign(shader.uniforms, uniforms);
    const chunks = {
      lights_physical_pars_fragment: DECLARATIONS,
      map_fragment: ALBEDO,
      roughnessmap_fragment: FINISH,
      metalnessmap_fragment: "",
      lights_physical_fragment: SURFACE,
      aomap_fragment: replace(THREE.ShaderChunk.aomap_fragment, "vAoMapUv ).r", "vAoMapUv ).ENGINE_OCCLUSION"),
      opaque_fragment: ADDED_LIGHT,
    };
    shader.fragmentShader = Object.entries(chunks).reduce(
      (source, [name, code]) => replace(source, `#include <${name}>`, code),
      definitions() + shader.fragmentShader,
    );
  };
}

/**
 * Pushes the surface out along its normals.
 * @param {THREE.Material} material
 * @param {number} width
 * @param {THREE.Texture | null} mask
 */
export function outlineShader(material, width, mask) {
  const push = `normalize( normal ) * outlineWidth${mask ? " * texture2D( outlineMask, uv ).r" : ""}`;
  material.customProgramCacheKey = () => push;
  material.onBeforeCompile = (shader) => {
    Object.assign(shader.uniforms, { outlineWidth: { value: width }, outlineMask: { value: mask } });
    const pushed = replace(shader.vertexShader, "#include <begin_vertex>", `vec3 transformed = position + ${push};`);
    shader.vertexShader = `uniform float outlineWidth;\nuniform sampler2D outlineMask;\n${pushed}`;
  };
}
