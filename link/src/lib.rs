//! The ResoniteLink protocol: wire types, a pipelined client and discovery.
