//! Pointer templates. One whose indices are only known at run time becomes a choice between all that it can mean.

use resobridge_scene::behaviour::program::{ExpressionId, Kind, StepId};

use super::easing::Eased;
use super::formula::formula;
use super::properties::Property;
use super::reader::{Reader, check_pointer_length, no_output};
use crate::gltf::Result;

/// One thing that a template can mean, and when it does.
type Meaning<T> = (ExpressionId, T);

impl Reader<'_, '_> {
    pub(super) fn get_pointer(&mut self, node: usize, socket: &str) -> Result<ExpressionId> {
        let fallback = self.graph.default_of(self.graph.nodes[node].index_setting("type")?)?;
        let (mut value, mut is_valid) = (self.draft.constant(fallback), self.draft.flag(false));
        for (is_meant, pointer) in self.meanings(node)? {
            if let Some(found) = self.value_at(&pointer)?.filter(|&found| self.draft.kind(found) == fallback.kind()) {
                value = formula!(self.draft, Select(is_meant, found, value));
                is_valid = formula!(self.draft, Or(is_meant, is_valid));
            }
        }
        match socket {
            "value" => Ok(value),
            "isValid" => Ok(is_valid),
            _ => Err(no_output(socket)),
        }
    }

    pub(super) fn set_pointer(&mut self, node: usize) -> Result<StepId> {
        let (value, properties) = self.value_and_properties(node)?;
        let mut step = self.flow(node, "err")?;
        for (is_meant, property) in properties {
            let steps = [self.stop_easing(&property.pointer), self.write(&property, value)?];
            let written = self.draft.sequence(steps);
            let then = self.then_out(node, written)?;
            step = self.draft.branch(is_meant, then, step);
        }
        Ok(step)
    }

    pub(super) fn interpolate_pointer(&mut self, node: usize) -> Result<StepId> {
        let (value, properties) = self.value_and_properties(node)?;
        let mut step = self.flow(node, "err")?;
        for (is_meant, property) in properties {
            let is_rotation = property.is_rotation();
            let then = self.start_easing(node, Eased::Property(property), value, is_rotation)?;
            step = self.draft.branch(is_meant, then, step);
        }
        Ok(step)
    }

    fn value_and_properties(&mut self, node: usize) -> Result<(ExpressionId, Vec<Meaning<Property>>)> {
        let kind = self.graph.kind(self.graph.nodes[node].index_setting("type")?)?;
        let (value, mut properties) = (self.input_of(node, "value", kind)?, Vec::new());
        for (is_meant, pointer) in self.meanings(node)? {
            let property = self.property(&pointer)?.filter(|property| property.rest.kind() == kind);
            properties.extend(property.map(|property| (is_meant, property)));
        }
        Ok((value, properties))
    }

    /// The pointers that a node's template can come to. Their indices are all in range.
    fn meanings(&mut self, node: usize) -> Result<Vec<Meaning<String>>> {
        let template = self.graph.nodes[node].setting("pointer").as_str().ok_or("it has no pointer")?;
        check_pointer_length(template)?;
        let mut meanings = vec![(self.draft.flag(true), String::new())];
        for segment in template.split('/').skip(1) {
            let between = |open, close| segment.strip_prefix(open)?.strip_suffix(close);
            let Some(name) = between('{', '}').or_else(|| between('[', ']')) else {
                self.spend(meanings.len())?;
                meanings.iter_mut().for_each(|(_, pointer)| *pointer += &format!("/{segment}"));
                continue;
            };
            let index = self.input_of(node, &name.replace("~1", "/").replace("~0", "~"), Kind::Int)?;
            for (so_far, list) in std::mem::take(&mut meanings) {
                let length = self.length_of(&list).ok_or_else(|| format!("its pointer {template} is not supported"))?;
                for (is_chosen, chosen) in self.choices(index, length)? {
                    meanings.push((formula!(self.draft, And(so_far, is_chosen)), format!("{list}/{chosen}")));
                }
            }
        }
        Ok(meanings)
    }

    /// The values below `length` that `index` can have.
    pub(super) fn choices(&mut self, index: ExpressionId, length: usize) -> Result<Vec<Meaning<usize>>> {
        let possible: Vec<usize> = match self.draft.possible(index) {
            Some(values) => {
                values.iter().filter_map(|&value| value.try_into().ok()).filter(|&value| value < length).collect()
            }
            None => (0..length).collect(),
        };
        let choice = |value: usize| self.spend(1).map(|()| (self.draft.is_int(index, value as i32), value));
        possible.into_iter().map(choice).collect()
    }
}
