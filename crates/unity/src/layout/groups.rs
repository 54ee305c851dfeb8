//! Horizontal, vertical and grid layout groups. Their places count from the top left.

use glam::Vec2;
use resobridge_scene::NodeId;

use super::{Layout, Wish};
use crate::format::Value;

const FIXED_COLUMNS: i64 = 1;
const FIXED_ROWS: i64 = 2;

/// A group's settings along one axis.
struct Group<'a> {
    fields: &'a Value,
    /// The axis that a row or a column runs along. A grid has none.
    main_axis: Option<usize>,
    axis: usize,
    /// Before and after.
    padding: [f32; 2],
    /// From 0, the start, to 1.
    alignment: f32,
}

/// Where a child begins, and the size that it is given, if any.
type Berth = (f32, Option<f32>);

impl<'a> Layout<'a> {
    fn group(&self, node: NodeId, axis: usize) -> Option<Group<'a>> {
        let kinds = [("HorizontalLayoutGroup", Some(0)), ("VerticalLayoutGroup", Some(1)), ("GridLayoutGroup", None)];
        let (fields, main_axis) = kinds.iter().find_map(|(name, main)| Some((self.script(node, name)?, *main)))?;
        let sides = [["m_Left", "m_Right"], ["m_Top", "m_Bottom"]][axis];
        let cell = fields["m_ChildAlignment"].size().min(8);
        let (padding, alignment) =
            (sides.map(|side| fields["m_Padding"][side].float_or(0.0)), [cell % 3, cell / 3][axis]);
        Some(Group { fields, main_axis, axis, padding, alignment: alignment as f32 / 2.0 })
    }

    fn members(&self, node: NodeId, with_inactive: bool) -> Vec<NodeId> {
        let is_ignored =
            |child| self.script(child, "LayoutElement").is_some_and(|own| own["m_IgnoreLayout"].flag_or(false));
        let children = self.tree.scene[node].children().iter().copied();
        let children = children.filter(|child| self.frames.contains_key(child) && !is_ignored(*child));
        children.filter(|child| with_inactive || self.tree.scene[*child].active).collect()
    }

    pub(super) fn group_wish(&self, node: NodeId, axis: usize) -> Wish {
        let Some(group) = self.group(node, axis) else { return Wish::default() };
        let members = self.members(node, false);
        match group.main_axis {
            Some(_) => group.total(&self.member_wishes(&group, &members)),
            None => group.grid_wish(members.len(), self.frames[&node].size.x),
        }
    }

    /// An inactive child takes no room, but gets the place that it would have with all of them on.
    pub(super) fn arrange_children(&mut self, node: NodeId, axis: usize) {
        let Some(group) = self.group(node, axis) else { return };
        for with_inactive in [true, false] {
            let (mut members, size) = (self.members(node, with_inactive), self.frames[&node].size);
            if group.fields["m_ReverseArrangement"].flag_or(false) {
                members.reverse();
            }
            let berths = match group.main_axis {
                Some(_) => self.line_berths(&group, &members, size[axis]),
                None => group.grid_berths(members.len(), size),
            };
            for (member, (start, size)) in members.into_iter().zip(berths) {
                let scale = self.scale_in(&group, member);
                self.change(member, |frame| {
                    (frame.anchor_min, frame.anchor_max) = (Vec2::Y, Vec2::Y);
                    frame.size_delta[axis] = size.unwrap_or(frame.size_delta[axis]);
                    let (size, pivot) = (frame.size_delta[axis] * scale, frame.pivot[axis]);
                    frame.position[axis] = if axis == 0 { start + size * pivot } else { -start - size * (1.0 - pivot) };
                });
            }
        }
    }

    fn scale_in(&self, group: &Group<'_>, member: NodeId) -> f32 {
        if group.switch("Scale", false) { self.tree.scene[member].transform.scale[group.axis] } else { 1.0 }
    }

    /// Each with its scale.
    fn member_wishes(&self, group: &Group<'_>, members: &[NodeId]) -> Vec<(Wish, f32)> {
        let (controls, expands) = (group.switch("Control", true), group.switch("ForceExpand", true));
        let wish = |member: &NodeId| {
            let (frame, own) = (&self.frames[member], self.frames[member].size_delta[group.axis]);
            let wish = if controls { frame.wish } else { Wish { min: own, preferred: own, flexible: 0.0 } };
            (Wish { flexible: wish.flexible.max(f32::from(expands)), ..wish }, self.scale_in(group, *member))
        };
        members.iter().map(wish).collect()
    }

    fn line_berths(&self, group: &Group<'_>, members: &[NodeId], room: f32) -> Vec<Berth> {
        let cells = group.line_cells(&self.member_wishes(group, members), room);
        let controls = group.switch("Control", true);
        let berth = |(member, (start, size)): (&NodeId, (f32, f32))| match controls {
            true => (start, Some(size)),
            false => (start + (size - self.frames[member].size_delta[group.axis]) * group.alignment, None),
        };
        members.iter().zip(cells).map(berth).collect()
    }
}

