//! A converter for each way to depend on more than one's own node.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fastrand::Rng;
use resobridge::bindings::Setting;
use resobridge::bindings::engine::{Comment, ReferenceField, Slot, Spinner};
use resobridge::scene::components::MeshRenderer;
use resobridge::scene::{Diagnostic, NodeId, SameAssets, Scene, SourceComponent, Transform};
use resobridge::{ComponentConverter, Context, ConvertError, Rank, Registry, Stage};

pub const HELPER_NAME: &str = "Probe";

/// Other nodes go by their names.
#[derive(Clone, Debug, PartialEq)]
pub enum Probe {
    Counted,
    CountsNodes,
    ShowsId,
    ShowsDepth,
    ShowsChildren,
    Warns,
    Fails,
    Unconverted,
    ShowsParent,
    SpinsParent,
    CommentsOnChild,
    HidesChild,
    FollowsSibling,
    Spins(String),
    CommentsOn(String),
    Hides(String),
    QueuesMaterialOf(String),
}

impl Probe {
    pub fn any(rng: &mut Rng, other: String) -> Self {
        let own = [Self::CountsNodes, Self::ShowsId, Self::ShowsDepth, Self::ShowsChildren, Self::Warns, Self::Fails];
        let reaching =
            [Self::Spins, Self::CommentsOn, Self::Hides, Self::QueuesMaterialOf].map(|new| new(other.clone()));
        let near =
            [Self::ShowsParent, Self::SpinsParent, Self::CommentsOnChild, Self::HidesChild, Self::FollowsSibling];
        rng.choice([&own[..], &reaching, &near, &near, &[Self::Unconverted]].concat()).unwrap()
    }
}

impl SourceComponent for Probe {
    fn kind(&self) -> &str {
        "Probe"
    }

    fn is_same_as(&self, earlier: &dyn SourceComponent, _: &mut SameAssets<'_>) -> bool {
        earlier.downcast() == Some(self)
    }
}

/// How often a [`Probe::Counted`] was converted.
pub type Runs = Arc<AtomicUsize>;

pub fn register(registry: &mut Registry) -> Runs {
    let runs = Runs::default();
    registry.add_component_converter(ProbeConverter(runs.clone()), Rank::User);
    runs
}

struct ProbeConverter(Runs);

#[derive(Clone, PartialEq)]
struct Depth(usize);

fn depths(scene: &Scene) -> Vec<Depth> {
    scene.nodes().map(|(id, _)| Depth(scene.ancestors(id).count())).collect()
}

fn named(name: &str, context: &Context<'_>) -> NodeId {
    context.scene().nodes().find(|(_, node)| node.name == name).map_or(NodeId::ROOT, |(id, _)| id)
}

fn show(number: usize, context: &mut Context<'_>) {
    let helper = context.add_slot(&context.slot(), "user/helper", HELPER_NAME, Transform::IDENTITY);
    context.add_to(&helper, "user/number", Comment::new().text(number.to_string()));
}

fn spin(node: NodeId, context: &mut Context<'_>) {
    let rotation = context.slot_of(node).member(Slot::ROTATION);
    context.add("user/spinner", Spinner::new().target(rotation));
}

fn comment_on(node: NodeId, context: &mut Context<'_>) {
    let key = format!("user/from {}", context.node().transform.position.x);
    context.on(node).add(&key, Comment::new().text("hello".to_owned()));
}

fn hide(node: NodeId, context: &mut Context<'_>) {
    let renderer = context.declared(node, "renderer").map(|own| own.target());
    renderer.into_iter().for_each(|renderer| context.withdraw(&renderer));
}

impl ComponentConverter for ProbeConverter {
    type Source = Probe;

    fn name(&self) -> &str {
        "probe"
    }

    fn stage(&self) -> Stage {
        Stage::Late
    }

    fn accepts(&self, source: &Probe) -> bool {
        *source != Probe::Unconverted
    }

    fn convert(&self, source: &Probe, context: &mut Context<'_>) -> Result<(), ConvertError> {
        let (parent, child) = (context.node().parent().unwrap(), context.node().children().first().copied());
        match source {
            Probe::Counted => drop(self.0.fetch_add(1, Relaxed)),
            Probe::CountsNodes => show(context.scene().node_count(), context),
            Probe::ShowsId => show(context.node_id().index(), context),
            Probe::ShowsDepth => show(context.node_fact(depths).0, context),
            Probe::ShowsChildren => show(context.node().children().len(), context),
            Probe::Warns => context.report(Diagnostic::warning("probed", "it is probed")),
            Probe::Fails | Probe::Unconverted => return Err(ConvertError::new("it is meant to")),
            Probe::ShowsParent => {
                let text = format!("{} {}", context.path_of(parent), context.root_from_node(parent).translation);
                context.add("user/parent", Comment::new().text(text));
            }
            Probe::SpinsParent => spin(parent, context),
            Probe::CommentsOnChild => child.into_iter().for_each(|child| comment_on(child, context)),
            Probe::HidesChild => child.into_iter().for_each(|child| hide(child, context)),
            Probe::FollowsSibling => {
                let sibling = context.slot_of(context.node_at(parent).children()[0]);
                context.add("user/follower", ReferenceField::<Slot>::new().reference(sibling));
            }
            Probe::Spins(name) => spin(named(name, context), context),
            Probe::CommentsOn(name) => comment_on(named(name, context), context),
            Probe::Hides(name) => hide(named(name, context), context),
            Probe::QueuesMaterialOf(name) => {
                let renderer = context.scene()[named(name, context)].component::<MeshRenderer>();
                let declared = renderer.map(|own| context.declared_materials(&own.materials[0])).unwrap_or_default();
                for material in declared.iter().map(|own| own.target()).collect::<Vec<_>>() {
                    context.amend(&material, "RenderQueue", Setting::Field(2500.into()));
                }
            }
        }
        Ok(())
    }
}
