//! The calls that a UnityEvent saves.

use resobridge_scene::NodeId;
use resobridge_scene::behaviour::Transport;

use super::wiring::{Effect, GRAPHIC, Switch};
use super::{Component, scripts};
use crate::format::Value;
use crate::prefab::ObjectId;

/// The call gets the control's own value.
const DYNAMIC: i64 = 0;
const GRAPHICS: [&str; 4] = ["Image", "RawImage", "Text", "TextMeshProUGUI"];

fn calls(event: &Value) -> impl Iterator<Item = &Value> {
    let is_live = |call: &&Value| call["m_CallState"].flag_or(true) && !call["m_MethodName"].text().is_empty();
    event["m_PersistentCalls"]["m_Calls"]
        .items()
        .iter()
        .filter(is_live)
        .filter(|call| call["m_Target"].reference().is_some())
}

impl Component<'_> {
    /// Calls that have no counterpart are reported.
    pub(super) fn effects_of(&mut self, event: &Value) -> Vec<Effect> {
        let mut effects = Vec::new();
        for call in calls(event) {
            let target = self.expanded.follow(self.id, &call["m_Target"]);
            match target.and_then(|target| self.effects_of_call(target, call)) {
                Some(found) => effects.extend(found),
                None => self.report_call(call, "a button or toggle"),
            }
        }
        effects
    }

    pub(super) fn report_calls(&mut self, event: &Value, control: &str) {
        calls(event).for_each(|call| self.report_call(call, control));
    }

    fn report_call(&mut self, call: &Value, control: &str) {
        self.not_converted(&format!("call of {} by {control}", call["m_MethodName"].text()));
    }

    fn effects_of_call(&mut self, target: ObjectId, call: &Value) -> Option<Vec<Effect>> {
        let (node, kind, arguments) = (self.tree.node_of[target]?, self.kind_of(target), &call["m_Arguments"]);
        let write = |switch: Switch, value: bool| Effect::Write { switch, value: Some(value), is_shared: false };
        let given = |switch: Switch| match call["m_Mode"].int() {
            Some(DYNAMIC) => Effect::Follow(switch),
            _ => write(switch, arguments["m_BoolArgument"].flag_or(false)),
        };
        let playback = |transport| Effect::Playback(self.player_of(target).unwrap_or(node), transport);
        Some(vec![match (kind, call["m_MethodName"].text()) {
            ("GameObject", "SetActive" | "set_active") => given(Switch::Active(node)),
            (_, "set_enabled") => given(self.enabled_switch(target, node)?),
            ("Toggle", "set_isOn" | "SetIsOnWithoutNotify") => given(Switch::Toggle(node)),
            ("ParticleSystem", method @ ("Play" | "Stop")) => {
                write(self.enabled_switch(target, node)?, method == "Play")
            }
            ("AudioSource", "Play") => playback(Transport::Play),
            ("AudioSource", "PlayOneShot") if self.is_own_clip(target, arguments) => playback(Transport::Play),
            ("AudioSource", "UnPause") | (_, "Play") if is_player(kind) => playback(Transport::Resume),
            (_, "Pause") if is_player(kind) => playback(Transport::Pause),
            (_, "Stop") if is_player(kind) => playback(Transport::Stop),
            ("UdonBehaviour", "SendCustomEvent") => {
                return self.udon_effects(target, arguments["m_StringArgument"].text());
            }
            ("UdonBehaviour", "Interact") => return self.udon_effects(target, crate::udon::INTERACT),
            _ => return None,
        }])
    }

    /// Its class, or its script's name.
    fn kind_of(&self, object: ObjectId) -> &'static str {
        const CLASSES: [&str; 15] = [
            "AudioSource",
            "BoxCollider",
            "Canvas",
            "CapsuleCollider",
            "GameObject",
            "Light",
            "LineRenderer",
            "MeshCollider",
            "MeshRenderer",
            "ParticleSystem",
            "ReflectionProbe",
            "SkinnedMeshRenderer",
            "SphereCollider",
            "SpriteRenderer",
            "VideoPlayer",
        ];
        let object = &self.expanded.objects[object];
        let class = CLASSES.into_iter().find(|class| *class == object.class);
        class.or_else(|| scripts::well_known(&object.fields)).unwrap_or_default()
    }

    fn is_own_clip(&self, source: ObjectId, arguments: &Value) -> bool {
        let fields = &self.expanded.objects[source].fields;
        *fields["m_audioClip"].or(&fields["m_Resource"]) == arguments["m_ObjectArgument"]
    }

    fn enabled_switch(&self, target: ObjectId, node: NodeId) -> Option<Switch> {
        let (kind, fields) = (self.kind_of(target), &self.expanded.objects[target].fields);
        let component = match kind {
            "Light" | "ReflectionProbe" | "ParticleSystem" => kind,
            "MeshRenderer" | "SkinnedMeshRenderer" | "SpriteRenderer" | "LineRenderer" => "MeshRenderer",
            "BoxCollider" | "CapsuleCollider" | "MeshCollider" | "SphereCollider" => "Collider",
            "AudioSource" => "AudioOutput",
            "TextMeshPro" => "TextRenderer",
            "VRCPickup" => "Grabbable",
            _ if kind == "Canvas" || GRAPHICS.contains(&kind) => GRAPHIC,
            _ => return None,
        };
        let has_graphic = |below: &NodeId| GRAPHICS.iter().any(|name| self.script_on(*below, name).is_some());
        let nodes = match kind {
            "Canvas" => self.tree.scene.subtree(node).into_iter().filter(has_graphic).collect(),
            _ => vec![node],
        };
        let is_on = fields["m_Enabled"].or(&fields["playOnAwake"]).flag_or(true);
        let name = if kind == "Canvas" { kind } else { component }.to_owned();
        Some(Switch::Enabled { node, name, is_on, parts: nodes.into_iter().map(|node| (node, component)).collect() })
    }
}

fn is_player(kind: &str) -> bool {
    matches!(kind, "AudioSource" | "VideoPlayer" | "VRCUnityVideoPlayer" | "VRCAVProVideoPlayer")
}
