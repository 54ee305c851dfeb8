//! The drivers of an avatar's face. They rest until the user has a [`Figure`](super::Figure), which stands in for the
//! voice and the eyes that the engine would follow.

use super::kinds::Output;
use super::{Datum, Reader};

pub(super) fn driver(name: &str) -> Option<Output> {
    Some(match name {
        "VisemeAnalyzer" => |output| Some(strength(output, output.component()?.port)?.into()),
        "DirectVisemeDriver" => |drive| {
            let own = drive.component().filter(|own| own.target("Source").is_some())?;
            Some(strength(own, own.port)?.into())
        },
        "DynamicVisemeDriver" => mixed_visemes,
        "EyeLinearDriver" => eye_shape,
        _ => return None,
    })
}

fn strength(any: Reader<'_>, viseme: &str) -> Option<f32> {
    Some((any.frame.own().figure.as_ref()?.viseme.as_deref() == Some(viseme)).into())
}

fn mixed_visemes(drive: Reader<'_>) -> Option<Datum> {
    drive.component()?.target("Source")?;
    let share =
        |source: Reader<'_>| Some(source.get::<f32>("Influence") * strength(source, source.datum("Viseme").text())?);
    drive.owner().list("Sources").into_iter().map(share).sum::<Option<f32>>().map(Datum::from)
}

fn eye_shape(drive: Reader<'_>) -> Option<Datum> {
    let (figure, eye) = (drive.frame.own().figure.as_ref()?, drive.owner());
    drive.component()?.target("EyeManager")?;
    let is = |name: &str| eye.member(name).is_some_and(|member| member.key == drive.key);
    if is("OpenCloseTarget") {
        let [left, right] = figure.blink;
        let closeness = match eye.datum("Side").text() {
            "Left" => left,
            "Right" => right,
            _ => left.max(right),
        };
        let [least, most, open, closed] =
            ["MinInputCloseness", "MaxInputCloseness", "OpenState", "ClosedState"].map(|name| eye.get::<f32>(name));
        let share = if most > least { ((closeness - least) / (most - least)).clamp(0.0, 1.0) } else { 0.0 };
        return Some((open + (closed - open) * share).into());
    }
    let [right, up] = figure.gaze;
    let looks = [("LookRight", right), ("LookLeft", -right), ("LookUp", up), ("LookDown", -up)];
    let (_, amount) = looks.into_iter().find(|(name, _)| is(name))?;
    Some((amount.clamp(0.0, 1.0) * eye.get::<f32>("LookMultiply")).into())
}
