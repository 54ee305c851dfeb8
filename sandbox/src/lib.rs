//! An embedded world that speaks ResoniteLink, for working without Resonite.
