//! What each panel shows. Where it can, it puts a thing beside what it should look like, so that the world's own
//! lighting does not matter.

use std::f32::consts::{FRAC_PI_2, PI};
use std::io;

use glam::{Quat, Vec2, Vec3};
use serde_json::json;

use super::{Board, worlds};
use crate::scenes::gltf::push;
use crate::scenes::{png, shapes};

pub struct Panel {
    pub title: &'static str,
    /// What a correct result looks like.
    pub correct: &'static str,
    pub build: fn(&mut Board) -> io::Result<()>,
}

pub const PANELS: [Panel; 8] = [
    Panel {
        title: "Axes",
        correct: "Stand where this text reads normally.\nRed points to your right, green points up,\nand blue points at you.",
        build: axes,
    },
    Panel {
        title: "Texture orientation",
        correct: "F and R are upright and not mirrored.\nThe corners are red at the top left, green at\nthe top right, and blue at the bottom left.",
        build: textures,
    },
    Panel {
        title: "Light intensity",
        correct: "The lamp makes a round spot on the left card.\nIts centre is about as bright as the patch\nmarked 1, and between the other two.",
        build: light_intensity,
    },
    Panel {
        title: "Normal maps",
        correct: "The flat square looks like the real dome:\na bump, not a dent, and brightest\ntowards the lamp at its top left.",
        build: normal_maps,
    },
    Panel {
        title: "Metal and roughness",
        correct: "Each lower ball looks like the one above it.\nMetal mirrors the world; plastic is evenly red.\nHighlights are small if smooth, wide if rough.",
        build: metal_and_roughness,
    },
    Panel {
        title: "Animation",
        correct: "The hand turns clockwise, smoothly, once in\n4 seconds. As it passes each mark, the ball\njumps to that mark's number without sliding.",
        build: animation,
    },
    Panel {
        title: "Baked light",
        correct: "Each upper patch is as bright as the one below.\nNone flickers, from near or far, and a lamp\nthat you hold to them changes nothing.",
        build: worlds::baked_light,
    },
    Panel {
        title: "Canvas",
        correct: "The gold frame is equally thick all round.\nNo red shows. The word is whole, inside\nthe frame, and rises to the right.",
        build: worlds::canvas,
    },
];

const RED: [f32; 3] = [0.9, 0.05, 0.05];
const GREEN: [f32; 3] = [0.05, 0.7, 0.05];
const BLUE: [f32; 3] = [0.05, 0.2, 1.0];
const GOLD: [f32; 3] = [1.0, 0.6, 0.15];

fn axes(board: &mut Board) -> io::Result<()> {
    let origin = Vec3::new(-0.2, -0.14, 0.06);
    for (name, colour, direction) in [("X", RED, Vec3::X), ("Y", GREEN, Vec3::Y), ("Z", BLUE, Vec3::Z)] {
        let material = board.unlit(colour);
        let arrow = board.show(name, &shapes::arrow(0.42), material, origin);
        board.turn(arrow, Quat::from_rotation_arc(Vec3::Y, direction));
    }
    board.caption("right: glTF +X", 0.43, -0.115);
    board.caption("up: +Y", -0.2, 0.36);
    board.caption("at you: +Z", -0.42, 0.03);
    Ok(())
}

fn textures(board: &mut Board) -> io::Result<()> {
    let letter = |rows: [&'static str; 5]| {
        png(72, move |x, y| match (x as usize / 8, y as usize / 8) {
            (0..=1, 0..=1) => [230, 40, 40],
            (7.., 0..=1) => [40, 190, 40],
            (0..=1, 7..) => [40, 90, 255],
            (column @ 3..=5, row @ 2..=6) if rows[row - 2].as_bytes()[column - 3] == b'#' => [0; 3],
            _ => [235; 3],
        })
    };
    let from_file = board.gltf.file_texture("letter.png", letter(["###", "#  ", "## ", "#  ", "#  "])?);
    let raw = board.gltf.embedded_texture("letter", &letter(["## ", "# #", "## ", "# #", "# #"])?);
    for (name, texture, x) in [("F: an image file", from_file, -0.3), ("R: raw pixels", raw, 0.3)] {
        let material = board.unlit_with(json!({"baseColorTexture": texture}));
        board.show(name, &shapes::square(0.48), material, Vec3::new(x, 0.12, 0.0));
        board.caption(name, x, -0.15);
    }
    Ok(())
}

/// The patches are of the card's material, and glow by what the lamp should add to it.
fn light_intensity(board: &mut Board) -> io::Result<()> {
    const ALBEDO: f32 = 0.3;
    const ADDED: f32 = 0.25;
    const LAMP_METRES: f32 = 0.45;
    let card = |glow: f32| {
        let surface =
            json!({"baseColorFactor": [ALBEDO, ALBEDO, ALBEDO, 1.0], "metallicFactor": 0, "roughnessFactor": 1});
        json!({"pbrMetallicRoughness": surface, "emissiveFactor": [glow, glow, glow]})
    };
    let (centre, plain) = (Vec3::new(-0.39, 0.12, 0.0), board.material(card(0.0)));
    board.show("Card", &shapes::square(0.48), plain, centre);
    let candela = ADDED / ALBEDO * PI * LAMP_METRES * LAMP_METRES;
    let cone = json!({"innerConeAngle": 0.35, "outerConeAngle": 0.4});
    // The engine's falloff is matched to the real one at a quarter of the range.
    let lamp = json!({"type": "spot", "intensity": candela, "range": 4.0 * LAMP_METRES, "spot": cone});
    board.light(lamp, centre + LAMP_METRES * Vec3::Z);
    board.caption("lit by a lamp", centre.x, -0.15);
    for (name, factor, x) in [("half", 0.5, 0.02), ("1", 1.0, 0.26), ("double", 2.0, 0.5)] {
        let material = board.material(card(factor * ADDED));
        board.show(&format!("Patch: {name}"), &shapes::square(0.22), material, Vec3::new(x, 0.12, 0.0));
        board.caption(name, x, -0.02);
    }
    Ok(())
}

