//! Lights, cameras, reflection probes, and a scene's sky and ambient light.

use std::f32::consts::PI;
use std::sync::Arc;

use glam::{Vec2, Vec3};
use resobridge_scene::components::{
    AmbientLight, Beam, Brightness, Camera, Fog, FogFalloff, Light, ProbeSource, Projection, ReflectionProbe, Skybox,
};
use resobridge_scene::{Color, Cubemap};

use super::Component;
use crate::format::Value;

const NEUTRAL_KELVIN: f32 = 6570.0;
const SOLID_COLOR: i64 = 2;

pub(super) const RECTANGLE: i64 = 3;
const DISC: i64 = 4;
/// The distance at which a spot light is as bright as the area light that it stands for.
const AREA_MATCH_METRES: f32 = 2.0;

/// What an area light's intensity is multiplied by. It is that of its surface, so a small one gives little light.
fn area_share(light: &Value) -> f32 {
    let size = light["m_AreaSize"].vec2_or(Vec2::ONE).abs();
    let radius_squared = match light["m_Type"].int() {
        Some(RECTANGLE) => size.element_product() / PI,
        Some(DISC) => size.x * size.x,
        _ => return 1.0,
    };
    let of_disc = radius_squared / (radius_squared + AREA_MATCH_METRES.powi(2));
    let of_spot =
        1.0 / (1.0 + 25.0 * (AREA_MATCH_METRES / light["m_Range"].float_or(10.0).max(AREA_MATCH_METRES)).powi(2));
    Some(Brightness::intensity_from_linear(of_disc / of_spot)).filter(|share| share.is_finite()).unwrap_or(1.0)
}

