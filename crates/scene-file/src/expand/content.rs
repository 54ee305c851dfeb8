//! From the tables for shapes, text, media, the environment and interaction to the scene model's components.
//!
//! In an override, what a table leaves out stays as the source has it.

use std::path::PathBuf;
use std::sync::Arc;

use glam::{Vec2, Vec3};
use resobridge_importers::audio;
use resobridge_scene::components::{
    Align, AmbientLight, AudioSource, Emitter, Grabbable, LodGroup, LodLevel, MeshRenderer, Mirror, Particles,
    Playback, ProbeSource, ReflectionProbe, Rolloff, SkinnedMeshRenderer, Skybox, SpawnPoint, Speaker, Text, Video,
    VideoLocation,
};
use resobridge_scene::{Cubemap, Material, NodeId, Primitive, Property, SourceComponent, Texture};

use super::Mentioned;
use super::components::{or, put, refuse_unused};
use super::nodes::FileExpansion;
use crate::error::Result;
use crate::format::content::{self as tables, EmitterType, Horizontal, ShapeType, Vertical};
use crate::format::v1;
use crate::path::Paths;
use crate::place::Place;

/// Copies each of these keys that the table has to the field of the same name.
macro_rules! take {
    ($component:expr, $table:expr, $($key:ident),*) => {$(
        if let Some(value) = &$table.$key {
            $component.$key = value.clone().into();
        }
    )*};
}

impl FileExpansion<'_, '_> {
    pub fn add_content(&mut self, id: NodeId, table: &v1::Node, place: &Place) -> Result<()> {
        if let Some(table) = &table.shape {
            let shape = primitive(table, &place.key("shape"))?;
            let build = |name: &String| self.expander.files.cached(name, (), |_| Arc::new(shape.mesh()));
            let mesh = self.expander.shapes.entry(format!("{shape:?}")).or_insert_with_key(build);
            let (mesh, node) = (Arc::clone(mesh), &mut self.tree[id]);
            let old = node.component::<MeshRenderer>().and_then(|old| old.materials.first());
            let material = Arc::clone(old.unwrap_or(&self.expander.plain_material));
            node.components.retain(|old| old.downcast::<SkinnedMeshRenderer>().is_none());
            put(node, MeshRenderer::new(mesh, vec![material]));
        }
        self.change(id, &table.text, |_, table, old| text(table, old, &place.key("text")))?;
        self.change(id, &table.audio, |this, table, old| this.audio(table, old, &place.key("audio")))?;
        self.change(id, &table.skybox, |this, table, old| this.skybox(table, old, &place.key("skybox")))?;
        self.change(id, &table.ambient, |_, table, _| ambient(table, &place.key("ambient")))?;
        self.change(id, &table.probe, |this, table, old| this.probe(table, old, &place.key("probe")))?;
        self.change(id, &table.particles, |this, table, old| this.particles(table, old, &place.key("particles")))?;
        self.change(id, &table.mirror, |_, table, old: Option<Mirror>| {
            let mut mirror = old.unwrap_or_default();
            take!(mirror, table, normal, resolution, tint);
            Ok(mirror)
        })?;
        self.change(id, &table.spawn, |_, table, old: Option<SpawnPoint>| {
            let mut spawn = old.unwrap_or_default();
            take!(spawn, table, radius);
            Ok(spawn)
        })?;
        self.change(id, &table.grabbable, |_, table, old: Option<Grabbable>| {
            let mut grabbable = old.unwrap_or_default();
            take!(grabbable, table, scalable, enabled);
            Ok(grabbable)
        })?;
        table.video.as_ref().map_or(Ok(()), |table| self.add_video(id, table, &place.key("video")))
    }

    fn change<T, C: SourceComponent + Clone>(
        &mut self,
        id: NodeId,
        table: &Option<T>,
        build: impl FnOnce(&mut Self, &T, Option<C>) -> Result<C>,
    ) -> Result<()> {
        if let Some(table) = table {
            let component = build(self, table, self.tree[id].component().cloned())?;
            put(&mut self.tree[id], component);
        }
        Ok(())
    }

