//! Lighting one body's lightmap. Everything is lazy, and what several bodies need is worked out once.

use std::collections::BTreeMap;
use std::f32::consts::TAU;
use std::sync::{Arc, OnceLock};

use glam::{UVec2, Vec2, Vec3};
use resobridge_scene::components::Baking;
use resobridge_scene::{Asset, AssetError, AssetSource, ContentId, HdrPixels, Image, Texture};

use crate::patch::Atlas;
use crate::raster::{self, Texel};
use crate::smoothing::Grid;
use crate::tracer::{Tracer, lifted};
use crate::{Body, Lamp, Layout, Stage};

/// Raise it when the same stage gets another picture.
const VERSION: u8 = 1;
/// Rays are averaged over cells of this many texels.
const CELL_TEXELS: f32 = 3.0;
/// A texel that sees mostly the backs of faces is inside something. It counts this little.
const BURIED_WEIGHT: f32 = 0.01;
/// A rare ray that finds a bright spot counts as this many times the body's mean at most.
const BRIGHTEST_RAY: f32 = 30.0;
/// Of a body's mean light, this much is taken to come evenly from all around, by ways that rays do not find.
const EVEN_SHARE: f32 = 0.1;
/// Lamps are dimmed to fit the source's bake, but no further than this, since that mean includes hidden faces.
const LEAST_DIMMING: f32 = 0.5;
/// A real-time lamp's shadows get a finer map than the bake, up to this many times.
const MOST_REFINING: f32 = 4.0;
const FINE_TEXELS_PER_METRE: f32 = 16.0;

/// Makes lightmaps for the bodies of one stage.
pub struct Baker {
    stage: Stage,
    /// Without one, a single tracer serves for both.
    has_moving_body: bool,
    /// Of what was baked, and of everything.
    tracers: [OnceLock<Tracer>; 2],
    content_ids: [OnceLock<ContentId>; 2],
    atlases: BTreeMap<usize, OnceLock<Result<Atlas, AssetError>>>,
    /// For each body, by the source's bake.
    means: OnceLock<Vec<Vec3>>,
}

fn address(texture: &Texture) -> usize {
    Arc::as_ptr(&texture.image).addr()
}

impl Baker {
    /// It does no work yet.
    pub fn new(stage: Stage) -> Arc<Self> {
        let lightmaps = stage.bodies.iter().filter_map(|body| body.lightmap.as_ref());
        let atlases = lightmaps.map(|lightmap| (address(lightmap), OnceLock::new())).collect();
        let (tracers, content_ids, means) = Default::default();
        let has_moving_body = stage.bodies.iter().any(|body| !body.is_static);
        Arc::new(Self { stage, has_moving_body, tracers, content_ids, atlases, means })
    }

    /// Whether a lamp shines on the body that its lightmap lacks.
    pub fn lacks_light(&self, body: usize) -> bool {
        !self.lamps_on(&self.stage.bodies[body], false).is_empty()
    }

    /// All the light on a body, for [`Layout::mesh`]. On the mesh's own UVs that is the source's lightmap, plus the
    /// lamps that it lacks. Otherwise the body is lit from the stage, as brightly as the source's lightmap is.
    pub fn lightmap(self: &Arc<Self>, body: usize, layout: &Layout, name: &str) -> Image {
        let job = Job { baker: Arc::clone(self), body, layout: layout.clone() };
        Image::from_hdr(name, UVec2::splat(layout.side), Asset::new(job))
    }

    fn lamps_on(&self, body: &Body, baked: bool) -> Vec<&Lamp> {
        let bounds = body.bounds();
        self.stage
            .lamps
            .iter()
            .filter(|lamp| (lamp.baking == Baking::Whole) == baked && lamp.reaches(body, bounds))
            .collect()
    }

    fn tracer(&self, with_all: bool) -> &Tracer {
        let with_all = with_all && self.has_moving_body;
        self.tracers[usize::from(with_all)]
            .get_or_init(|| Tracer::new(&self.stage.bodies, |body| with_all || body.is_static))
    }

    fn atlas(&self, lightmap: &Texture) -> Result<&Atlas, AssetError> {
        self.atlases[&address(lightmap)].get_or_init(|| Atlas::load(&lightmap.image)).as_ref().map_err(Clone::clone)
    }

    fn means(&self) -> &[Vec3] {
        self.means.get_or_init(|| {
            let mut neighbours = BTreeMap::<usize, Vec<&Texture>>::new();
            let lightmaps = || self.stage.bodies.iter().map(|body| body.lightmap.as_ref());
            lightmaps().flatten().for_each(|own| neighbours.entry(address(own)).or_default().push(own));
            let mean = |own: &Texture| Some(self.atlas(own).ok()?.mean(own, &neighbours[&address(own)]));
            lightmaps().map(|own| own.and_then(mean).unwrap_or_default()).collect()
        })
    }

