//! A program becomes one ProtoFlux graph on a slot below its node, and a `ValueField` there for each variable.

mod clips;
mod events;
mod graph;
mod places;
mod steps;
mod switches;
mod values;

use resobridge_bridge::{ComponentConverter, Context, ConvertError, Rank, Stage, register_component_converter};
use resobridge_scene::behaviour::program::Program;

use self::graph::Graph;

type Result<T> = std::result::Result<T, ConvertError>;

struct ProgramConverter;

register_component_converter!(ProgramConverter, Rank::BuiltIn);

impl ComponentConverter for ProgramConverter {
    type Source = Program;

    fn name(&self) -> &str {
        "program"
    }

    fn stage(&self) -> Stage {
        Stage::Last
    }

    fn convert(&self, program: &Program, context: &mut Context<'_>) -> Result<()> {
        let places = places::resolve(program, context)?;
        let mut graph = Graph::new(program, places, context);
        graph.add_variables()?;
        graph.add_clips()?;
        let steps = graph.add_steps()?;
        graph.add_handlers(&steps)?;
        graph.add_switches()
    }
}

fn left_out(cause: impl std::fmt::Display) -> ConvertError {
    ConvertError::unsuitable(format!("its logic is left out whole: {cause}"))
}
