//! Asks the compiler which bounds hold. The crate's `compile_fail` examples show that the setters demand them.

use std::marker::PhantomData;

use glam::Vec3;
use resobridge_bindings::engine::*;
use resobridge_bindings::{EngineType, Handle, Refers, schema};

/// Whether a type meets a bound: an inherent constant outranks a trait's, but exists only where its bound holds.
macro_rules! holds {
    ($subject:ty: $bound:path) => {{
        struct Probe<T>(PhantomData<T>);
        #[allow(dead_code)]
        trait Otherwise {
            const HOLDS: bool = false;
        }
        impl<T> Otherwise for Probe<T> {}
        #[allow(dead_code)]
        impl<T: $bound> Probe<T> {
            const HOLDS: bool = true;
        }
        <Probe<$subject>>::HOLDS
    }};
}

macro_rules! assert_refers {
    ($($from:ty => $to:ty: $expected:literal,)*) => {$(
        let (from, to) = (<$from>::type_name(), <$to>::type_name());
        let by_schema = schema().is_assignable(&from.parse().unwrap(), &to.parse().unwrap());
        assert_eq!((holds!(Handle<$from>: Refers<$to>), by_schema), ($expected, $expected), "{from} to {to}");
    )*};
}

#[test]
fn the_compiler_and_the_schema_accept_the_same_references() {
    assert_refers! {
        StaticTexture2D => IAssetProvider<ITexture2D>: true,
        StaticMesh => IAssetProvider<ITexture2D>: false,
        StaticMesh => IAssetProvider<Mesh>: true,
        StaticCubemap => IAssetProvider<ITexture2D>: false,
        VideoTextureProvider => IAssetProvider<ITexture2D>: true,
        AssetProvider<Texture2D> => IAssetProvider<ITexture2D>: true,
        AssetProvider<Mesh> => IAssetProvider<ITexture2D>: false,
        IAssetProvider<ITexture2D> => IAssetProvider<Texture2D>: false,
        SyncOf<Vec3> => IField<Vec3>: true,
        SyncOf<f32> => IField<Vec3>: false,
        SyncOf<f32> => IFieldAny: true,
        SkinnedMeshRenderer => MeshRenderer: true,
        MeshRenderer => SkinnedMeshRenderer: false,
        Slot => IWorldElement: true,
        Slot => Component: false,
    }
}

#[test]
fn only_concrete_types_that_meet_their_constraints_are_components() {
    let answers = [
        holds!(ReferenceField<Slot>: resobridge_bindings::Component),
        holds!(ReferenceField<f32>: resobridge_bindings::Component),
        holds!(AssetLoader<Mesh>: resobridge_bindings::Component),
        holds!(AssetLoader<Slot>: resobridge_bindings::Component),
        holds!(Collider: resobridge_bindings::Component),
    ];
    assert_eq!(answers, [true, false, true, false, false]);
}
