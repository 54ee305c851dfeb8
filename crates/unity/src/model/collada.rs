//! COLLADA's still meshes, nodes and materials, as Unity lays them out.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Affine3A, Mat4, Quat, Vec2, Vec3, Vec4};
use resobridge_scene::components::MeshRenderer;
use resobridge_scene::limits::{TRIANGLES, VERTICES};
use resobridge_scene::{
    AssetError, Color, Diagnostic, Image, Material, Mesh, MeshData, MeshPart, Node, NodeId, Property, Scene, Texture,
    Transform,
};
use roxmltree::{Document, Node as Element, ParsingOptions};

use crate::limits::{Budget, COLLADA_NESTING, COLLADA_NODES, COLLADA_NUMBERS, VALUES};

const MIRROR: Vec3 = Vec3::new(-1.0, 1.0, 1.0);

type Source = Arc<(Vec<f32>, usize)>;

struct Reader<'a> {
    by_id: HashMap<&'a str, Element<'a, 'a>>,
    metres: f32,
    scene: Scene,
    /// Each with its parts' material symbols.
    meshes: HashMap<&'a str, (Arc<Mesh>, Vec<&'a str>)>,
    materials: HashMap<&'a str, Arc<Material>>,
    sources: HashMap<roxmltree::NodeId, Source>,
    nodes: Budget,
    numbers: Budget,
}

fn named<'a>(parent: Element<'a, 'a>, name: &'static str) -> impl Iterator<Item = Element<'a, 'a>> {
    parent.children().filter(move |child| child.has_tag_name(name))
}

fn below<'a>(parent: Element<'a, 'a>, name: &str) -> Option<Element<'a, 'a>> {
    parent.descendants().find(|own| own.has_tag_name(name))
}

fn numbers<T: std::str::FromStr + Default>(element: Option<Element<'_, '_>>) -> Vec<T> {
    let text = element.and_then(|own| own.text()).unwrap_or_default();
    text.split_ascii_whitespace().map(|word| word.parse().unwrap_or_default()).collect()
}

fn label<'a>(element: Element<'a, 'a>) -> &'a str {
    element.attribute("name").or(element.attribute("id")).unwrap_or_default()
}

/// Lengths are multiplied by `scale`, and by the file's unit if it `uses_unit`.
pub(super) fn read(bytes: &[u8], scale: f32, uses_unit: bool) -> Result<Scene, String> {
    let text = String::from_utf8_lossy(bytes);
    check_nesting(&text)?;
    let options = ParsingOptions { nodes_limit: VALUES.most() as u32, ..ParsingOptions::default() };
    let document = Document::parse_with_options(&text, options).map_err(|cause| format!("it is not XML: {cause}"))?;
    let (root, asset) = (document.root_element(), named(document.root_element(), "asset").next());
    let unit = asset.and_then(|asset| below(asset, "unit")?.attribute("meter")?.parse::<f32>().ok());
    let mut reader = Reader {
        by_id: root.descendants().filter_map(|own| Some((own.attribute("id")?, own))).collect(),
        metres: scale * unit.filter(|unit| uses_unit && unit.is_normal()).unwrap_or(1.0),
        scene: Scene::new(""),
        meshes: HashMap::new(),
        materials: HashMap::new(),
        sources: HashMap::new(),
        nodes: Budget::new(COLLADA_NODES),
        numbers: Budget::new(COLLADA_NUMBERS),
    };
    let chosen = below(root, "instance_visual_scene").and_then(|own| reader.target(own, "url"));
    let top = chosen.or(below(root, "visual_scene")).ok_or("it has no scene")?;
    let upright = match asset.and_then(|asset| below(asset, "up_axis")?.text()).map(str::trim) {
        Some("Z_UP") => Mat4::from_rotation_x(-std::f32::consts::FRAC_PI_2),
        Some("X_UP") => Mat4::from_rotation_z(std::f32::consts::FRAC_PI_2),
        _ => Mat4::IDENTITY,
    };
    named(top, "node").try_for_each(|node| reader.add_node(node, NodeId::ROOT, upright, 0))?;
    if ["animation", "instance_controller"].iter().any(|name| below(root, name).is_some()) {
        let message = "the skins and animations of a COLLADA model are left out";
        reader.scene.diagnostics.push(Diagnostic::warning("unity-approximated", message).remedy("export it as FBX"));
    }
    Ok(reader.scene)
}

/// The parser recurses, so this comes first.
fn check_nesting(text: &str) -> Result<(), String> {
    let mut depth = 0_usize;
    for tag in text.split('<').skip(1).map(|rest| rest.split('>').next().unwrap_or_default()) {
        match tag.as_bytes() {
            [b'/', ..] => depth = depth.saturating_sub(1),
            [b'!' | b'?', ..] | [.., b'/'] => {}
            _ => depth += 1,
        }
        COLLADA_NESTING.check("it", depth)?;
    }
    Ok(())
}

impl<'a> Reader<'a> {
    fn target(&self, element: Element<'a, 'a>, attribute: &str) -> Option<Element<'a, 'a>> {
        self.by_id.get(element.attribute(attribute)?.trim_start_matches('#')).copied()
    }