impl Component<'_> {
    pub(super) fn light(&mut self) {
        let fields = self.fields;
        let beam = match fields["m_Type"].int_or(2) {
            0 => Beam::Spot { full_angle_radians: fields["m_SpotAngle"].float_or(30.0).to_radians() },
            1 => Beam::Directional,
            2 => Beam::Point,
            _ => {
                self.approximated("an area light becomes a wide spot light");
                Beam::Spot { full_angle_radians: 160_f32.to_radians() }
            }
        };
        let intensity = self.engine_intensity(fields["m_Intensity"].float_or(1.0));
        let mut light = Light::new(beam, Brightness::Engine(intensity * area_share(fields)));
        let shadows = &fields["m_Shadows"];
        light.color = fields["m_Color"].color();
        // Unity ignores the temperature unless intensities are linear.
        if fields["m_UseColorTemperature"].flag_or(false) && self.stage.has_linear_intensity {
            let glow = black_body(fields["m_ColorTemperature"].float_or(NEUTRAL_KELVIN));
            light.color = Color::Linear(light.color.to_linear() * glow.extend(1.0));
        }
        light.range = Some(fields["m_Range"].float_or(10.0));
        light.shadows = Some(shadows["m_Type"].flag_or(false));
        light.hard_shadows = shadows["m_Type"].int() == Some(1);
        light.shadow_strength = shadows["m_Strength"].float_or(1.0);
        light.enabled = self.is_enabled() && self.may_light_everything(beam);
        self.add(light);
        if fields["m_Cookie"].reference().is_some() {
            self.not_converted("light cookie");
        }
    }

    /// Unless intensities are linear, Unity's mean what the engine's do.
    pub(super) fn engine_intensity(&self, intensity: f32) -> f32 {
        if self.stage.has_linear_intensity { Brightness::intensity_from_linear(intensity.max(0.0)) } else { intensity }
    }

    /// The engine's lights have no layers, so one that is meant for some shines on all or on none.
    fn may_light_everything(&mut self, beam: Beam) -> bool {
        let share = self.stage.share_on(self.fields["m_CullingMask"]["m_Bits"].int_or(-1) as u32);
        let shines = if beam == Beam::Directional { share >= 0.5 } else { share > 0.0 };
        if !shines {
            self.approximated("a light for players or a few layers only is switched off, since lights have no layers");
        } else if share < 1.0 {
            self.approximated("a light that leaves out some layers shines on them too");
        }
        shines
    }

    pub(super) fn camera(&mut self) {
        let fields = self.fields;
        let projection = if fields["orthographic"].flag_or(false) {
            Projection::Orthographic { half_height: fields["orthographic size"].float_or(5.0) }
        } else {
            Projection::Perspective { vertical_fov_radians: fields["field of view"].float_or(60.0).to_radians() }
        };
        let mut camera = Camera::new(projection, fields["near clip plane"].float_or(0.3));
        camera.far = Some(fields["far clip plane"].float_or(1000.0));
        camera.background =
            (fields["m_ClearFlags"].int() == Some(SOLID_COLOR)).then(|| fields["m_BackGroundColor"].color());
        self.add(camera);
    }

    pub(super) fn reflection_probe(&mut self) {
        let fields = self.fields;
        let mut probe = ReflectionProbe::default();
        // A baked one gets its picture from the scene's lighting data.
        probe.source = match (fields["m_Mode"].int_or(0), fields["m_CustomBakedTexture"].reference()) {
            (1, _) if fields["m_RefreshMode"].int() == Some(1) => ProbeSource::Realtime,
            (2, Some(picture)) => {
                let image = self.assets.texture(picture, &self.tree.scene.path(self.node)).image;
                ProbeSource::Baked(Arc::new(Cubemap::from_image(image)))
            }
            _ => ProbeSource::OnChanges,
        };
        probe.size = fields["m_BoxSize"].vec3_or(probe.size);
        probe.offset = fields["m_BoxOffset"].vec3_or(Vec3::ZERO);
        probe.box_projection = fields["m_BoxProjection"].flag_or(false);
        probe.blend_distance = fields["m_BlendDistance"].float_or(probe.blend_distance);
        probe.importance = fields["m_Importance"].int_or(1) as i32;
        probe.intensity = fields["m_IntensityMultiplier"].float_or(1.0);
        probe.resolution = fields["m_Resolution"].int_or(128).clamp(16, 2048) as u32;
        probe.hdr = fields["m_HDR"].flag_or(true);
        probe.near = fields["m_NearClip"].float_or(probe.near);
        probe.far = fields["m_FarClip"].float_or(probe.far);
        probe.background =
            (fields["m_ClearFlags"].int() == Some(SOLID_COLOR)).then(|| fields["m_BackGroundColor"].color());
        probe.enabled = self.is_enabled();
        self.add(probe);
    }

    pub(super) fn render_settings(&mut self) {
        let fields = self.fields;
        let has_sky = fields["m_SkyboxMaterial"].reference().is_some();
        if has_sky {
            let mut skybox = Skybox::new(self.material(&fields["m_SkyboxMaterial"]));
            // Without a chosen sun, Unity takes the brightest directional light.
            let suns = self.tree.scene.nodes().filter_map(|(id, node)| match node.component::<Light>()? {
                Light { beam: Beam::Directional, brightness: Brightness::Engine(value), .. } => Some((id, *value)),
                _ => None,
            });
            skybox.sun = self.node_at(&fields["m_Sun"]).or(suns.max_by(|a, b| a.1.total_cmp(&b.1)).map(|sun| sun.0));
            self.add(skybox);
        }
        let sky = fields["m_AmbientSkyColor"].color();
        self.add(match fields["m_AmbientMode"].int_or(0) {
            0 if has_sky => AmbientLight::Sky { intensity: fields["m_AmbientIntensity"].float_or(1.0) },
            1 => {
                let (horizon, ground) =
                    (fields["m_AmbientEquatorColor"].color(), fields["m_AmbientGroundColor"].color());
                AmbientLight::Gradient { sky, horizon, ground }
            }
            _ => AmbientLight::Flat(sky),
        });
        if fields["m_Fog"].flag_or(false) {
            let density = fields["m_FogDensity"].float_or(0.01);
            let falloff = match fields["m_FogMode"].int_or(3) {
                1 => FogFalloff::Linear {
                    start: fields["m_LinearFogStart"].float_or(0.0),
                    end: fields["m_LinearFogEnd"].float_or(300.0),
                },
                2 => FogFalloff::Exponential { density },
                _ => FogFalloff::ExponentialSquared { density },
            };
            self.add(Fog::new(fields["m_FogColor"].color(), falloff));
        }
    }
}

/// Linear RGB, with 1 as the largest, by Krystek's fit of the Planckian locus.
fn black_body(kelvin: f32) -> Vec3 {
    let kelvin = kelvin.clamp(1000.0, 20_000.0);
    let curve = |terms: [f32; 3]| Vec3::from(terms).dot(Vec3::new(1.0, kelvin, kelvin * kelvin));
    let u = curve([0.860_118, 1.541_183e-4, 1.286_412e-7]) / curve([1.0, 8.424_202e-4, 7.081_452e-7]);
    let v = curve([0.317_399, 4.228_062e-5, 4.204_817e-8]) / curve([1.0, -2.897_418e-5, 1.614_561e-7]);
    let xyz = Vec3::new(3.0 * u, 2.0 * v, 4.0 - u - 10.0 * v);
    let rows = [[3.2406, -1.5372, -0.4986], [-0.9689, 1.8758, 0.0415], [0.0557, -0.204, 1.057]];
    let rgb = Vec3::from(rows.map(|row| Vec3::from(row).dot(xyz))).max(Vec3::ZERO);
    rgb / rgb.max_element()
}
