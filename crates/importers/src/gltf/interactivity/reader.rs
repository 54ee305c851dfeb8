//! Follows a graph from its events, through flows, to the values that they need.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use resobridge_scene::behaviour::program::{Constant, ExpressionId, Function, Kind, PlaceId, Step, StepId, VariableId};
use resobridge_scene::limits::Limit;

use super::draft::{Draft, NOTHING, Possible};
use super::easing::Easing;
use super::events::{START, TICK};
use super::json::Graph;
use super::visibility::Hidden;
use crate::gltf::json::Int;
use crate::gltf::{Import, Result, entry};

pub const UNSUPPORTED: &str = "that operation is not supported";

/// Each becomes about one component.
const PARTS: Limit = Limit::new(100_000, "steps, variables and calculations");
const DEPTH: Limit = Limit::new(100, "calculations inside one another");
const LOOKUPS: Limit = Limit::new(5_000_000, "look-ups of nodes, values and pointers");
const FLOWS: Limit = Limit::new(4096, "flows");
const NAME: Limit = Limit::bytes(1024);

/// What the graph as a whole does.
#[derive(Default)]
pub struct Uses {
    /// These three hold pointers, or the names of variables.
    pub read: BTreeSet<String>,
    pub written: BTreeSet<String>,
    pub interpolated: BTreeSet<String>,
    /// The delays that are cancelled through their own input, by node.
    pub cancelled: BTreeSet<usize>,
    pub started_clips: BTreeSet<usize>,
    assigned: BTreeMap<String, Possible>,
}

impl Uses {
    pub fn of(reader: Reader<'_, '_>) -> Self {
        Self { assigned: reader.draft.assigned, ..reader.uses }
    }
}

