//! Reads 3D file formats into a resobridge scene.
