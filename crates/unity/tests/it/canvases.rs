//! Rectangles on a canvas. Each expected value is worked out by hand from uGUI's rules.

use resobridge_scene::Scene;
use resobridge_scene::components::{Content, Rectangle, Widget};

use crate::writing::{object, script};
use crate::{Project, open, part};

const ROW: &str = "30649d3a9faa99c48a7b1166b86bf2a0";
const COLUMN: &str = "59f8146938fff824cb5fd77236b75775";
const GRID: &str = "8a8695521f0d02e499659fee002a26c2";
const ELEMENT: &str = "306cc8c2b49d7114eaa3623786fc2126";
const FITTER: &str = "3245ec927659c4140ac4f8d17403cc18";
const IMAGE: &str = "fe87c0e1cc204ed48ad3b37840f39efc";
const TEXT: &str = "f4688fdb7df04437aeb418b961361dc5";

/// Its origin is its top left corner.
fn canvas([width, height]: [u32; 2], scripts: &[&str]) -> String {
    let frame = format!(
        "RectTransform; m_Father: {{fileID: 0}}; m_SizeDelta: {{x: {width}, y: {height}}}; m_Pivot: {{x: 0, y: 1}}"
    );
    object(10, "m_Name: Canvas", &frame, &[&["Canvas; m_RenderMode: 2"], scripts].concat())
}

fn member(number: i64, frame: &str, scripts: &[&str]) -> String {
    let frame = format!("RectTransform; m_Father: {{fileID: 11}}; m_RootOrder: {number}; {frame}");
    object(100 * number, &format!("m_Name: {number}"), &frame, scripts)
}

fn sized(number: i64, width: u32, height: u32) -> String {
    member(number, &format!("m_SizeDelta: {{x: {width}, y: {height}}}"), &[])
}

/// The left edge, the distance from the top, the width and the height of each widget, the canvas first.
fn boxes(objects: &[String]) -> Vec<[f32; 4]> {
    let scene = Project::new().scene(objects);
    let placed = scene.nodes().filter_map(|(id, node)| {
        let area = node.component::<Widget>()?.area;
        let corner = scene.root_from_node(id).transform_point3([area.min.x, area.max().y, 0.0].into());
        Some([corner.x, -corner.y, area.size.x, area.size.y].map(|number| (number * 100.0).round() / 100.0))
    });
    placed.collect()
}

#[test]
fn anchors_stretch_and_pivots_place() {
    let frame = "m_AnchorMin: {x: 0.25, y: 0}; m_AnchorMax: {x: 1, y: 0}; m_Pivot: {x: 1, y: 0}; \
                 m_AnchoredPosition: {x: -10, y: 5}; m_SizeDelta: {x: -40, y: 20}";
    assert_eq!(boxes(&[canvas([400, 100], &[]), member(1, frame, &[])])[1], [130.0, 75.0, 260.0, 20.0]);
}

#[test]
fn a_row_shares_what_is_left_over_and_shrinks_towards_the_minimums() {
    let row = script(ROW, "m_Padding: {m_Left: 10, m_Right: 20}; m_Spacing: 10; m_ChildForceExpandWidth: 0");
    let laid_out = |width| {
        let wishes = [(1, 50, 100, 0), (2, 20, 50, 1), (3, 0, 60, 3)].map(|(number, min, preferred, flexible)| {
            let wish = format!("m_MinWidth: {min}; m_PreferredWidth: {preferred}; m_FlexibleWidth: {flexible}");
            member(number, "m_SizeDelta: {x: 0, y: 0}", &[&script(ELEMENT, &wish)])
        });
        boxes(&[canvas([width, 100], &[&row]), wishes.concat()]).split_off(1)
    };
    // They prefer 260 with the gaps, which leaves 140 for four shares.
    assert_eq!(laid_out(400), [[10.0, 0.0, 100.0, 100.0], [120.0, 0.0, 85.0, 100.0], [215.0, 0.0, 165.0, 100.0]]);
    // That is halfway from the 120 that they need.
    assert_eq!(laid_out(190), [[10.0, 0.0, 75.0, 100.0], [95.0, 0.0, 35.0, 100.0], [140.0, 0.0, 30.0, 100.0]]);
}

#[test]
fn a_column_centres_children_that_keep_their_size() {
    let laid_out = |more: &str| {
        let fields = "m_ChildAlignment: 4; m_Spacing: 10; m_ChildControlWidth: 0; m_ChildControlHeight: 0";
        let column = script(COLUMN, &format!("{fields}; {more}"));
        let ignored = member(3, "m_SizeDelta: {x: 10, y: 10}", &[&script(ELEMENT, "m_IgnoreLayout: 1")]);
        boxes(&[canvas([200, 200], &[&column]), sized(1, 40, 30), sized(2, 80, 50), ignored]).split_off(1)
    };
    let ignored = [95.0, 95.0, 10.0, 10.0];
    assert_eq!(laid_out("m_ChildForceExpandHeight: 0"), [[80.0, 55.0, 40.0, 30.0], [60.0, 95.0, 80.0, 50.0], ignored]);
    // Each cell grows by 55.
    assert_eq!(laid_out("m_ChildForceExpandHeight: 1"), [[80.0, 27.5, 40.0, 30.0], [60.0, 122.5, 80.0, 50.0], ignored]);
}