    fn content_id(&self, with_all: bool) -> ContentId {
        *self.content_ids[usize::from(with_all)].get_or_init(|| {
            let lamps = self.stage.lamps.iter().filter(|lamp| with_all || lamp.baking != Baking::None);
            let lamps = format!("{VERSION} {:?} {:?} {}", lamps.collect::<Vec<_>>(), self.stage.sky, self.stage.rays);
            let bodies = self.stage.bodies.iter().filter(|body| with_all || body.is_static);
            let mut described: Vec<String> = bodies.map(describe).collect();
            // The order of nodes changes no light.
            described.sort_unstable();
            described.iter().fold(ContentId::of(lamps.as_bytes()), |id, body| id.and(body.as_bytes()))
        })
    }

    /// What comes to `texel` from other surfaces and the sky, and whether it is out in the open.
    fn gather(&self, texel: &Texel, brightest: f32) -> (Vec3, bool) {
        let (tracer, from, (side, up)) =
            (self.tracer(false), lifted(texel.point, texel.face), texel.normal.any_orthonormal_pair());
        let (mut sum, mut backs, rays) = (Vec3::ZERO, 0, self.stage.rays.max(1));
        for ray in 0..rays {
            let [radius_squared, angle] = evenly_spread(scrambled(texel.index).wrapping_add(ray)).into();
            let flat = Vec2::from_angle(TAU * angle) * radius_squared.sqrt();
            let direction = (side * flat.x + up * flat.y + texel.normal * (1.0 - radius_squared).sqrt()).normalize();
            // A smooth normal can send a ray into its own triangle.
            let direction = if direction.dot(texel.face) < 0.0 { direction.reflect(texel.face) } else { direction };
            sum += match tracer.first_hit(from, direction) {
                None => self.stage.sky[0].lerp(self.stage.sky[1], direction.y / 2.0 + 0.5),
                Some(hit) if hit.face.dot(direction) > 0.0 => {
                    backs += 1;
                    Vec3::ZERO
                }
                Some(hit) => {
                    let finish = self.stage.bodies[hit.body].finishes[hit.submesh].unwrap_or_default();
                    let direct = self.one_lamp_on(lifted(hit.point, hit.face), hit.face, angle);
                    finish.emission + finish.albedo * (direct + self.means()[hit.body]) / 2.0
                }
            }
            .clamp_length_max(brightest);
        }
        (sum / rays as f32, 2 * backs <= rays)
    }

    /// Estimates all baked lamps from one shadow ray, to a lamp that `pick` chooses by its strength there.
    fn one_lamp_on(&self, point: Vec3, normal: Vec3, mut pick: f32) -> Vec3 {
        let (mut chosen, mut total) = (None, 0.0);
        for lamp in self.stage.lamps.iter().filter(|lamp| lamp.baking != Baking::None && lamp.hidden_by.is_none()) {
            let Some((.., light)) = lamp.seen_from(point, normal).filter(|(.., light)| light.element_sum() > 0.0)
            else {
                continue;
            };
            total += light.element_sum();
            let chance = light.element_sum() / total;
            if pick < chance {
                (chosen, pick) = (Some((lamp, light.element_sum())), pick / chance);
            } else {
                pick = (pick - chance) / (1.0 - chance).max(f32::EPSILON);
            }
        }
        chosen.map_or(Vec3::ZERO, |(lamp, own)| self.tracer(false).direct(lamp, point, normal) * total / own)
    }

    fn direct(&self, lamps: &[&Lamp], texel: &Texel, with_all: bool) -> Vec3 {
        let from = lifted(texel.point, texel.face);
        lamps.iter().map(|lamp| self.tracer(with_all).direct(lamp, from, texel.normal)).sum()
    }