pub struct Reader<'a, 'b> {
    pub import: &'a Import<'b>,
    pub graph: &'a Graph,
    pub draft: Draft,
    /// What the first reading found. `None` during that, when anything may be so.
    pub before: Option<Uses>,
    pub uses: Uses,
    /// By node.
    pub operations: Vec<&'a str>,
    nodes_by_operation: BTreeMap<&'a str, Vec<usize>>,
    variable_names: Vec<String>,
    /// The places of each pointer.
    pub places: HashMap<String, Vec<PlaceId>>,
    pub easings: BTreeMap<String, Easing>,
    outputs: HashMap<(usize, &'a str), ExpressionId>,
    entries: HashMap<(usize, &'a str), StepId>,
    /// Entries that a flow leads to, whose steps are still empty.
    pending: Vec<(usize, &'a str, StepId)>,
    depth: u64,
    lookups: u64,
    /// The innermost node that a fault was found in.
    culprit: Option<usize>,
}

pub fn no_output(socket: &str) -> String {
    format!("its output {socket:?} is not supported")
}

impl<'a, 'b> Reader<'a, 'b> {
    pub fn new(import: &'a Import<'b>, graph: &'a Graph, mut before: Option<Uses>) -> Result<Self> {
        let operations: Vec<&str> = graph.nodes.iter().map(|node| graph.operation(node)).collect::<Result<_>>()?;
        let mut nodes_by_operation = BTreeMap::<_, Vec<_>>::new();
        for (node, &operation) in operations.iter().enumerate() {
            NAME.check("the name of an operation", operation.len())?;
            FLOWS.check("one of its nodes", graph.nodes[node].flows.len())?;
            nodes_by_operation.entry(operation).or_default().push(node);
        }
        Ok(Self {
            import,
            graph,
            draft: Draft::new(before.as_mut().map(|uses| std::mem::take(&mut uses.assigned)).unwrap_or_default()),
            before,
            uses: Uses::default(),
            operations,
            nodes_by_operation,
            variable_names: variable_names(graph)?,
            places: HashMap::new(),
            easings: BTreeMap::new(),
            outputs: HashMap::new(),
            entries: HashMap::new(),
            pending: Vec::new(),
            depth: 0,
            lookups: 0,
            culprit: None,
        })
    }

    pub fn read(&mut self) -> Result<Hidden> {
        self.follow_events().map_err(|cause| match self.culprit {
            Some(node) => format!("its node {node} is {}, and {cause}", self.operations[node]),
            None => cause,
        })
    }

    fn follow_events(&mut self) -> Result<Hidden> {
        self.check_events()?;
        let touchable = self.add_touch_handlers()?;
        let hidden = self.add_switches(&touchable)?;
        let [start, tick] = ["event/onStart", "event/onTick"].map(|operation| self.nodes_of(operation));
        let (start, tick) = (self.dispatch(START, &[start])?, self.dispatch(TICK, &[tick])?);
        while let Some((node, socket, reserved)) = self.pending.pop() {
            let step = self.within(node, |reader| reader.enter(node, socket))?;
            let draws = self.draw_random_numbers(node)?;
            self.draft.program.steps[reserved.0] = Step::Sequence(vec![draws, step]);
        }
        self.add_lifecycle_handlers(start, tick)?;
        self.add_playheads();
        self.spend(0).map(|()| hidden)
    }

    pub fn within<T>(&mut self, node: usize, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        work(self).inspect_err(|_| _ = self.culprit.get_or_insert(node))
    }

    /// Counts look-ups, and fails once the graph is over a limit.
    pub fn spend(&mut self, lookups: usize) -> Result<()> {
        self.lookups += lookups as u64;
        LOOKUPS.check("the graph", self.lookups).map_err(|_| LOOKUPS.refusal("the graph"))?;
        PARTS.check("the graph", self.draft.size()).map_err(|_| PARTS.refusal("the graph"))
    }

    pub fn nodes_of(&self, operation: &str) -> Vec<usize> {
        self.nodes_by_operation.get(operation).cloned().unwrap_or_default()
    }

    pub fn has(&self, operation: &str) -> bool {
        self.nodes_by_operation.contains_key(operation)
    }

    /// Whether the first reading found this, or it may yet.
    pub fn may(&self, has: impl FnOnce(&Uses) -> bool) -> bool {
        self.before.as_ref().is_none_or(has)
    }

    /// One of the graph's own variables.
    pub fn variable(&mut self, index: Int) -> Result<VariableId> {
        let initial = self.graph.constant(&entry(&self.graph.variables, index, "variable")?.initial)?;
        Ok(self.draft.variable(&self.variable_names[index.0], initial))
    }

    /// A variable in which a node remembers something.
    pub fn memory(&mut self, node: usize, what: &str, initial: Constant) -> VariableId {
        self.draft.variable(&format!("node {node}: {what}"), initial)
    }

    /// The step that an output flow leads to.
    pub fn flow(&mut self, node: usize, socket: &str) -> Result<StepId> {
        self.spend(1)?;
        let Some(flow) = self.graph.nodes[node].flows.get(socket) else { return Ok(NOTHING) };
        let Some(next) = flow.node else { return Ok(NOTHING) };
        entry(&self.graph.nodes, next, "node")?;
        let socket = flow.socket.as_deref().unwrap_or("in");
        Ok(*self.entries.entry((next.0, socket)).or_insert_with(|| {
            let reserved = self.draft.step(Step::Sequence(Vec::new()));
            self.pending.push((next.0, socket, reserved));
            reserved
        }))
    }

    pub fn input(&mut self, node: usize, socket: &str) -> Result<ExpressionId> {
        self.spend(1)?;
        let input = self.graph.nodes[node].values.get(socket).ok_or_else(|| format!("it has no input {socket:?}"))?;
        let Some(source) = input.node else { return Ok(self.draft.constant(self.graph.constant(&input.literal)?)) };
        entry(&self.graph.nodes, source, "node")?;
        let key = (source.0, input.socket.as_deref().unwrap_or("value"));
        if let Some(&known) = self.outputs.get(&key) {
            return Ok(known);
        }
        self.depth += 1;
        DEPTH.check("it", self.depth).map_err(|_| DEPTH.refusal("its input"))?;
        let output = self.within(key.0, |reader| reader.output(key.0, key.1))?;
        self.depth -= 1;
        self.outputs.insert(key, output);
        Ok(output)
    }

    pub fn input_of(&mut self, node: usize, socket: &str, kind: Kind) -> Result<ExpressionId> {
        let value = self.input(node, socket)?;
        match (self.draft.kind(value), self.draft.known(value)) {
            (given, _) if given == kind => Ok(value),
            // Published files give literals of either type of number for the other.
            (_, Some(Constant::Float(number))) if kind == Kind::Int && number.fract() == 0.0 => {
                Ok(self.draft.int(number as i32))
            }
            (_, Some(Constant::Int(number))) if kind == Kind::Float => Ok(self.draft.float(number as f32)),
            (given, _) => Err(format!("its input {socket:?} has the type {given:?} where {kind:?} is needed")),
        }
    }

    pub fn inputs<const N: usize>(&mut self, node: usize, sockets: [(&str, Kind); N]) -> Result<[ExpressionId; N]> {
        let mut values = [ExpressionId(0); N];
        for (value, (socket, kind)) in values.iter_mut().zip(sockets) {
            *value = self.input_of(node, socket, kind)?;
        }
        Ok(values)
    }

    fn output(&mut self, node: usize, socket: &str) -> Result<ExpressionId> {
        match self.operations[node].split_once('/').unwrap_or_default() {
            ("math", "random") => {
                let drawn = self.memory(node, "random", Constant::Float(0.0));
                Ok(self.draft.get(drawn))
            }
            ("math" | "type", name) | ("ref", name @ "eq") => self.calculate(node, &name.to_lowercase(), socket),
            ("variable", "get") => {
                let variable = self.variable(self.graph.nodes[node].index_setting("variable")?)?;
                Ok(self.draft.get(variable))
            }
            ("pointer", "get") => self.get_pointer(node, socket),
            ("event", _) => self.event_output(node, socket),
            ("flow", _) => self.flow_output(node, socket),
            _ => Err(UNSUPPORTED.into()),
        }
    }

    /// A random number stays the same for as long as one node is at work, so each is drawn into a variable first.
    pub fn draw_random_numbers(&mut self, node: usize) -> Result<StepId> {
        if !self.has("math/random") {
            return Ok(NOTHING);
        }
        let (mut seen, mut pending, mut draws) = (BTreeSet::new(), vec![node], Vec::new());
        while let Some(user) = pending.pop() {
            let inputs = &self.graph.nodes[user].values;
            self.spend(inputs.len())?;
            for Int(source) in inputs.values().filter_map(|input| input.node).filter(|source| seen.insert(source.0)) {
                match self.operations.get(source) {
                    Some(&"math/random") => {
                        let drawn = self.memory(source, "random", Constant::Float(0.0));
                        let number = self.draft.call(Function::Random, &[]);
                        draws.push(self.draft.assign(drawn, number));
                    }
                    Some(operation) if !operation.starts_with("flow/") => pending.push(source),
                    _ => {}
                }
            }
        }
        Ok(self.draft.sequence(draws))
    }
}

/// A variable goes by its own name where that is unique, so that its value stays when others are added before it.
fn variable_names(graph: &Graph) -> Result<Vec<String>> {
    let (mut taken, mut names) = (BTreeSet::new(), Vec::new());
    for (index, variable) in graph.variables.iter().enumerate() {
        let name = variable.name.as_deref().or(variable.id.as_deref()).filter(|&name| taken.insert(name));
        NAME.check("the name of a variable", name.map_or(0, str::len))?;
        names.push(name.map_or_else(|| format!("variable {index}"), |name| format!("variable {name:?}")));
    }
    for socket in graph.events.iter().flat_map(|event| event.values.keys()) {
        NAME.check("the name of an event's value", socket.len())?;
    }
    Ok(names)
}

pub fn check_pointer_length(pointer: &str) -> Result<()> {
    NAME.check("its pointer", pointer.len())
}
