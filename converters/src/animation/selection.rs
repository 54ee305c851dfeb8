//! Which clips are sent.

use resobridge_bridge::{Context, SceneOptions};
use resobridge_scene::Diagnostic;
use resobridge_scene::animation::{Animation, Clip};

/// The clips that the options ask for, in that order. The first one plays.
pub fn sent_clips<'a>(animation: &'a Animation, options: &SceneOptions, is_worn: bool) -> Vec<&'a Clip> {
    let Some(wanted) = &options.clips else {
        return animation.clips.first().filter(|_| !is_worn).into_iter().collect();
    };
    let mut chosen: Vec<usize> = Vec::new();
    for index in wanted.iter().filter_map(|name| animation.find(name)).flatten() {
        if !chosen.contains(&index) {
            chosen.push(index);
        }
    }
    chosen.into_iter().map(|index| &animation.clips[index]).collect()
}

/// The [`sent_clips`], with a word about those that are left out or unknown.
pub fn choose<'a>(animation: &'a Animation, context: &mut Context<'_>) -> Vec<&'a Clip> {
    let is_worn = crate::avatar::is_worn(context);
    match (&context.options().clips, &animation.clips[..]) {
        (Some(wanted), _) => {
            let unknown = wanted.iter().filter(|name| animation.find(name).is_none());
            unknown.for_each(|name| report_unknown(animation, name, context));
        }
        (None, _) if is_worn => {
            let message = format!("an avatar's clips would fight its wearer, so none is sent: {}", names(animation));
            context.report(Diagnostic::note("clips-left-out", message).remedy("--clip NAME sends one"));
        }
        (None, [first, _, ..]) => {
            let message = format!("only the first clip, {:?}, is sent; the clips are {}", first.name, names(animation));
            context
                .report(Diagnostic::note("clips-left-out", message).remedy("--clip NAME or --clip all sends others"));
        }
        (None, _) => {}
    }
    sent_clips(animation, context.options(), is_worn)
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