    /// The components that name other nodes, once those are in their places.
    pub fn link_content(&mut self, id: NodeId, table: &v1::Node, place: &Place) {
        if let Some((path, mut skybox)) =
            table.skybox.as_ref().and_then(|sky| sky.sun.as_ref()).zip(self.tree[id].component::<Skybox>().cloned())
        {
            let place = place.key("skybox").key("sun");
            skybox.sun = self.find_or_warn(NodeId::ROOT, path, &place);
            skybox.sun.into_iter().for_each(|sun| self.expander.mention(&place, Mentioned::Node(sun)));
            put(&mut self.tree[id], skybox);
        }
        let Some(lod) = table.lod.as_ref().filter(|_| !self.tree[id].incomplete) else { return };
        let mut group = LodGroup::new(Vec::new());
        group.cross_fade = lod.cross_fade;
        for (index, level) in lod.levels.iter().enumerate() {
            let top = self.find_or_warn(id, &level.node, &place.key("lod").key("levels").index(index));
            let mut nodes = top.map(|top| self.tree.subtree(top)).unwrap_or_default();
            nodes.retain(|&id| {
                let node = &self.tree[id];
                node.component::<MeshRenderer>().is_some() || node.component::<SkinnedMeshRenderer>().is_some()
            });
            group.levels.push(LodLevel::new(level.screen_height.0, nodes));
        }
        put(&mut self.tree[id], group);
    }

    fn find_or_warn(&mut self, from: NodeId, path: &str, place: &Place) -> Option<NodeId> {
        self.tree.find(from, path).map_err(|cause| self.warn(place, "reference-not-found", cause)).ok()
    }

    fn declared_material(&mut self, name: &str, place: &Place) -> Result<Arc<Material>> {
        self.expander.mention(place, Mentioned::Material(name.to_owned()));
        self.palette.get(name, None, place)
    }

    fn audio(&mut self, table: &tables::Media, old: Option<AudioSource>, place: &Place) -> Result<AudioSource> {
        refuse_unused(place, "`audio`", &[("url", table.url.is_some()), ("screen", table.screen.is_some())])?;
        let mut source = old.unwrap_or_else(|| AudioSource::new(None));
        if let Some(file) = &table.file {
            let (path, files) = (self.expander.file_at(&place.key("file"), file), self.expander.files);
            let read = |path: &PathBuf| files.cached(path, (), |files| Arc::new(audio::from_file(path, files)));
            let clip = self
                .expander
                .clips
                .entry(self.expander.locations.identity(&path, self.expander.files))
                .or_insert_with_key(read);
            source.clip = Some(Arc::clone(clip));
        }
        play(table, &mut source.playback, &mut source.speaker);
        Ok(source)
    }

    fn add_video(&mut self, id: NodeId, table: &tables::Media, place: &Place) -> Result<()> {
        let old = self.tree[id].component::<Video>().cloned();
        let location = match (&table.url, &table.file, &old) {
            (Some(url), None, _) => VideoLocation::Url(url.clone()),
            (None, Some(file), _) => match self.expander.files.open(&self.expander.file_at(&place.key("file"), file)) {
                Ok(file) => VideoLocation::File(file),
                Err(cause) => {
                    self.mark_unreadable(id, &place.key("file"), cause);
                    return Ok(());
                }
            },
            (None, None, Some(old)) => old.location.clone(),
            (None, None, None) if self.tree[id].incomplete => return Ok(()),
            _ => return Err(place.error("a video has either a `url` or a `file`")),
        };
        let mut video = old.unwrap_or_else(|| Video::new(location.clone()));
        video.location = location;
        video.screen = table.screen.map(Vec2::from).or(video.screen);
        play(table, &mut video.playback, &mut video.speaker);
        put(&mut self.tree[id], video);
        Ok(())
    }

