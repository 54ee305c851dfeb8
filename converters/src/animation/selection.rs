//! Which clips are sent.

use resobridge_bridge::{Context, SceneOptions};
use resobridge_scene::Diagnostic;
use resobridge_scene::animation::{Animation, Clip};

use crate::behaviour::survey;

/// What keeps a model's first clip from playing by itself.
#[derive(Clone, Copy)]
pub struct Circumstances<'a> {
    pub is_worn: bool,
    /// The names of those that states play.
    pub played_clips: &'a [String],
}

impl Circumstances<'_> {
    /// Whether a state plays this clip.
    pub fn plays(&self, clip: &Clip) -> bool {
        self.played_clips.contains(&clip.name)
    }
}

/// The names that decide for this model. The options cover all models, so they leave alone one that they do not name.
fn wanted<'a>(animation: &'a Animation, options: &'a SceneOptions) -> Option<&'a Vec<String>> {
    let concerns_it =
        |names: &&Vec<String>| names.is_empty() || names.iter().any(|name| animation.find(name).is_some());
    animation.chosen.as_ref().or(options.clips.as_ref().filter(concerns_it))
}

/// The clips that loop, in the order in which they were asked for. The first one plays.
pub fn sent_clips<'a>(animation: &'a Animation, options: &SceneOptions, around: Circumstances<'_>) -> Vec<&'a Clip> {
    let Some(wanted) = wanted(animation, options) else {
        let is_operated = around.is_worn || animation.clips.iter().any(|clip| around.plays(clip));
        return animation.clips.first().filter(|_| !is_operated).into_iter().collect();
    };
    let mut chosen: Vec<usize> = Vec::new();
    for index in wanted.iter().filter_map(|name| animation.find(name)).flatten() {
        if !chosen.contains(&index) {
            chosen.push(index);
        }
    }
    chosen.into_iter().map(|index| &animation.clips[index]).filter(|clip| !around.plays(clip)).collect()
}

/// The [`sent_clips`], with a word about those that are left out or unknown.
pub fn choose<'a>(animation: &'a Animation, context: &mut Context<'_>) -> Vec<&'a Clip> {
    let (is_worn, options) = (crate::avatar::is_worn(context), context.options());
    let around = Circumstances { is_worn, played_clips: &survey::played_clips(context) };
    let sent = sent_clips(animation, options, around);
    let unknown = options.clips.iter().flatten().filter(|name| animation.find(name).is_none());
    unknown.for_each(|name| report_unknown(animation, name, context));
    match (wanted(animation, options), &sent[..]) {
        (None, _) if is_worn && !animation.clips.iter().all(|clip| around.plays(clip)) => {
            let message = format!("an avatar's clips would fight its wearer, so none is sent: {}", names(animation));
            context.report(Diagnostic::note("clips-left-out", message).remedy("--clip NAME sends one"));
        }
        (None, [first]) if animation.clips.len() > 1 => {
            let message = format!("only the first clip, {:?}, is sent; the clips are {}", first.name, names(animation));
            context
                .report(Diagnostic::note("clips-left-out", message).remedy("--clip NAME or --clip all sends others"));
        }
        _ => {}
    }
    sent
}

/// The options cover every model in the scene, so a name is only unknown if none of them has it.
fn report_unknown(animation: &Animation, name: &str, context: &mut Context<'_>) {
    let scene = context.scene();
    let nodes = context.nodes_with::<Animation>();
    if nodes.iter().flat_map(|&node| scene[node].components_of::<Animation>()).all(|other| other.find(name).is_none()) {
        let message = format!("there is no clip {name:?}; the clips are {}", names(animation));
        context.report(Diagnostic::warning("unknown-clip", message).remedy("--clip also takes all and none"));
    }
}

fn names(animation: &Animation) -> String {
    animation.clips.iter().map(|clip| format!("{:?}", clip.name)).collect::<Vec<_>>().join(", ")
}