    fn add(&mut self, parent: NodeId, node: Node) -> Result<NodeId, String> {
        self.nodes.spend("it", 1).map(|()| self.scene.add(parent, node))
    }

    fn add_node(&mut self, element: Element<'a, 'a>, parent: NodeId, outer: Mat4, depth: usize) -> Result<(), String> {
        COLLADA_NESTING.check("it", depth)?;
        self.numbers.spend("it", element.children().count())?;
        let matrix = element.children().filter_map(step).fold(outer, |matrix, step| matrix * step);
        let mut pose =
            Transform::from_matrix(Affine3A::from_mat4(Mat4::from_scale(MIRROR) * matrix * Mat4::from_scale(MIRROR)));
        pose.position *= self.metres;
        let id = self.add(parent, Node::new(label(element)).at(pose))?;
        let instances: Vec<_> =
            named(element, "instance_geometry").chain(named(element, "instance_controller")).collect();
        for instance in &instances {
            let Some(renderer) = self.renderer(*instance)? else { continue };
            let holder = if instances.len() > 1 { self.add(id, Node::new(&renderer.mesh.name))? } else { id };
            self.scene[holder].add(renderer);
        }
        let shared: Vec<_> = named(element, "instance_node").filter_map(|own| self.target(own, "url")).collect();
        named(element, "node").chain(shared).try_for_each(|child| self.add_node(child, id, Mat4::IDENTITY, depth + 1))
    }

    fn renderer(&mut self, instance: Element<'a, 'a>) -> Result<Option<MeshRenderer>, String> {
        let direct = self.target(instance, "url");
        let skinned = direct.and_then(|own| self.target(named(own, "skin").next()?, "source"));
        let Some((geometry, id)) = skinned.or(direct).and_then(|own| Some((own, own.attribute("id")?))) else {
            return Ok(None);
        };
        if !self.meshes.contains_key(id) {
            let mesh = self.mesh(geometry)?;
            self.meshes.insert(id, mesh);
        }
        let (mesh, symbols) = self.meshes[id].clone();
        let bindings = instance.descendants().filter(|own| own.has_tag_name("instance_material"));
        let bound: HashMap<_, _> =
            bindings.filter_map(|own| Some((own.attribute("symbol")?, self.target(own, "target")?))).collect();
        self.numbers.spend("it", symbols.len() + bound.len())?;
        let materials = symbols.iter().map(|symbol| self.material(bound.get(symbol).copied())).collect();
        Ok((!symbols.is_empty()).then(|| MeshRenderer::new(mesh, materials)))
    }

    fn mesh(&mut self, geometry: Element<'a, 'a>) -> Result<(Arc<Mesh>, Vec<&'a str>), String> {
        let (mut parts, mut symbols) = (Vec::new(), Vec::new());
        let is_surface = |own: &Element<'_, '_>| ["triangles", "polylist", "polygons"].contains(&own.tag_name().name());
        for faces in named(geometry, "mesh").flat_map(|mesh| mesh.children()).filter(is_surface) {
            let part = self.part(faces).map_err(|cause| format!("{cause} in {:?}", label(geometry)))?;
            symbols.extend((!part.indices.is_empty()).then(|| faces.attribute("material").unwrap_or_default()));
            parts.extend((!part.indices.is_empty()).then_some(part));
        }
        Ok((Arc::new(Mesh::from_data(label(geometry), MeshData::new(parts))), symbols))
    }

    /// Its numbers, and how many make one element.
    fn source(&mut self, input: Element<'a, 'a>) -> Option<Source> {
        let source = self.target(input, "source")?;
        let read = || {
            let stride = below(source, "accessor").and_then(|own| own.attribute("stride")?.parse().ok());
            Arc::new((numbers(named(source, "float_array").next()), stride.unwrap_or(1)))
        };
        Some(Arc::clone(self.sources.entry(source.id()).or_insert_with(read)))
    }

