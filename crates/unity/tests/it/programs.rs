//! Udon programs: which are recognised, and what the others hand to converters.

use resobridge_scene::behaviour::{Button, Constraint, ConstraintKind};
use resobridge_scene::components::{Generic, Video, VideoLocation};
use serde_json::json;

use crate::writing::{CUBE, RENDERER, script, top};
use crate::{Project, node, open, part, warnings};

const UDON: &str = "45115577ef41a5b4ca741ed302693907";

#[test]
fn an_unknown_programs_variables_are_decoded_and_its_references_work() {
    let scene = open("Gallery.unity");
    let program = part::<Generic>(&scene, "Turntable");
    assert_eq!((&*program.name, &program.fields["speed"], program.is_program), ("Turntable", &json!(45.0), true));
    assert_eq!(scene.path(program.node("target").unwrap()), "Statue");
}

#[test]
fn variables_that_are_cut_short_cost_only_themselves() {
    let project = Project::new();
    let whole = std::fs::read_to_string(project.path("Gallery.unity")).unwrap();
    let encoded = whole.rsplit("BytesString: ").next().unwrap().lines().next().unwrap();
    for length in (4..encoded.len() - 4).step_by(52) {
        project.save("Gallery.unity", whole.replace(encoded, &encoded[..length]));
        let scene = project.open("Gallery.unity").unwrap();
        assert!(warnings(&scene, "unity-broken-file").concat().contains("cut short"), "{length}");
        assert!(node(&scene, "Sign switch").component::<Button>().is_some());
    }
}

/// How many things a click does, and whether the program is left to converters.
fn reading_of(members: &str) -> (usize, bool) {
    let project = Project::new();
    let code = format!("\u{feff}public class Own : UdonSharpBehaviour\r\n{{\r\n{members}\r\n}}");
    let source = project.asset("Own.cs", 11_500_000, code, "");
    let proxy = format!(
        "MonoBehaviour; m_Script: {source}; _udonSharpBackingUdonBehaviour: {{fileID: 12}}; one: {{fileID: 20}}; \
         all: [{{fileID: 20}}, {{fileID: 30}}]"
    );
    let switch = top(10, "m_Name: Switch", &[&script(UDON, "m_Enabled: 1"), &proxy]);
    let scene = project.scene(&[switch, top(20, "m_Name: A", &[]), top(30, "m_Name: B", &[])]);
    let switch = node(&scene, "Switch");
    (switch.component::<Button>().map_or(0, |button| button.actions.len()), switch.component::<Generic>().is_some())
}

#[test]
fn a_script_is_recognised_only_by_what_it_surely_does() {
    let clicked = |body: &str| reading_of(&format!("public override void Interact() {{ {body} }}"));
    assert_eq!(clicked("one.SetActive(!one.activeSelf); // }"), (1, false));
    assert_eq!(clicked(r#"Debug.Log("a; b"); if (one != null) { one.SetActive(false); }"#), (1, false));
    assert!(matches!(clicked("foreach (var each in all) { each.SetActive(!each.activeSelf); }"), (1.., false)));
    assert_eq!(clicked("if (isLocked) one.SetActive(false);"), (0, true));
    assert_eq!(clicked("one.SetActive(!other.activeSelf);"), (0, true));
    assert_eq!(clicked("one.SetActive(false); score += 1;"), (0, true));
    let with_start = "public override void Interact() => one.SetActive(false); void Start() { Spin(); }";
    assert_eq!(reading_of(with_start), (1, true));
}

#[test]
fn vrchats_constraints_count_only_their_own_sources() {
    let source = |id: i64, weight: f32| format!("{{SourceTransform: {{fileID: {id}}}, Weight: {weight}}}");
    let constraint = |more: &str| {
        let text = format!(
            "MonoBehaviour; m_Script: {{fileID: 575728033, guid: 58e2f01a24261a14cb82e6d3399e8b16}}; GlobalWeight: 0.5; \
             Sources: {{source0: {}, source1: {}, totalLength: 1}}; {more}",
            source(21, 0.75),
            source(31, 1.0)
        );
        Project::new().scene(&[
            top(10, "m_Name: Hat", &[&text]),
            top(20, "m_Name: Head", &[]),
            top(30, "m_Name: B", &[]),
        ])
    };
    let scene = constraint("IsActive: 1");
    let found = part::<Constraint>(&scene, "Hat");
    let sources: Vec<_> = found.sources.iter().map(|source| (scene.path(source.node), source.weight)).collect();
    assert_eq!((found.kind, found.weight, sources), (ConstraintKind::Parent, 0.5, vec![("Head".into(), 0.75)]));
    assert!(node(&constraint("IsActive: 0"), "Hat").component::<Constraint>().is_none());
    assert_eq!(warnings(&constraint("AffectsPositionX: 0"), "unity-not-converted").len(), 1);
}

#[test]
fn a_video_is_shown_on_its_players_screen() {
    let player =
        "VideoPlayer; m_DataSource: 1; m_Url: https://example.org/a.mp4; m_TargetMaterialRenderer: {fileID: 23}";
    let scene =
        Project::new().scene(&[top(10, "m_Name: Player", &[player]), top(20, "m_Name: Wall", &[CUBE, RENDERER])]);
    assert!(matches!(&part::<Video>(&scene, "Wall").location, VideoLocation::Url(url) if url.ends_with("a.mp4")));
}
