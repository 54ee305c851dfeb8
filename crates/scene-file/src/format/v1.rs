//! Version 1 of the format. These comments are the descriptions in the JSON Schema.

use indexmap::IndexMap;
use resobridge_spelling::behaviour::{
    Billboard, Constraint, Input, Link, Menu, Merge, Seat, Several, Slider, StateForm, Teleport, When,
};
use serde::Deserialize;

use super::components::{Camera, ColliderChoice, Light};
use super::content::{Ambient, Grabbable, Lod, Media, Mirror, Particles, Probe, Shape, Skybox, Spawn, Text};
use super::values::{Free, Members, Rotation, Scale, Vector};

record! {
    /// A resobridge scene file. Axes are Resonite's: +Y up, +Z forward, +X right, in metres.
    pub struct File {
        /// The version of the format: 1.
        #[expect(dead_code, reason = "it is checked before the rest is read")]
        version: i64,
        /// The scene's identity in a world, whatever folder the file is in.
        id: Option<String>,
        /// The name of the scene's root slot. Without it, the file's name.
        name: Option<String>,
        /// Makes this file a variant of a model or of another scene file.
        base: Option<String>,
        /// The material variant of the base to show.
        variant: Option<String>,
        /// Changes to the base's nodes, by path.
        #[serde(default, rename = "override")]
        overrides: IndexMap<String, Node>,
        /// The nodes under the scene's root.
        #[serde(default)]
        node: Vec<Node>,
        /// States that every node can use, by name.
        #[serde(default)]
        state: IndexMap<String, StateForm>,
        /// Materials, by the name that nodes use.
        #[serde(default)]
        material: IndexMap<String, Material>,
        /// Rules that give materials another shader. The first that fits is used.
        #[serde(default)]
        rule: Vec<Rule>,
    }

    /// A node, an instance of a prototype, or an override of a node.
    #[derive(Default)]
    #[serde(default)]
    pub struct Node {
        /// The slot's name.
        name: Option<String>,
        /// Keeps the node's slot through any edit. Unique in the file.
        id: Option<String>,
        /// A model or another scene file to make an instance of, relative to this file.
        source: Option<String>,
        /// Takes only what the node at this path in `source` carries, without its children.
        part: Option<String>,
        /// The material variant of `source` to show.
        variant: Option<String>,
        /// In an override: marks that `pull` writes, by which it finds its node if the source renames or moves that.
        follows: Option<String>,
        /// The path of the node to sit under, from the file's root.
        parent: Option<String>,
        /// Relative to the parent, in metres.
        position: Option<Vector<3>>,
        /// Relative to the parent.
        rotation: Option<Rotation>,
        /// Relative to the parent.
        scale: Option<Scale>,
        /// Whether the node and those below it are switched on.
        active: Option<bool>,
        /// Leaves out the node and those below it.
        remove: bool,
        /// The storage that the node is loaded and unloaded with.
        storage: Option<String>,
        /// Keeps the node inactive, as the pattern for its instances.
        prototype: bool,
        /// Copies of this prototype, which appear beside it.
        instance: Vec<Node>,
        /// Which declared materials are drawn.
        material: Option<MaterialChoice>,
        /// A source of light.
        light: Option<Light>,
        /// A camera.
        camera: Option<Camera>,
        /// Something to touch or walk on.
        collider: Option<ColliderChoice>,
        /// A simple mesh.
        shape: Option<Shape>,
        /// Text in the world.
        text: Option<Text>,
        /// A sound.
        audio: Option<Media>,
        /// A video.
        video: Option<Media>,
        /// The world's sky.
        skybox: Option<Skybox>,
        /// The world's ambient light.
        ambient: Option<Ambient>,
        /// A reflection probe.
        probe: Option<Probe>,
        /// A mirror.
        mirror: Option<Mirror>,
        /// A particle system.
        particles: Option<Particles>,
        /// A spawn point.
        spawn: Option<Spawn>,
        /// Lets users pick the node up.
        grabbable: Option<Grabbable>,
        /// Levels of detail.
        lod: Option<Lod>,
        /// The clip that loops in the models on and below the node, a list of those to send, or `all` or `none`.
        clip: Option<Several<String>>,
        /// States that this node and those below it can use, by name.
        state: IndexMap<String, StateForm>,
        /// What a click on the node does.
        button: Option<Several<Input>>,
        /// What walking into the node does. A switch is on for as long as someone is inside.
        trigger: Option<Several<Input>>,
        /// Items in the context menu of whoever wears or holds the node.
        menu: Option<Several<Menu>>,
        /// A slider for a number.
        slider: Option<Slider>,
        /// Changes that follow states.
        when: Option<Several<When>>,
        /// A seat.
        seat: Option<Seat>,
        /// A teleporter.
        teleport: Option<Teleport>,
        /// A link to a web page.
        link: Option<Link>,
        /// Turns the node to each viewer.
        billboard: Option<Billboard>,
        /// Ties the node to others.
        constraint: Option<Several<Constraint>>,
        /// Puts the node and its bones under a figure's.
        merge: Option<Merge>,
        /// A ProtoFlux graph: its nodes by name, each with a `type` and its inputs.
        flux: Option<Members>,
        /// Components for custom converters, by name.
        data: IndexMap<String, Free>,
        /// Engine components, attached as written.
        component: Vec<Component>,
        /// Changes to engine components that a converter or the source put on this node.
        edit: Vec<Edit>,
        /// Changes to the nodes below, by path.
        #[serde(rename = "override")]
        overrides: IndexMap<String, Node>,
        /// Children.
        node: Vec<Node>,
    }

    /// Gives every material of one shader another.
    pub struct Rule {
        /// The shader's name. A `*` at its end stands for anything.
        shader: String,
        /// The shader to use instead.
        #[serde(rename = "use")]
        replacement: String,
        /// New names for properties, by their old names.
        #[serde(default)]
        rename: IndexMap<String, String>,
        /// Properties to set.
        #[serde(default)]
        set: Members,
    }
}

/// An engine component. Every other key sets the member of that name.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Component {
    /// Such as `Light` or `ValueField<float3>`.
    #[serde(rename = "type")]
    pub type_name: String,
    #[serde(flatten)]
    pub members: Members,
}

/// Changes one engine component. Every other key sets the member of that name.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Edit {
    /// The component's type.
    #[serde(rename = "type")]
    pub type_name: String,
    /// Which component, if not the node's first of that type: `Light#2`, or `MeshRenderer.Materials[0]->`.
    pub at: Option<String>,
    /// Leaves the component out.
    #[serde(default)]
    pub remove: bool,
    #[serde(flatten)]
    pub members: Members,
}

/// A material. Every other key is a property, under the name that the shader uses.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Material {
    /// Such as `glTF/pbrMetallicRoughness`. Without it, the material that this replaces keeps its other properties.
    pub shader: Option<String>,
    #[serde(flatten)]
    pub properties: Members,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected a material's name, a list of names, or a table of new names by old name")]
pub enum MaterialChoice {
    /// For everything on and below the node.
    Everywhere(String),
    /// For each submesh of the node's own mesh.
    BySubmesh(Vec<String>),
    /// For the materials of these names, on and below the node.
    ByName(IndexMap<String, String>),
}

impl MaterialChoice {
    pub fn names(&self) -> Vec<&String> {
        match self {
            Self::Everywhere(name) => vec![name],
            Self::BySubmesh(names) => names.iter().collect(),
            Self::ByName(names) => names.values().collect(),
        }
    }
}