    /// Lamps give their true light. The rest of the source's mean is spread as the rays find it.
    fn relit(&self, body: usize, texels: &[Texel], texel_metres: f32) -> Vec<Vec3> {
        let (target, lamps) = (self.means()[body], self.lamps_on(&self.stage.bodies[body], true));
        let (mut grid, mut weights) = (Grid::new(CELL_TEXELS * texel_metres), Vec::new());
        for texel in texels {
            let (light, is_open) = self.gather(texel, BRIGHTEST_RAY * target.length());
            weights.push(if is_open { 1.0 } else { BURIED_WEIGHT } * if texel.is_inside { 1.0 } else { 0.5 });
            grid.add(texel.point, texel.normal, light, weights[weights.len() - 1]);
        }
        let direct: Vec<Vec3> = texels.iter().map(|texel| self.direct(&lamps, texel, false)).collect();
        let found: Vec<Vec3> =
            texels.iter().map(|texel| grid.mean(texel.point, texel.normal) + target * EVEN_SHARE).collect();
        let total = weights.iter().sum::<f32>().max(f32::MIN_POSITIVE);
        let mean = |all: &[Vec3]| all.iter().zip(&weights).map(|(light, weight)| light * *weight).sum::<Vec3>() / total;
        let (mean_direct, mean_found) = (mean(&direct), mean(&found).max(Vec3::splat(1e-9)));
        let room = target.element_sum() * (1.0 - EVEN_SHARE);
        let dimming = (room / mean_direct.element_sum().max(1e-9)).clamp(LEAST_DIMMING, 1.0);
        let rest = (target - mean_direct * dimming).max(target * EVEN_SHARE) / mean_found;
        direct.iter().zip(found).map(|(direct, found)| direct * dimming + found * rest).collect()
    }
}

fn describe(body: &Body) -> String {
    let lightmap = body.lightmap.as_ref().map(|own| (own.image.data.content_id().ok(), own.transform));
    let Body { stage_from_mesh, finishes, is_static, hidden_by, .. } = body;
    format!(
        "{:?} {stage_from_mesh} {finishes:?} {is_static} {hidden_by:?} {lightmap:?}",
        body.mesh.data.content_id().ok()
    )
}

/// The R2 sequence, whose points fill the unit square evenly however many are taken.
fn evenly_spread(index: u32) -> Vec2 {
    const STEPS: [u32; 2] = [0xC13F_A9A9, 0x91E1_0DA5];
    Vec2::from(STEPS.map(|step| (step.wrapping_mul(index) >> 8) as f32 / (1 << 24) as f32))
}

/// Neighbours that took their turns in order would show the sequence as stripes.
fn scrambled(index: usize) -> u32 {
    let mixed = (index as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 32) as u32
}

struct Job {
    baker: Arc<Baker>,
    body: usize,
    layout: Layout,
}

impl AssetSource<HdrPixels> for Job {
    fn content_id(&self) -> Result<ContentId, AssetError> {
        let body = &self.baker.stage.bodies[self.body];
        let own = self.layout.content_id(&body.mesh)?.and(describe(body).as_bytes());
        Ok(own.and(self.baker.content_id(self.baker.lacks_light(self.body)).as_bytes()))
    }

    fn load(&self) -> Result<HdrPixels, AssetError> {
        let (baker, body) = (&self.baker, &self.baker.stage.bodies[self.body]);
        let source = body.lightmap.as_ref().ok_or_else(|| AssetError::new("it has no lightmap"))?;
        let (atlas, laid) = (baker.atlas(source)?, self.layout.apply(&body.mesh.data.load()?)?);
        let atlas_from_laid = source.transform * laid.own_from_laid;
        let size = match self.layout.uv_set {
            Some(_) => refined(atlas_from_laid.transform_vector2(atlas.size()).abs(), body, self.layout.side),
            None => laid.size,
        };
        let (texels, area) = raster::texels(&laid.parts, body.stage_from_mesh, size);
        let place = |index: usize| UVec2::new(index as u32 % size.x, index as u32 / size.x);
        let mut light = vec![Vec3::ZERO; size.element_product() as usize];
        if self.layout.uv_set.is_some() {
            for (index, own) in light.iter_mut().enumerate() {
                *own =
                    atlas.filtered(atlas_from_laid.transform_point2((place(index).as_vec2() + 0.5) / size.as_vec2()));
            }
        } else {
            // What no face reads still shares its block with others when it is compressed.
            light.fill(baker.means()[self.body]);
            let texel_metres = (area / texels.len() as f32).sqrt().max(1e-4);
            texels
                .iter()
                .zip(baker.relit(self.body, &texels, texel_metres))
                .for_each(|(texel, own)| light[texel.index] = own);
        }
        let lamps = baker.lamps_on(body, false);
        texels.iter().for_each(|texel| light[texel.index] += baker.direct(&lamps, texel, true));
        let rows = light.chunks(size.x as usize).rev();
        HdrPixels::new(size, rows.flatten().flat_map(|own| own.extend(1.0).to_array()).collect())
    }
}

/// The size for a patch that has `texels` in the source, within twice `side`.
fn refined(texels: Vec2, body: &Body, side: u32) -> UVec2 {
    let metres = body.bounds().map_or(0.0, |bounds| bounds.size().max_element());
    let longest = texels.max_element().max(1.0);
    let wanted = (metres * FINE_TEXELS_PER_METRE).max(longest).min(longest * MOST_REFINING).min(2.0 * side as f32);
    (texels * wanted / longest).as_uvec2().map(|side| side.clamp(4, 4096).next_multiple_of(4))
}
