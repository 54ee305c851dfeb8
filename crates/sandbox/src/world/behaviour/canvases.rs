//! Where things are on a UIX canvas, and what a pointer meets there. Layout components do nothing.

use glam::{Vec2, Vec3};

use super::{Datum, Reader};
use crate::world::Key;

const GRAPHICS: [&str; 4] = ["UIX.Image", "UIX.RawImage", "UIX.TiledRawImage", "UIX.Text"];

/// What a pointer is on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Aim {
    /// A slot, which may have a button.
    Slot(Key),
    /// A slider's slot, and the value that lies under the pointer.
    Slider(Key, f32),
}

#[derive(Clone, Copy)]
struct Area {
    min: Vec2,
    size: Vec2,
}

impl Area {
    fn holds(self, point: Vec2) -> bool {
        point.cmpge(self.min).all() && point.cmple(self.min + self.size).all()
    }

    fn of_child(self, rect: Reader<'_>) -> Self {
        let corner = |anchor, offset| self.min + self.size * rect.get::<Vec2>(anchor) + rect.get::<Vec2>(offset);
        let min = corner("AnchorMin", "OffsetMin");
        Self { min, size: corner("AnchorMax", "OffsetMax") - min }
    }
}

/// Where a ray in the world meets a canvas, as a multiple of its direction, and what is there.
pub(super) fn along(canvas: Reader<'_>, [origin, direction]: [Vec3; 2]) -> Option<(f32, Aim)> {
    let local_from_global = canvas.global_matrix().inverse();
    let (origin, direction) =
        (local_from_global.transform_point3(origin), local_from_global.transform_vector3(direction));
    let reach = Some(-origin.z / direction.z).filter(|reach| *reach >= 0.0)?;
    let (point, size) = ((origin + direction * reach).truncate(), canvas.get::<Vec2>("Size"));
    let whole = Some(Area { min: -size / 2.0, size }).filter(|whole| whole.holds(point))?;
    let mut top = None;
    // What is drawn last is on top, and hands the pointer to the nearest control at or above it.
    let mut pending = vec![(canvas.slot(), whole, None)];
    while let Some((slot, area, above)) = pending.pop() {
        let control = control(slot, area, point).or(above);
        if area.holds(point) && GRAPHICS.iter().filter_map(|name| slot.running(name)).any(is_target) {
            top = control.or(Some(Aim::Slot(slot.key)));
        }
        if area.holds(point) || slot.running("UIX.Mask").is_none() {
            let children = slot.children().rev().filter(|child| child.running("UIX.Canvas").is_none());
            pending.extend(
                children.filter_map(|child| Some((child, area.of_child(child.running("UIX.RectTransform")?), control))),
            );
        }
    }
    // Canvases lie on each other, and one that takes no touch must not hide the controls of the next.
    let stops = canvas.flag("AcceptRemoteTouch") || !canvas.flag("LaserPassThrough");
    Some((reach, top.filter(|_| stops)?))
}

/// Pictures are known to take the pointer without this member being sent.
fn is_target(graphic: Reader<'_>) -> bool {
    graphic
        .member("InteractionTarget")
        .is_none_or(|flag| !flag.frame.world.at(flag.key).is_written || flag.value().get())
}

fn control(slot: Reader<'_>, area: Area, point: Vec2) -> Option<Aim> {
    let Some(slider) = slot.running("UIX.Slider") else {
        return slot.running("UIX.Button").map(|_| Aim::Slot(slot.key));
    };
    let share = ((point - area.min) / area.size).dot(direction(slider));
    let [min, max] = ["Min", "Max"].map(|name| slider.get::<f32>(name));
    Some(Aim::Slider(slot.key, min + (max - min) * share))
}

fn direction(slider: Reader<'_>) -> Vec2 {
    if slider.says("SlideDirection", "Vertical") { Vec2::Y } else { Vec2::X }
}

/// What a slider drives its handle's anchors to.
pub(super) fn handle_anchor(slider: Reader<'_>) -> Option<Datum> {
    let [min, max, value] = ["Min", "Max", "Value"].map(|name| slider.get::<f32>(name));
    let anchor = slider.get::<Vec2>("AnchorOffset") + direction(slider) * (value - min) / (max - min);
    (slider.port.starts_with("HandleAnchor") && anchor.is_finite()).then(|| anchor.into())
}
