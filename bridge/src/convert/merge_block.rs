//! Keeps the engine from merging equal materials when it saves the world, after which one could not change alone.

use resobridge_bindings::Binding;

use super::builder::{Builder, Owner, local_hash};
use crate::ledger::{Entry, Origin};
use crate::snapshot::{Body, ComponentBody};

const KEY: &str = "resobridge/no-merging";
const TYPE_NAME: &str = "[FrooxEngine]FrooxEngine.AssetOptimizationBlock";

pub(super) fn declare(builder: &mut Builder, material: Owner) {
    let block = ComponentBody { slot: material.index, binding: Binding::new(TYPE_NAME).into(), extras: None };
    builder.declare(Owner { scope: 0, ..material }, KEY, Body::Component(block));
}

/// It says nothing about the material, so that its arrival is no change of the source.
pub(crate) fn is_merge_block(entry: &Entry) -> bool {
    matches!(entry.origin, Origin::Part { scope: 0, local, .. } if local == local_hash(KEY, 0).to_le_bytes())
}
