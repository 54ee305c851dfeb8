use glam::{Vec4, vec4};
use resobridge_scene::NodeId;
use resobridge_scene::animation::{Animation, Clip};

use super::*;

impl File {
    fn channel(&mut self, pointer: &str, interpolation: &str, times: &[f32], kind: &str, values: &[f32]) {
        let (input, output) = (self.floats("SCALAR", times), self.floats(kind, values));
        if self.json["animations"].is_null() {
            self.json["animations"] = json!([{"name": "Go", "channels": [], "samplers": []}]);
        }
        let target = match pointer.starts_with('/') {
            true => json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}}),
            false => json!({"node": 0, "path": pointer}),
        };
        let animation = &mut self.json["animations"][0];
        let samplers = animation["samplers"].as_array_mut().unwrap();
        samplers.push(json!({"input": input, "output": output, "interpolation": interpolation}));
        let channel = json!({"sampler": samplers.len() - 1, "target": target});
        animation["channels"].as_array_mut().unwrap().push(channel);
    }
}

fn clip(scene: &Scene) -> &Clip {
    &scene[NodeId::ROOT].component::<Animation>().unwrap().clips[0]
}

#[track_caller]
fn assert_values(scene: &Scene, time: f32, expected: &[Vec4]) {
    let values: Vec<Vec4> = clip(scene).tracks.iter().map(|track| track.value_at(time)).collect();
    assert_eq!(values.len(), expected.len());
    assert!(values.iter().zip(expected).all(|(value, expected)| value.abs_diff_eq(*expected, 1e-5)), "{values:?}");
}

#[test]
fn keys_and_slopes_are_mirrored_and_weights_are_split() {
    let mut file = File::triangle();
    file.primitive()["targets"] = json!([{"POSITION": 0}, {"POSITION": 0}]);
    let leaving_along_x = [[0.0; 3], [0.0; 3], [4.0, 0.0, 0.0], [0.0; 3], [0.0, 2.0, 0.0], [0.0; 3]];
    file.channel("translation", "CUBICSPLINE", &[0.0, 2.0], "VEC3", leaving_along_x.as_flattened());
    file.channel("rotation", "STEP", &[0.0, 3.0], "VEC4", &[0.5, 0.5, 0.5, 0.5, 0.0, 0.0, 0.0, 1.0]);
    file.channel("weights", "LINEAR", &[0.0, 2.0], "SCALAR", &[0.0, 1.0, 0.5, 0.5]);
    let scene = file.import();
    assert_eq!((&*clip(&scene).name, clip(&scene).duration), ("Go", 3.0));
    assert_values(
        &scene,
        1.0,
        &[vec4(-1.0, 1.0, 0.0, 0.0), vec4(0.5, -0.5, -0.5, 0.5), Vec4::X * 0.25, Vec4::X * 0.75],
    );
}

#[test]
fn a_texture_offset_follows_the_scale_too() {
    let transform = "/materials/0/pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform";
    let animated = |channels: &[(&str, f32)]| {
        let mut file = File::triangle();
        let rest = json!({"KHR_texture_transform": {"offset": [0.125, 0.25], "scale": [1, 0.5]}});
        file.push("materials", json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": 0, "extensions": rest}}}));
        file.primitive()["material"] = 0.into();
        for (part, end) in channels {
            file.channel(&format!("{transform}/{part}"), "LINEAR", &[0.0, *end], "VEC2", &[0.0, 0.0, 2.0, 4.0]);
        }
        file.import()
    };
    let pair = |x, y| vec4(x, y, 0.0, 0.0);
    assert_values(&animated(&[("offset", 2.0)]), 1.0, &[pair(1.0, -1.5)]);
    assert_values(&animated(&[("scale", 2.0)]), 1.0, &[pair(0.125, -1.25), pair(1.0, 2.0)]);
    assert_values(&animated(&[("offset", 2.0), ("scale", 2.0)]), 1.0, &[pair(1.0, -3.0), pair(1.0, 2.0)]);
    assert_values(&animated(&[("offset", 2.0), ("scale", 4.0)]), 1.0, &[pair(1.0, -2.0), pair(0.5, 1.0)]);
}

#[test]
fn a_bad_channel_is_reported_and_the_others_stay() {
    let mut file = File::triangle();
    file.channel("translation", "LINEAR", &[1.0, 0.0], "VEC3", &[0.0; 6]);
    file.channel("rotation", "LINEAR", &[0.0, 1.0], "VEC3", &[0.0; 6]);
    file.channel("/nodes/0/extras/heat", "LINEAR", &[0.0, 1.0], "SCALAR", &[0.0, 1.0]);
    file.channel("scale", "LINEAR", &[0.0], "VEC3", &[2.0; 3]);
    let scene = file.import();
    assert_values(&scene, 0.5, &[vec4(2.0, 2.0, 2.0, 0.0)]);
    assert_eq!(clip(&scene).losses, ["/nodes/0/extras/heat"]);
    assert_mentions(&scene.diagnostics[0].message, "2 of its channels cannot be read");
    assert_mentions(&scene.diagnostics[0].message, "/nodes/0/translation: its keys are not in order");
}