    fn skybox(&mut self, table: &tables::Skybox, old: Option<Skybox>, place: &Place) -> Result<Skybox> {
        let material = match (&table.image, &table.material, &old) {
            (Some(_), Some(_), _) => return Err(place.error("a skybox has either an `image` or a `material`")),
            (Some(file), ..) => {
                let image = self.expander.image(&place.key("image"), file);
                let is_panorama = image.size.x / 2 == image.size.y;
                let (shader, property) =
                    if is_panorama { ("Skybox/Panoramic", "_MainTex") } else { ("Skybox/Cubemap", "_Tex") };
                Arc::new(Material::new("Sky", shader).with(property, Property::Texture(Texture::new(image))))
            }
            (_, Some(name), _) => self.declared_material(name, &place.key("material"))?,
            (.., Some(old)) => Arc::clone(&old.material),
            _ => Arc::new(Material::new("Sky", "Skybox/Procedural")),
        };
        let mut skybox = Skybox::new(material);
        skybox.sun = old.and_then(|old| old.sun);
        Ok(skybox)
    }

    fn probe(&mut self, table: &tables::Probe, old: Option<ReflectionProbe>, place: &Place) -> Result<ReflectionProbe> {
        let mut probe = old.unwrap_or_default();
        take!(probe, table, size, offset, box_projection, blend_distance, importance, intensity, resolution);
        probe.source = match (&table.image, table.realtime) {
            (Some(_), Some(true)) => return Err(place.error("a probe with an `image` is not `realtime`")),
            (Some(file), _) => {
                ProbeSource::Baked(Arc::new(Cubemap::from_image(self.expander.image(&place.key("image"), file))))
            }
            (None, Some(true)) => ProbeSource::Realtime,
            (None, Some(false)) => ProbeSource::OnChanges,
            (None, None) => probe.source,
        };
        Ok(probe)
    }

    fn particles(&mut self, table: &tables::Particles, old: Option<Particles>, place: &Place) -> Result<Particles> {
        let mut particles = old.unwrap_or_default();
        take!(particles, table, rate, burst, max_count, lifetime, speed, size, gravity, world_space);
        if let Some(table) = &table.emitter {
            (particles.emitter, particles.from_shell) = (emitter(table, &place.key("emitter"))?, table.shell);
        }
        if let Some(name) = &table.material {
            particles.material = Some(self.declared_material(name, &place.key("material"))?);
        }
        if let Some(points) = &table.alpha_over_lifetime {
            particles.alpha_over_lifetime = points.iter().map(|point| point.0).collect();
            particles.alpha_over_lifetime.sort_by(|first, second| first[0].total_cmp(&second[0]));
        }
        let radians = table.rotation.map(|degrees| <[f32; 2]>::from(degrees).map(f32::to_radians));
        particles.rotation_radians = radians.unwrap_or(particles.rotation_radians);
        particles.color = table.color.map_or(particles.color, |color| [color.0; 2]);
        particles.color_over_lifetime =
            table.color_over_lifetime.map(|ends| ends.map(Into::into)).or(particles.color_over_lifetime);
        particles.size_over_lifetime = table.size_over_lifetime.map(|ends| ends.0).or(particles.size_over_lifetime);
        particles.sheet = table.sheet.map(Into::into).or(particles.sheet);
        Ok(particles)
    }
}

