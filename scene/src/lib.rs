//! Local 3D content in Resonite's axes: nodes, components, materials and lazy assets.