#[test]
fn a_grid_fills_from_its_corner_along_its_axis() {
    let corners = |more: &str| -> Vec<[f32; 2]> {
        let grid = script(GRID, &format!("m_CellSize: {{x: 100, y: 50}}; m_Spacing: {{x: 10, y: 10}}; {more}"));
        let cells = boxes(&[canvas([250, 200], &[&grid]), sized(1, 0, 0), sized(2, 0, 0), sized(3, 0, 0)]).split_off(1);
        assert!(cells.iter().all(|cell| cell[2..] == [100.0, 50.0]));
        cells.iter().map(|cell| [cell[0], cell[1]]).collect()
    };
    assert_eq!(corners("m_StartCorner: 0"), [[0.0, 0.0], [110.0, 0.0], [0.0, 60.0]]);
    assert_eq!(corners("m_StartCorner: 3"), [[110.0, 60.0], [0.0, 60.0], [110.0, 0.0]]);
    assert_eq!(corners("m_ChildAlignment: 8"), [[40.0, 90.0], [150.0, 90.0], [40.0, 150.0]]);
    let two_rows = "m_StartAxis: 1; m_Constraint: 2; m_ConstraintCount: 2";
    assert_eq!(corners(two_rows), [[0.0, 0.0], [0.0, 60.0], [110.0, 0.0]]);
}

#[test]
fn a_fitter_takes_the_size_of_its_group() {
    let column = script(COLUMN, "m_Padding: {m_Top: 5, m_Bottom: 5}; m_Spacing: 10; m_ChildControlHeight: 0");
    let fitted = canvas([200, 0], &[&column, &script(FITTER, "m_VerticalFit: 2")]);
    let expected = [[0.0, 0.0, 200.0, 100.0], [0.0, 5.0, 200.0, 30.0], [0.0, 45.0, 200.0, 50.0]];
    assert_eq!(boxes(&[fitted, sized(1, 40, 30), sized(2, 80, 50)]), expected);
}

#[test]
fn a_slider_places_its_fill_and_its_handle() {
    let scene = open("Gallery.unity");
    let span = |scene: &Scene, path: &str| {
        let (area, shift) = (part::<Widget>(scene, path).area, crate::node(scene, path).transform.position.x);
        [area.min.x + shift, area.max().x + shift]
    };
    // It is 380 wide, and at a quarter.
    assert_eq!(span(&scene, "Panel/Level/Fill"), [-190.0, -95.0]);
    assert_eq!(span(&scene, "Panel/Level/Handle"), [-105.0, -85.0]);
}

#[test]
fn text_keeps_inside_its_margins_and_is_hidden_with_its_canvas() {
    let text = script(TEXT, "m_text: Hello; m_overflowMode: 1; m_margin: {x: 200, y: 10, z: 0, w: 30}");
    for is_on in [0, 1] {
        let canvas = format!("Canvas; m_RenderMode: 2; m_Enabled: {is_on}");
        let rectangle = "RectTransform; m_Father: {fileID: 0}; m_SizeDelta: {x: 300, y: 100}";
        let scene = Project::new().scene(&[object(10, "m_Name: Sign", rectangle, &[&canvas, &text])]);
        let graphic = part::<Widget>(&scene, "Sign").graphic.as_ref().unwrap();
        let area = Rectangle { min: [50.0, -20.0].into(), size: [100.0, 60.0].into() };
        assert_eq!((graphic.enabled, graphic.area), (is_on == 1, area));
    }
}

#[test]
fn a_sprite_of_a_sheet_has_its_region_and_its_borders() {
    let project = Project::new();
    let mut png = std::io::Cursor::new(Vec::new());
    image::RgbaImage::new(64, 32).write_to(&mut png, image::ImageFormat::Png).unwrap();
    let entry =
        "{name: Frame, internalID: 77, rect: {x: 16, y: 8, width: 32, height: 16}, border: {x: 4, y: 2, z: 8, w: 4}}";
    let settings =
        format!("TextureImporter: {{spriteMode: 2, spritePixelsToUnits: 50, spriteSheet: {{sprites: [{entry}]}}}}");
    let sprite = project.asset("Sheet.png", 77, png.into_inner(), &settings);
    let scene = project.scene(&[canvas([300, 100], &[&script(IMAGE, &format!("m_Type: 1; m_Sprite: {sprite}"))])]);
    let Content::Picture(picture) = &part::<Widget>(&scene, "Canvas").graphic.as_ref().unwrap().content else {
        panic!()
    };
    assert_eq!(picture.region, Rectangle { min: [0.25; 2].into(), size: [0.5; 2].into() });
    assert_eq!(
        (picture.borders.to_array(), picture.natural_size.to_array()),
        ([0.125, 0.125, 0.25, 0.25], [64.0, 32.0])
    );
}
