//! Small things that all behaviour is built from.

use resobridge_bindings::engine::{Slot, ValueCopy, ValueField};
use resobridge_bindings::{Binding, EngineType, Handle, Setting, Target};
use resobridge_bridge::Context;
use resobridge_scene::{NodeId, SourceComponent, Transform};

/// The generic component `G` for values of the type `held`, whatever `G`'s own argument is.
pub fn generic<G: EngineType, const N: usize>(held: &str, members: [(&'static str, Setting); N]) -> Binding {
    let example = G::type_name();
    let mut binding = Binding::new(format!("{}<{held}>", example.split('<').next().unwrap_or_default()));
    members.into_iter().for_each(|(name, setting)| binding.insert(name, setting));
    binding
}

pub fn to(target: &Target) -> Setting {
    Setting::Reference(Some(target.clone()))
}

/// Where components are declared: whose keys they have, and which slot they are on.
#[derive(Clone)]
pub struct Bench {
    owner: NodeId,
    pub slot: Handle<Slot>,
    key: String,
}

impl Bench {
    pub fn new(owner: NodeId, slot: Handle<Slot>, key: impl Into<String>) -> Self {
        Self { owner, slot, key: key.into() }
    }

    /// On the slot below `home` that holds its drivers.
    pub fn at(home: NodeId, owner: NodeId, key: impl Into<String>, context: &mut Context<'_>) -> Self {
        const KEY: &str = "behaviour";
        let mut context = context.shared_on(home);
        if !context.has(KEY) {
            context.add_slot(&context.slot(), KEY, "Behaviour", Transform::IDENTITY);
        }
        Self::new(owner, context.handle_to(KEY), key)
    }

    /// The same slot, with keys of its own.
    pub fn part(&self, name: impl std::fmt::Display) -> Self {
        Self { key: format!("{}/{name}", self.key), ..self.clone() }
    }

    /// Refers to what is declared under `name`, now or later.
    pub fn handle<T>(&self, name: &str, context: &mut Context<'_>) -> Handle<T> {
        context.shared_on(self.owner).handle_to(&self.part(name).key)
    }

    pub fn has(&self, name: &str, context: &mut Context<'_>) -> bool {
        context.shared_on(self.owner).has(&self.part(name).key)
    }

    pub fn add<T: Into<Binding>>(&self, name: &str, component: T, context: &mut Context<'_>) -> Handle<T> {
        context.shared_on(self.owner).add_to(&self.slot, &self.part(name).key, component)
    }

    /// A bench on a new slot below this one's.
    pub fn below(&self, key: &str, name: &str, pose: Transform, context: &mut Context<'_>) -> Self {
        let part = self.part(key);
        Self { slot: context.shared_on(self.owner).add_slot(&self.slot, &part.key, name, pose), ..part }
    }

    /// A field for one driver to write and others to read.
    pub fn holder(&self, held: &str, first: impl Into<Setting>, context: &mut Context<'_>) -> Target {
        let field = generic::<ValueField<f32>, _>(held, [("Value", first.into())]);
        self.add("value", field, context).member_named("Value").into_target()
    }

    pub fn copy(&self, name: &str, held: &str, (from, into): (&Target, &Target), context: &mut Context<'_>) {
        let members = [("Source", to(from)), ("Target", to(into)), ("WriteBack", false.into())];
        self.add(name, generic::<ValueCopy<f32>, _>(held, members), context);
    }
}

/// Which of its node's components of that kind `source` is, for keys.
pub fn ordinal<T: SourceComponent>(source: &T, context: &Context<'_>) -> usize {
    context.node().components_of::<T>().position(|own| std::ptr::eq(own, source)).unwrap_or_default()
}
