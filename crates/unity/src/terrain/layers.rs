//! A terrain's painted layers as materials, under the names of Unity's terrain shader. One material blends four.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Affine2, UVec2, Vec2};
use resobridge_scene::{Asset, AssetError, AssetSource, ContentId, Image, Material, Pixels, Property, Texture, Wrap};

use crate::assets::Assets;
use crate::format::Value;
use crate::limits::TERRAIN_LAYERS;
use crate::project::Problem;

const BLENDED: usize = 4;
/// Of a tile's paint. Less than this is not missed.
const NOTICED_SHARE: f32 = 0.01;

#[derive(Default)]
struct Layer {
    color: Option<Texture>,
    normals: Option<Texture>,
    normal_scale: f32,
    metallic: f32,
    smoothness: f32,
    /// Its file is in the project, and is away or half written.
    is_unreadable: bool,
}

/// Four layers' weights in each image, all of one size.
#[derive(Clone)]
struct Weights {
    images: Vec<Arc<Pixels>>,
    id: ContentId,
}

pub(super) struct Paint {
    name: String,
    layers: Vec<Layer>,
    weights: Weights,
    /// For each tile, how much of each layer it has.
    amounts: Vec<Vec<f32>>,
    /// The layers that are used, from the most to the least.
    ranking: Vec<usize>,
    materials: HashMap<Vec<usize>, Arc<Material>>,
    pub has_dropped_paint: bool,
}

impl Assets {
    /// `size` is the terrain's in metres, and `across` its number of tiles along each side.
    pub(super) fn paint(
        &mut self,
        database: &Value,
        name: &str,
        size: Vec2,
        across: usize,
        user: &str,
    ) -> Result<Paint, Problem> {
        let broken = |cause: String| Problem::Broken(name.into(), cause);
        let listed = database["m_TerrainLayers"].or(&database["m_Splats"]).items();
        TERRAIN_LAYERS.check("it", listed.len()).map_err(broken)?;
        let layers: Vec<Layer> = listed.iter().map(|layer| self.layer(layer, size, user)).collect();
        let mut weights = Weights { images: Vec::new(), id: ContentId::of(b"terrain weights 1") };
        for reference in
            database["m_AlphaTextures"].items().iter().take(layers.len().div_ceil(4)).map_while(Value::reference)
        {
            let pixels = self.texture(reference, user).image.data.load().map_err(|error| broken(error.to_string()))?;
            if weights.images.first().is_some_and(|first| first.size() != pixels.size()) {
                return Err(broken("its layers' weights differ in size".into()));
            }
            weights.id = weights.id.and(&pixels.size().x.to_le_bytes()).and(pixels.rgba());
            weights.images.push(Arc::new(pixels));
        }
        let amounts = weights.amounts(layers.len(), across);
        let total = |layer: usize| amounts.iter().map(|tile| tile[layer]).sum::<f32>();
        let mut ranking: Vec<usize> = (0..layers.len()).filter(|layer| total(*layer) > 0.0).collect();
        ranking.sort_by(|a, b| total(*b).total_cmp(&total(*a)));
        ranking.extend((ranking.is_empty() && !layers.is_empty()).then_some(0));
        Ok(Paint {
            name: name.into(),
            layers,
            weights,
            amounts,
            ranking,
            materials: HashMap::new(),
            has_dropped_paint: false,
        })
    }

    /// Before Unity 2018.3 a layer is not a file, and its fields have other names.
    fn layer(&mut self, listed: &Value, size: Vec2, user: &str) -> Layer {
        let fields = match listed.reference().map(|layer| self.fields(layer, "TerrainLayer")) {
            None => listed.clone(),
            Some(Ok(fields)) => fields,
            Some(Err(problem)) => {
                self.report.problem("terrain layer", &problem, user);
                return Layer { is_unreadable: !matches!(problem, Problem::Unknown(_)), ..Layer::default() };
            }
        };
        let field = |new: &str, old: &str| fields[new].or(&fields[old]);
        let repeat = field("m_TileSize", "tileSize")
            .vec2_or(Vec2::ONE)
            .map(|metres| if metres.abs() < 1e-3 { 1.0 } else { metres });
        let offset = field("m_TileOffset", "tileOffset").vec2_or(Vec2::ZERO);
        let mut map = |new, old| {
            let mut texture = self.texture(field(new, old).reference()?, user);
            texture.transform = Affine2::from_scale_angle_translation(size / repeat, 0.0, offset / repeat);
            Some(texture)
        };
        Layer {
            color: map("m_DiffuseTexture", "texture"),
            normals: map("m_NormalMapTexture", "normalMap"),
            normal_scale: fields["m_NormalScale"].float_or(1.0),
            metallic: fields["m_Metallic"].or(&fields["specularMetallic"]["w"]).float_or(0.0),
            smoothness: field("m_Smoothness", "smoothness").float_or(0.0),
            is_unreadable: false,
        }
    }
}

