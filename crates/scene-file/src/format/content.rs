//! The tables for what glTF cannot say: shapes, text, media, the environment and interaction.

use super::values::{Color, Number, Range, Vector};

words! {
    pub enum ShapeType { Box, Sphere, Capsule, Cylinder, Cone, Torus, Quad, Plane }
    pub enum Horizontal { Left, Center, Right }
    pub enum Vertical { Top, Middle, Bottom }
    pub enum Rolloff { Logarithmic, Linear }
    pub enum EmitterType { Sphere, Box, Cone, Circle }
}

record! {
    /// A mesh that needs no file. It replaces the node's mesh, and takes the node's `material`.
    pub struct Shape {
        /// A quad is upright and faces -Z. A plane faces up.
        #[serde(rename = "type")]
        kind: ShapeType,
        /// The full extent: 3 numbers for a box, 2 for a quad or plane. Without it, 1 each way.
        size: Option<Vec<Number>>,
        /// Of a round shape. Without it, 0.5.
        radius: Option<Number>,
        /// Of a capsule, cylinder or cone, from end to end along Y. Without it, 2, or 1 for a cone.
        height: Option<Number>,
        /// Of a torus. Without it, 0.125.
        tube_radius: Option<Number>,
    }

    /// Reads correctly to someone looking along +Z. It replaces the node's mesh.
    pub struct Text {
        /// What is written.
        text: Option<String>,
        /// Whether tags such as `<b>` style the text.
        rich: Option<bool>,
        /// About the height of a line, in metres.
        size: Option<Number>,
        /// The letters' colour.
        color: Option<Color>,
        /// Which side of the lines is at the node.
        horizontal: Option<Horizontal>,
        /// Likewise from top to bottom.
        vertical: Option<Vertical>,
        /// As a multiple of the usual distance.
        line_spacing: Option<Number>,
        /// The width and height of a box in which lines wrap.
        bounds: Option<Vector<2>>,
    }

    /// Plays a sound or a video.
    pub struct Media {
        /// A sound (WAV, OGG, FLAC, MP3 or AIFF), or a video that is to be served.
        file: Option<String>,
        /// A video's address.
        url: Option<String>,
        /// A video screen's width and height, on a node without a mesh.
        screen: Option<Vector<2>>,
        /// Whether it starts by itself. Without it, true.
        playing: Option<bool>,
        /// Whether it starts again at its end. Without it, true.
        #[serde(rename = "loop")]
        looping: Option<bool>,
        /// 1 is as recorded.
        speed: Option<Number>,
        /// From 0 to 1.
        volume: Option<Number>,
        /// From 0, the same everywhere, to 1, coming from the node.
        spatial_blend: Option<Number>,
        /// Within this many metres it is at full volume.
        min_distance: Option<Number>,
        /// Beyond this many metres it is silent.
        max_distance: Option<Number>,
        /// The fade between the two.
        rolloff: Option<Rolloff>,
        /// How much motion shifts the pitch, 1 being natural.
        doppler: Option<Number>,
    }

    /// The whole world's sky, which is only sent on request. Without `image` and `material`, it is procedural.
    pub struct Skybox {
        /// A panorama, a cross or a strip of six faces.
        image: Option<String>,
        /// A declared material with one of the `Skybox/` shaders.
        material: Option<String>,
        /// The path of the node whose light is a procedural sky's sun, from the file's root.
        sun: Option<String>,
    }

    /// The whole world's ambient light, which is only sent on request. Without colours, it is taken from the sky.
    pub struct Ambient {
        /// How much of the sky's light to take.
        intensity: Option<Number>,
        /// The same from every side.
        color: Option<Color>,
        /// From above, from the sides and from below.
        gradient: Option<[Color; 3]>,
    }

    /// What shiny things inside a box reflect.
    pub struct Probe {
        /// A panorama, cross or strip that was made beforehand. Without it, the engine renders the picture.
        image: Option<String>,
        /// Renders all the time, which is costly.
        realtime: Option<bool>,
        /// The box's full extent.
        size: Option<Vector<3>>,
        /// The box's centre.
        offset: Option<Vector<3>>,
        /// Whether reflections line up with the box's walls.
        box_projection: Option<bool>,
        /// How far it fades into its neighbours, in metres.
        blend_distance: Option<Number>,
        /// The higher one wins where boxes overlap.
        importance: Option<i32>,
        /// Multiplies its brightness.
        intensity: Option<Number>,
        /// The side of a rendered face, in pixels.
        resolution: Option<u32>,
    }

    /// Turns the node's mesh into a flat mirror. A node without one gets a square metre that faces -Z.
    pub struct Mirror {
        /// The way that the glass faces.
        normal: Option<Vector<3>>,
        /// The side of the reflection's texture, in pixels.
        resolution: Option<u32>,
        /// Multiplies the reflection.
        tint: Option<Color>,
    }

    /// Where particles are born. A box and a cone emit along +Z.
    pub struct Emitter {
        /// Its form.
        #[serde(rename = "type")]
        kind: EmitterType,
        /// Of a sphere, cone or circle. Without it, 0.1.
        radius: Option<Number>,
        /// A box's full extent.
        size: Option<Vector<3>>,
        /// From a cone's axis to its side, in degrees. Without it, 25.
        angle: Option<Number>,
        /// Emits only from the surface or rim.
        #[serde(default)]
        shell: bool,
    }

    /// Emits and draws particles.
    pub struct Particles {
        /// Without it, a small sphere.
        emitter: Option<Emitter>,
        /// Particles per second.
        rate: Option<Number>,
        /// How many are emitted at once at the start.
        burst: Option<Range>,
        /// The most that are alive at a time.
        max_count: Option<u32>,
        /// In seconds.
        lifetime: Option<Range>,
        /// In metres per second.
        speed: Option<Range>,
        /// In metres.
        size: Option<Range>,
        /// About the line of sight, in degrees.
        rotation: Option<Range>,
        /// Multiplies the material's colour.
        color: Option<Color>,
        /// Multiplies the colour, at birth and at death.
        color_over_lifetime: Option<[Color; 2]>,
        /// Pairs of a fraction of the lifetime and a factor for the alpha.
        alpha_over_lifetime: Option<Vec<Vector<2>>>,
        /// Multiplies the size, at birth and at death.
        size_over_lifetime: Option<Vector<2>>,
        /// Downwards, in metres per second squared.
        gravity: Option<Number>,
        /// Whether they stay behind when the node moves.
        world_space: Option<bool>,
        /// A declared material. Without one, they are soft dots.
        material: Option<String>,
        /// The columns and rows of frames in the material's texture.
        sheet: Option<[u32; 2]>,
    }

    /// A place where users arrive, turned as the node is.
    pub struct Spawn {
        /// They are spread over a circle of this radius.
        radius: Option<Number>,
    }

    /// Lets users pick the node up.
    pub struct Grabbable {
        /// Whether they can resize it too.
        scalable: Option<bool>,
        /// Whether it can be picked up now.
        enabled: Option<bool>,
    }

    /// Draws one of several versions of an object, by how large it appears.
    pub struct Lod {
        /// The finest first. Below the last one's size, nothing is drawn.
        levels: Vec<LodLevel>,
        /// Whether one level fades into the next.
        #[serde(default)]
        cross_fade: bool,
    }

    /// One version of an object.
    pub struct LodLevel {
        /// The path of the node that draws it, with those below, from the group's node.
        node: String,
        /// It is drawn while the object fills at least this fraction of the view's height.
        screen_height: Number,
    }
}
