const ENTRY = "star";
const SUPPRESSES = ["MeshRenderer"];

fn convert(source, context) {
    let corners = source.points * 2;
    let positions = [[0, 0, 0]];
    let indices = [];
    for corner in 0..corners {
        let angle = 2.0 * PI() * corner / corners;
        let radius = source.get("radius", 0.5) * if corner % 2 == 0 { 1.0 } else { 0.4 };
        positions.push([radius * sin(angle), radius * cos(angle), 0]);
        indices += [0, corner + 1, (corner + 1) % corners + 1];
    }
    let mesh = new_mesh("Star", #{ positions: positions, indices: indices });
    let glow = new_material("Glow", "Custom/Glow", #{ color: source.color });
    context.draw("renderer", mesh, [glow]);
}
