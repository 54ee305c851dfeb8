//! The committed bindings, as a converter uses them.

mod by_name;
mod references;
mod typed;

use resobridge_bindings::{Binding, Handle, Key, Step, Target};

fn handle<T>(key: u64) -> Handle<T> {
    Handle::new(Key(key).into())
}

/// Gives each target an ID that shows its path, such as `7/Bones/0`.
fn id_of(target: &Target) -> String {
    target.path.iter().fold(target.object.0.to_string(), |id, step| match step {
        Step::Member(name) => format!("{id}/{name}"),
        Step::Element(index) => format!("{id}/{index}"),
    })
}

fn wire(binding: &Binding) -> serde_json::Value {
    let members = binding.to_members(&mut |target| Some(id_of(target)));
    serde_json::to_value(members).expect("members serialize")
}