fn primitive(table: &tables::Shape, place: &Place) -> Result<Primitive> {
    let sides = match table.kind {
        ShapeType::Box => 3,
        ShapeType::Quad | ShapeType::Plane => 2,
        _ => 0,
    };
    let is_long = matches!(table.kind, ShapeType::Capsule | ShapeType::Cylinder | ShapeType::Cone);
    let keys = [
        ("size", table.size.is_some() && sides == 0),
        ("radius", table.radius.is_some() && sides > 0),
        ("height", table.height.is_some() && !is_long),
        ("tube_radius", table.tube_radius.is_some() && table.kind != ShapeType::Torus),
    ];
    refuse_unused(place, "this shape", &keys)?;
    let size: Vec<f32> = table.size.as_ref().map_or(vec![1.0; sides], |size| size.iter().map(|side| side.0).collect());
    if size.len() != sides {
        return Err(place.key("size").error(format_args!("expected {sides} numbers, got {}", size.len())));
    }
    let (radius, height) = (or(table.radius, 0.5), or(table.height, 2.0));
    Ok(match table.kind {
        ShapeType::Box => Primitive::Box { size: Vec3::from_slice(&size) },
        ShapeType::Quad => Primitive::Quad { size: Vec2::from_slice(&size) },
        ShapeType::Plane => Primitive::Plane { size: Vec2::from_slice(&size) },
        ShapeType::Sphere => Primitive::Sphere { radius },
        ShapeType::Capsule => Primitive::Capsule { radius, height },
        ShapeType::Cylinder => Primitive::Cylinder { radius, height },
        ShapeType::Cone => Primitive::Cone { radius, height: or(table.height, 1.0) },
        ShapeType::Torus => Primitive::Torus { radius, tube_radius: or(table.tube_radius, 0.125) },
    })
}

fn text(table: &tables::Text, old: Option<Text>, place: &Place) -> Result<Text> {
    let mut text = old.or(table.text.as_ref().map(Text::new)).ok_or_else(|| place.error("missing key `text`"))?;
    take!(text, table, text, rich, size, color, line_spacing);
    text.bounds = table.bounds.map(Vec2::from).or(text.bounds);
    text.horizontal = table.horizontal.map_or(text.horizontal, |side| match side {
        Horizontal::Left => Align::Start,
        Horizontal::Center => Align::Center,
        Horizontal::Right => Align::End,
    });
    text.vertical = table.vertical.map_or(text.vertical, |side| match side {
        Vertical::Top => Align::Start,
        Vertical::Middle => Align::Center,
        Vertical::Bottom => Align::End,
    });
    Ok(text)
}

fn play(table: &tables::Media, playback: &mut Playback, speaker: &mut Speaker) {
    take!(playback, table, playing, looping, speed);
    take!(speaker, table, volume, spatial_blend, min_distance, max_distance, doppler);
    speaker.rolloff = table.rolloff.map_or(speaker.rolloff, |rolloff| match rolloff {
        tables::Rolloff::Logarithmic => Rolloff::Logarithmic,
        tables::Rolloff::Linear => Rolloff::Linear,
    });
}

fn ambient(table: &tables::Ambient, place: &Place) -> Result<AmbientLight> {
    Ok(match (table.intensity, table.color, table.gradient) {
        (intensity, None, None) => AmbientLight::Sky { intensity: or(intensity, 1.0) },
        (None, Some(color), None) => AmbientLight::Flat(color.0),
        (None, None, Some([sky, horizon, ground])) => {
            AmbientLight::Gradient { sky: sky.0, horizon: horizon.0, ground: ground.0 }
        }
        _ => return Err(place.error("ambient light has one of `intensity`, `color` and `gradient`")),
    })
}

fn emitter(table: &tables::Emitter, place: &Place) -> Result<Emitter> {
    let keys = [
        ("size", table.size.is_some() && table.kind != EmitterType::Box),
        ("radius", table.radius.is_some() && table.kind == EmitterType::Box),
        ("angle", table.angle.is_some() && table.kind != EmitterType::Cone),
    ];
    refuse_unused(place, "this emitter", &keys)?;
    let radius = or(table.radius, 0.1);
    Ok(match table.kind {
        EmitterType::Sphere => Emitter::Sphere { radius },
        EmitterType::Box => Emitter::Box { size: table.size.map_or(Vec3::ONE, Vec3::from) },
        EmitterType::Cone => Emitter::Cone { radius, half_angle_radians: or(table.angle, 25.0).to_radians() },
        EmitterType::Circle => Emitter::Circle { radius },
    })
}