impl Weights {
    fn size(&self) -> UVec2 {
        self.images.first().map_or(UVec2::ZERO, |image| image.size())
    }

    /// `pixel` counts from the top left, which is the terrain's far left corner.
    fn at(&self, layer: usize, pixel: usize) -> u8 {
        self.images.get(layer / 4).map_or(0, |image| image.rgba()[4 * pixel + layer % 4])
    }

    fn amounts(&self, layers: usize, across: usize) -> Vec<Vec<f32>> {
        let (width, height) = (self.size().x as usize, self.size().y as usize);
        let mut amounts = vec![vec![0.0; layers]; across * across];
        for pixel in 0..width * height {
            let (x, z) = (pixel % width * across / width, (height - 1 - pixel / width) * across / height);
            for (layer, amount) in amounts[z * across + x].iter_mut().enumerate() {
                *amount += f32::from(self.at(layer, pixel));
            }
        }
        amounts
    }
}

/// The weights of up to four layers in one image.
struct Control(Weights, Vec<usize>);

impl AssetSource<Pixels> for Control {
    fn content_id(&self) -> Result<ContentId, AssetError> {
        Ok(self.0.id.and(&self.1.iter().map(|layer| *layer as u8).collect::<Vec<_>>()))
    }

    fn load(&self) -> Result<Pixels, AssetError> {
        let Self(weights, layers) = self;
        Pixels::try_from_fn(weights.size(), |x, y| {
            let pixel = y as usize * weights.size().x as usize + x as usize;
            let shares = [0, 1, 2, 3].map(|channel| layers.get(channel).map_or(0, |layer| weights.at(*layer, pixel)));
            // The shader divides by their sum.
            if shares == [0; 4] { [255, 0, 0, 0] } else { shares }
        })
    }
}

impl Paint {
    /// Tiles share a material wherever the same four layers serve them.
    pub fn material(&mut self, tile: usize) -> Arc<Material> {
        let amounts = &self.amounts[tile];
        let mut chosen = self.ranking.clone();
        chosen.sort_by(|a, b| amounts[*b].total_cmp(&amounts[*a]));
        let dropped: f32 = chosen.drain(BLENDED.min(chosen.len())..).map(|layer| amounts[layer]).sum();
        self.has_dropped_paint |= dropped > NOTICED_SHARE * amounts.iter().sum::<f32>();
        chosen.sort_unstable();
        if !self.materials.contains_key(&chosen) {
            self.materials.insert(chosen.clone(), Arc::new(self.blend(&chosen)));
        }
        Arc::clone(&self.materials[&chosen])
    }

    fn blend(&self, chosen: &[usize]) -> Material {
        let numbers: Vec<String> = chosen.iter().map(|layer| (layer + 1).to_string()).collect();
        let name = if self.ranking.len() > BLENDED {
            format!("{} {}", self.name, numbers.join("+"))
        } else {
            self.name.clone()
        };
        if chosen.iter().any(|layer| self.layers[*layer].is_unreadable) {
            return Material::unavailable(name);
        }
        let mut material = Material::new(name, "Nature/Terrain/Standard");
        for (slot, layer) in chosen.iter().map(|layer| &self.layers[*layer]).enumerate() {
            let maps = [("_Splat", &layer.color), ("_Normal", &layer.normals)];
            let maps = maps.into_iter().filter_map(|(name, map)| Some((name, Property::Texture(map.clone()?))));
            let numbers = [
                ("_NormalScale", layer.normal_scale),
                ("_Metallic", layer.metallic),
                ("_Smoothness", layer.smoothness),
            ];
            let properties = maps.chain(numbers.map(|(name, number)| (name, Property::Float(number))));
            material.properties.extend(properties.map(|(name, property)| (format!("{name}{slot}"), property)));
        }
        if chosen.len() < 2 {
            return material;
        }
        let size = self.weights.size();
        let image = Image::new(&material.name, size, Asset::new(Control(self.weights.clone(), chosen.into())));
        let mut control = Texture::new(Arc::new(image));
        (control.sampler.wrap_u, control.sampler.wrap_v) = (Wrap::Clamp, Wrap::Clamp);
        // The centres of the outermost pixels lie on the terrain's edges.
        control.transform =
            Affine2::from_scale_angle_translation(1.0 - size.as_vec2().recip(), 0.0, 0.5 / size.as_vec2());
        let most_used = self.ranking.iter().find_map(|layer| self.layers[*layer].color.as_ref());
        let tiling = most_used.map(|map| map.transform).unwrap_or_default();
        let tiling = glam::vec4(tiling.x_axis.x, tiling.y_axis.y, tiling.translation.x, tiling.translation.y);
        material.with("_Control", Property::Texture(control)).with("_MainTex_ST", Property::Vector(tiling))
    }
}
