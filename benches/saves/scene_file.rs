//! Scene files.

use std::fmt::Write;

use crate::layout::Layout;

/// Every tile is a table with a shape and a material.
pub fn text(layout: &Layout) -> Vec<u8> {
    let mut text = String::from("version = 1\n");
    for (kind, [red, green, blue]) in layout.colours.iter().enumerate() {
        _ = writeln!(text, "\n[material.paint{kind}]\nbaseColorFactor = [{red:?}, {green:?}, {blue:?}, 1.0]");
    }
    for (number, tiles) in layout.groups.iter().enumerate() {
        _ = writeln!(text, "\n[[node]]\nname = \"Group {number}\"");
        for tile in tiles {
            let (name, position, kind) = (&tile.name, tile.position, tile.kind);
            _ = writeln!(
                text,
                "\n[[node.node]]\nname = \"{name}\"\nposition = {position:?}\nmaterial = \"paint{kind}\""
            );
            _ = writeln!(text, "shape = {{ type = \"box\", size = [1.0, 1.0, {:?}] }}", 1.0 + kind as f32 / 64.0);
        }
    }
    text.into()
}

/// An instance of each `models/N.glb`, in which one material shows `textures/N.png`.
pub fn of_models(count: usize) -> Vec<u8> {
    let mut text = String::from("version = 1\n");
    for number in 0..count {
        let position = [(number % 25) as f32 * 200.0, 0.0, (number / 25) as f32 * 10.0];
        _ = writeln!(text, "\n[material.sign{number}]\nbaseColorTexture = \"textures/{number}.png\"");
        _ = writeln!(text, "\n[[node]]\nsource = \"models/{number}.glb\"\nposition = {position:?}");
        _ = writeln!(text, "material = {{ \"Paint 0\" = \"sign{number}\" }}");
    }
    text.into()
}