impl Group<'_> {
    fn switch(&self, name: &str, usual: bool) -> bool {
        self.fields[&*format!("m_Child{name}{}", ["Width", "Height"][self.axis])].flag_or(usual)
    }

    fn both_paddings(&self) -> f32 {
        self.padding[0] + self.padding[1]
    }

    fn start_of(&self, length: f32, room: f32) -> f32 {
        self.padding[0] + (room - length - self.both_paddings()) * self.alignment
    }

    fn total(&self, wishes: &[(Wish, f32)]) -> Wish {
        let is_along = self.main_axis == Some(self.axis);
        let gaps =
            if is_along { self.fields["m_Spacing"].float_or(0.0) * wishes.len().saturating_sub(1) as f32 } else { 0.0 };
        let gather = |part: fn(&Wish) -> f32| {
            let parts = wishes.iter().map(|(wish, scale)| part(wish) * scale);
            if is_along { parts.sum() } else { parts.fold(0.0, f32::max) }
        };
        let min = gather(|wish| wish.min) + gaps + self.both_paddings();
        let preferred = gather(|wish| wish.preferred) + gaps + self.both_paddings();
        Wish { min, preferred: preferred.max(min), flexible: gather(|wish| wish.flexible) }
    }

    /// The start and the size of each child's cell.
    fn line_cells(&self, wishes: &[(Wish, f32)], room: f32) -> Vec<(f32, f32)> {
        if self.main_axis != Some(self.axis) {
            let across = |(wish, scale): &(Wish, f32)| {
                let (inner, most) =
                    (room - self.both_paddings(), if wish.flexible > 0.0 { room } else { wish.preferred });
                let size = if inner < wish.min { wish.min } else { inner.min(most) };
                (self.start_of(size * scale, room), size)
            };
            return wishes.iter().map(across).collect();
        }
        let (total, mut next) = (self.total(wishes), self.padding[0]);
        let surplus = (room - total.preferred).max(0.0);
        let for_each_share = if total.flexible > 0.0 { surplus / total.flexible } else { 0.0 };
        if total.flexible <= 0.0 {
            next += surplus * self.alignment;
        }
        let range = total.preferred - total.min;
        let granted = if range > 0.0 { ((room - total.min) / range).clamp(0.0, 1.0) } else { 0.0 };
        let along = |(wish, scale): &(Wish, f32)| {
            let (start, size) =
                (next, wish.min + (wish.preferred - wish.min) * granted + wish.flexible * for_each_share);
            next += size * scale + self.fields["m_Spacing"].float_or(0.0);
            (start, size)
        };
        wishes.iter().map(along).collect()
    }

    fn cell_and_gap(&self) -> (Vec2, Vec2) {
        (self.fields["m_CellSize"].vec2_or(Vec2::splat(100.0)), self.fields["m_Spacing"].vec2_or(Vec2::ZERO))
    }

    fn grid_length(&self, cells: usize) -> f32 {
        let (cell, gap) = self.cell_and_gap();
        cells as f32 * (cell + gap)[self.axis] - gap[self.axis]
    }

    /// The columns and rows that a constraint gives, or that fit.
    fn grid_shape(&self, count: usize, room: Vec2) -> [usize; 2] {
        let (fixed, (cell, gap)) = (self.fields["m_ConstraintCount"].size().max(1), self.cell_and_gap());
        let padding =
            |sides: [&str; 2]| sides.map(|side| self.fields["m_Padding"][side].float_or(0.0)).iter().sum::<f32>();
        let inner = room - Vec2::new(padding(["m_Left", "m_Right"]), padding(["m_Top", "m_Bottom"]));
        let shape = match self.fields["m_Constraint"].int() {
            Some(FIXED_COLUMNS) => [fixed, count.div_ceil(fixed)],
            Some(FIXED_ROWS) => [count.div_ceil(fixed), fixed],
            _ => ((inner + gap + 1e-3) / (cell + gap).max(Vec2::splat(1e-6))).to_array().map(|cells| cells as usize),
        };
        shape.map(|cells| cells.max(1))
    }

    fn grid_wish(&self, count: usize, width: f32) -> Wish {
        let shape = self.grid_shape(count, Vec2::new(width, 0.0));
        let [least, preferred] = match (self.fields["m_Constraint"].int(), self.axis) {
            (Some(FIXED_COLUMNS | FIXED_ROWS), axis) => [shape[axis]; 2],
            (_, 0) => [1, (count as f32).sqrt().ceil() as usize],
            _ => [count.div_ceil(shape[0]); 2],
        };
        let [min, preferred] = [least, preferred].map(|cells| self.grid_length(cells) + self.both_paddings());
        Wish { min, preferred, flexible: 0.0 }
    }

    fn grid_berths(&self, count: usize, room: Vec2) -> Vec<Berth> {
        let (shape, (cell, gap), axis) = (self.grid_shape(count, room), self.cell_and_gap(), self.axis);
        let first_axis = self.fields["m_StartAxis"].size().min(1);
        let in_line = shape[first_axis];
        let used = if axis == first_axis { in_line.min(count) } else { count.div_ceil(in_line).min(shape[axis]) };
        let is_backwards = self.fields["m_StartCorner"].size() >> axis & 1 == 1;
        let start = self.start_of(self.grid_length(used.max(1)), room[axis]);
        let berth = |index: usize| {
            let place = if axis == first_axis { index % in_line } else { index / in_line } as f32;
            let place = if is_backwards { used as f32 - 1.0 - place } else { place };
            (start + place * (cell + gap)[axis], Some(cell[axis]))
        };
        (0..count).map(berth).collect()
    }
}