fn normal_maps(board: &mut Board) -> io::Result<()> {
    const SIDE: f32 = 0.44;
    const DOME_SHARE: f32 = 0.75;
    let map = png(128, |x, y| {
        let rightward_and_up = Vec2::new(x as f32 - 63.5, 63.5 - y as f32) / 64.0 / DOME_SHARE;
        let depth_squared = 1.0 - rightward_and_up.length_squared();
        let normal = if depth_squared > 0.0 { rightward_and_up.extend(depth_squared.sqrt()) } else { Vec3::Z };
        (normal * 127.5 + 128.0).as_u8vec3().to_array()
    })?;
    let surface = json!({"baseColorFactor": [0.5, 0.5, 0.5, 1.0], "metallicFactor": 0, "roughnessFactor": 0.7});
    let map = board.gltf.embedded_texture("dome", &map);
    let mapped = board.material(json!({"pbrMetallicRoughness": surface, "normalTexture": map}));
    let (plain, bulb) = (board.material(json!({"pbrMetallicRoughness": surface})), board.unlit([1.0, 1.0, 0.6]));
    for (name, material, x) in [("real dome", plain, -0.3), ("normal map", mapped, 0.36)] {
        let centre = Vec3::new(x, 0.08, 0.0);
        let lamp = centre + Vec3::new(-0.26, 0.26, 0.25);
        board.show(name, &shapes::square(SIDE), material, centre);
        board.light(json!({"type": "point", "intensity": 0.3, "range": 0.7}), lamp);
        board.show("Bulb", &shapes::sphere(0.012), bulb, lamp);
        board.caption(name, x, -0.17);
    }
    board.show("Dome", &shapes::sphere(SIDE / 2.0 * DOME_SHARE), plain, Vec3::new(-0.3, 0.08, 0.0));
    Ok(())
}

/// The upper row has factors, and the lower the same numbers in a map, which is repacked for the engine.
fn metal_and_roughness(board: &mut Board) -> io::Result<()> {
    let finishes =
        [("smooth\nmetal", 1, 0.2), ("rough\nmetal", 1, 0.6), ("smooth\nplastic", 0, 0.2), ("rough\nplastic", 0, 0.6)];
    let colour = json!([0.6, 0.08, 0.04, 1.0]);
    for ((caption, metallic, roughness), x) in finishes.into_iter().zip([-0.34, -0.06, 0.22, 0.5]) {
        let name = caption.replace('\n', " ");
        let map = png(4, |_, _| [255, (roughness * 255.0_f32).round() as u8, metallic * 255])?;
        let map = board.gltf.embedded_texture(&name, &map);
        let by_factors = json!({"baseColorFactor": colour, "metallicFactor": metallic, "roughnessFactor": roughness});
        for (surface, y) in
            [(by_factors, 0.29), (json!({"baseColorFactor": colour, "metallicRoughnessTexture": map}), 0.03)]
        {
            let material = board.material(json!({"pbrMetallicRoughness": surface}));
            board.show(&name, &shapes::sphere(0.11), material, Vec3::new(x, y, 0.1));
        }
        board.caption(caption, x, -0.12);
    }
    board.caption("factors", -0.58, 0.31);
    board.caption("map", -0.58, 0.05);
    board.light(json!({"type": "point", "intensity": 1.3, "range": 1.3}), Vec3::new(0.08, 0.16, 0.85));
    Ok(())
}

fn animation(board: &mut Board) -> io::Result<()> {
    let (white, gold) = (board.unlit([0.8; 3]), board.unlit(GOLD));
    let dial = Vec3::new(-0.33, 0.09, 0.03);
    let turn = |second: usize| Quat::from_rotation_z(-FRAC_PI_2 * second as f32);
    let stop = |second: usize| Vec3::new(0.15 + 0.14 * (second % 4) as f32, 0.12, 0.03);
    for second in 0..4 {
        board.show("Mark", &shapes::sphere(0.012), white, dial + turn(second) * Vec3::Y * 0.22);
        let number = dial + turn(second) * Vec3::Y * 0.27;
        board.caption(&second.to_string(), number.x, number.y + 0.022);
        board.caption(&second.to_string(), stop(second).x, 0.04);
    }
    let hand = board.show("Hand", &shapes::arrow(0.2), gold, dial);
    let ball = board.show("Ball", &shapes::sphere(0.05), gold, stop(0));
    let times = board.gltf.bounded(&[0_f32, 1.0, 2.0, 3.0, 4.0], &[0.0], &[4.0]);
    let (turns, stops) = (std::array::from_fn::<_, 5, _>(turn), std::array::from_fn::<_, 5, _>(stop));
    let tracks = [
        (hand, "rotation", "LINEAR", board.gltf.floats(&turns)),
        (ball, "translation", "STEP", board.gltf.floats(&stops)),
    ];
    let mut clip = json!({"name": "Clock"});
    for (node, path, interpolation, output) in tracks {
        let sampler =
            push(&mut clip["samplers"], json!({"input": times, "output": output, "interpolation": interpolation}));
        push(&mut clip["channels"], json!({"sampler": sampler, "target": {"node": node, "path": path}}));
    }
    board.gltf.add("animations", clip);
    Ok(())
}
