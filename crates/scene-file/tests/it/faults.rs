use crate::{Project, node, warnings};

#[track_caller]
fn assert_mentions(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{parts:?} are not all in: {text}");
}

#[test]
fn a_typo_gets_its_line_and_the_nearest_name() {
    let component = |members: &str| format!("[[node.component]]\n{members}");
    let cases = [
        ("postion = [1, 2, 3]".to_owned(), ":4:", "did you mean position?"),
        ("light.type = 'spott'".to_owned(), ":4:", "did you mean spot?"),
        ("position = [1, 2]".to_owned(), ":4:", "expected 3 numbers"),
        ("position = [1, nan, 2]".to_owned(), ":4:", "finite"),
        ("scale = '2'".to_owned(), ":4:", "finite number"),
        (r#"source = "models\chair.glb""#.to_owned(), ":4:", "write paths with `/`"),
        (r#"source = "C:\Users\chair.glb""#.to_owned(), ":4:", "write paths with `/`"),
        ("[node.node]".to_owned(), ":4:", "two brackets"),
        ("light.angle = 20".to_owned(), ":4:", "no `angle`"),
        ("material = 'Wod'\n[material.Wood]".to_owned(), ":4:", "did you mean Wood?"),
        ("instance = [{}]".to_owned(), ":4:", "prototype = true"),
        (component("type = 'Ligth'"), ":5:", "did you mean Light"),
        (component("type = 'Light'\nIntesity = 2"), ":6:", "did you mean Intensity?"),
        (component("type = 'Light'\nIntensity = 'high'"), ":6:", "Light.Intensity"),
        (component("type = 'Light'\nLightType = 'Spott'"), ":6:", "did you mean Spot?"),
        (component("type = 'ValueField<flaot3>'"), ":5:", "float3"),
        (component("type = 'ValueField<byte>'\nValue = 300"), ":6:", "byte"),
        (component("type = 'ValueField<int>'\nValue = 1.5"), ":6:", "int"),
        (component("type = 'ValueField<float3>'\nValue = [1, 2]"), ":6:", "expected 3 values"),
        (component("type = 'MeshRenderer'\nMaterials = [\n'A',\n3]"), ":8:", "Materials[1]"),
    ];
    for (lines, line, cause) in cases {
        let error = Project::new(&format!("[[node]]\nname = 'A'\n{lines}")).error();
        assert_mentions(&error, &[&format!("main.scene.toml{line}"), cause]);
    }
}

#[test]
fn another_version_is_refused_by_name_before_its_keys_are() {
    let project = Project::new("");
    std::fs::write(project.main(), "hologram = true\nversion = 2").unwrap();
    assert_mentions(&project.error(), &["main.scene.toml:2", "has version 2", "up to version 1"]);
    std::fs::write(project.main(), "").unwrap();
    assert_mentions(&project.error(), &["version = 1"]);
    std::fs::write(project.main(), b"\xff\xfev\0").unwrap();
    assert_mentions(&project.error(), &["save it as UTF-8"]);
}

#[test]
fn a_cycle_is_named() {
    let project = Project::new("[[node]]\nsource = 'a.scene.toml'")
        .with("a", "base = 'sub/b.scene.toml'")
        .with("sub/b", "[[node]]\nsource = '../a.scene.toml'");
    assert_mentions(&project.error(), &["a.scene.toml -> b.scene.toml -> a.scene.toml"]);
}

#[test]
fn instances_that_multiply_without_bound_are_refused() {
    let many = |name: &str| format!("[[node]]\nsource = '{name}.scene.toml'\n").repeat(200);
    let project = Project::new(&many("a")).with("a", &many("b")).with("b", &many("c")).with("c", "");
    assert_mentions(&project.error(), &["over the limit of 1,000,000 nodes"]);
}

#[test]
fn what_has_gone_is_a_warning_and_the_rest_is_read() {
    let project = Project::new(
        "[[node]]\nsource = 'chair.gltf'\n[node.override.'Seat/Cushon']\nactive = false
        [[node]]\nsource = 'gone.glb'\noverride.Lid.active = false
        [[node]]\nsource = 'broken.scene.toml'
        [[node.component]]\ntype = 'LookAt'\nTarget = 'Cushion'",
    );
    let scene = project.with("broken", "nodes = 1").scene();
    let found = warnings(&scene);
    assert_eq!(found.len(), 4, "{found:#?}");
    assert_mentions(&found[0], &["main.scene.toml:4", "did you mean Cushion?"]);
    assert_mentions(&found[1], &["main.scene.toml:7", "gone.glb"]);
    assert_mentions(&found[2], &["broken.scene.toml:2", "did you mean node?"]);
    assert_mentions(&found[3], &["main.scene.toml:13", "did you mean chair/Seat/Cushion?"]);
    assert_eq!(["chair", "gone", "broken"].map(|path| node(&scene, path).incomplete), [false, true, true]);
}

#[test]
fn a_variant_without_its_base_cannot_be_read() {
    assert_mentions(&Project::new("base = 'gone.glb'").error(), &["main.scene.toml:2", "gone.glb"]);
}