    fn part(&mut self, faces: Element<'a, 'a>) -> Result<MeshPart, String> {
        let offset = |input: Element<'_, '_>| {
            input.attribute("offset").and_then(|own| own.parse::<u8>().ok()).map_or(0, usize::from)
        };
        let width = named(faces, "input").map(offset).max().unwrap_or(0) + 1;
        let mut inputs = Vec::new();
        for input in named(faces, "input").take(16) {
            let vertices = self.target(input, "source").filter(|own| own.has_tag_name("vertices"));
            for own in vertices.map_or_else(|| vec![input], |vertices| named(vertices, "input").take(16).collect()) {
                inputs.extend(
                    self.source(own)
                        .map(|source| (own.attribute("semantic").unwrap_or_default(), offset(input), source)),
                );
            }
        }
        let lists: Vec<Vec<usize>> = named(faces, "p").map(|list| numbers(Some(list))).collect();
        let corners: Vec<&[usize]> = lists.iter().flat_map(|list| list.chunks_exact(width)).collect();
        self.numbers.spend("it", corners.len() * inputs.len())?;
        let sizes = match faces.tag_name().name() {
            "polylist" => numbers(named(faces, "vcount").next()),
            "polygons" => lists.iter().map(|list| list.len() / width).collect(),
            _ => vec![3; corners.len() / 3],
        };
        let (mut known, mut unique) = (HashMap::new(), Vec::new());
        let mut vertex = |corner| {
            *known.entry(corner).or_insert_with(|| {
                unique.push(corner);
                unique.len() as u32 - 1
            })
        };
        let (mut indices, mut rest) = (Vec::new(), &corners[..]);
        for size in sizes {
            let face = rest.split_off(..size).ok_or("faces are cut short")?;
            // The mirror turns the winding round.
            indices.extend(face.windows(2).skip(1).flat_map(|pair| [face[0], pair[1], pair[0]]).map(&mut vertex));
        }
        VERTICES.check("it", unique.len()).and_then(|()| TRIANGLES.check("it", indices.len() / 3))?;
        let mut part = MeshPart::triangles(Vec::new(), indices);
        for (semantic, offset, source) in inputs {
            let values: Vec<Vec4> = unique
                .iter()
                .map(|corner| element(&source, corner[offset]))
                .collect::<Option<_>>()
                .ok_or("an index is out of range")?;
            let values = values.into_iter();
            match semantic {
                "POSITION" => part.positions = values.map(|own| own.truncate() * MIRROR * self.metres).collect(),
                "NORMAL" => part.normals = values.map(|own| (own.truncate() * MIRROR).normalize_or(Vec3::Y)).collect(),
                "TEXCOORD" => part.uvs.push(values.map(|own| Vec2::new(own.x, own.y)).collect()),
                "COLOR" => part.colors = values.collect(),
                _ => {}
            }
        }
        if part.positions.len() == unique.len() { Ok(part) } else { Err("faces have no positions".into()) }
    }

    /// Under the names of an FBX's, from which Unity makes the same Standard material.
    fn material(&mut self, element: Option<Element<'a, 'a>>) -> Arc<Material> {
        let key = element.and_then(|own| own.attribute("id")).unwrap_or_default();
        if let Some(known) = self.materials.get(key) {
            return Arc::clone(known);
        }
        let effect = element.and_then(|own| self.target(below(own, "instance_effect")?, "url"));
        let input = |name| effect.and_then(|effect| below(effect, name));
        let color = |name, usual| {
            let rgba = numbers::<f32>(input(name).and_then(|own| below(own, "color")));
            Property::Color(Color::Srgb(
                rgba.first_chunk().map(|own| Vec4::from(*own)).filter(|own| own.is_finite()).unwrap_or(usual),
            ))
        };
        let mut material = Material::new(element.map_or("", label), "FBX/COLLADA")
            .with("baseColor", color("diffuse", Vec4::ONE))
            .with("emissiveColor", color("emission", Vec4::W));
        if let Some(name) = effect.zip(input("diffuse")).and_then(|(effect, own)| self.image_name(effect, own)) {
            let image = Image::unavailable(name, AssetError::new("it is not in the project"));
            material = material.with("baseColorTexture", Property::Texture(Texture::new(Arc::new(image))));
        }
        Arc::clone(self.materials.entry(key).or_insert(Arc::new(material)))
    }

    /// A texture names an image, or a sampler that names a surface that names one.
    fn image_name(&self, effect: Element<'a, 'a>, input: Element<'a, 'a>) -> Option<String> {
        let mut name = below(input, "texture")?.attribute("texture")?;
        for link in ["source", "init_from"] {
            let parameter = effect.descendants().find(|own| own.attribute("sid") == Some(name));
            name = parameter.and_then(|own| below(own, link)?.text()).map_or(name, str::trim);
        }
        let path = below(*self.by_id.get(name)?, "init_from")?.text()?.trim();
        Some(path.rsplit(['/', '\\']).next()?.replace("%20", " "))
    }
}

/// What is missing of four numbers is as in an opaque black.
fn element(source: &Source, index: usize) -> Option<Vec4> {
    let (all, stride) = &**source;
    let own = all.get(index.checked_mul(*stride)?..)?.get(..*stride)?;
    Some(Vec4::from([0, 1, 2, 3].map(|at| own.get(at).copied().filter(|own| own.is_finite()).unwrap_or(Vec4::W[at]))))
}

fn step(element: Element<'_, '_>) -> Option<Mat4> {
    let kind =
        Some(element.tag_name().name()).filter(|name| ["matrix", "translate", "scale", "rotate"].contains(name))?;
    let matrix = match (kind, &numbers::<f32>(Some(element))[..]) {
        ("matrix", all) => Mat4::from_cols_array(all.first_chunk()?).transpose(),
        ("translate", &[x, y, z]) => Mat4::from_translation(Vec3::new(x, y, z)),
        ("scale", &[x, y, z]) => Mat4::from_scale(Vec3::new(x, y, z)),
        ("rotate", &[x, y, z, degrees]) => {
            Mat4::from_quat(Quat::from_axis_angle(Vec3::new(x, y, z).try_normalize()?, degrees.to_radians()))
        }
        _ => return None,
    };
    matrix.is_finite().then_some(matrix)
}
