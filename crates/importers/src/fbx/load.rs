//! Running `ufbx` within limits. It is given bytes, and opens no file itself.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use resobridge_scene::limits::{DEPTH, NODES, REFERENCES};
use resobridge_scene::{Diagnostic, Files};
use ufbx::{CoordinateAxes, CoordinateAxis, ErrorType, FileFormat, LoadOpts};

use super::libraries::{Libraries, without_mark};
use super::{cut, dialects, meshes};
use crate::{ImportFailure, expansion};

/// Looks along +Z, which the mirror keeps. `ufbx`'s front is the side that faces the viewer.
const LOOKING_FORWARD: CoordinateAxes = CoordinateAxes {
    right: CoordinateAxis::NegativeX,
    up: CoordinateAxis::PositiveY,
    front: CoordinateAxis::NegativeZ,
};

/// A loaded FBX or OBJ file.
pub(crate) struct Source {
    pub scene: Arc<ufbx::SceneRoot>,
    pub(super) path: PathBuf,
    /// Those of its material libraries.
    pub(super) folders: Vec<PathBuf>,
    /// Whether a material library is missing, or lacks materials.
    pub(super) lacks_library: bool,
    /// Whether it may be only the first part of a file.
    pub(super) ends_early: bool,
    pub(super) memory_limit: usize,
    pub(super) diagnostics: Vec<Diagnostic>,
}

impl Source {
    /// What [`Model`](super::Model) relies on: a plain hierarchy, with lights and cameras that point forward.
    /// Axes, units and pivots are left as the file has them.
    pub fn options() -> LoadOpts<'static> {
        LoadOpts {
            geometry_transform_handling: ufbx::GeometryTransformHandling::ModifyGeometry,
            // A helper named like one of FBX's own words, such as `Geometry`, hides that word from `ufbx`.
            geometry_transform_helper_name: ufbx::StringOpt::Ref("Mesh offset"),
            inherit_mode_handling: ufbx::InheritModeHandling::Compensate,
            scale_helper_name: ufbx::StringOpt::Ref("Bone scale"),
            target_camera_axes: LOOKING_FORWARD,
            target_light_axes: LOOKING_FORWARD,
            use_blender_pbr_material: true,
            clean_skin_weights: true,
            // Unlike flat shading later, this follows the smoothing groups.
            generate_missing_normals: true,
            ..LoadOpts::default()
        }
    }

    /// Reads the file as OBJ if its name says so, and otherwise as FBX.
    pub fn load(path: &Path, files: &Files, options: LoadOpts<'_>) -> Result<Self, ImportFailure> {
        Self::parse(&files.read(path)?, path, Some(files), options)
    }

    /// Without `files`, an OBJ's material libraries are not looked for.
    pub fn parse(
        bytes: &[u8],
        path: &Path,
        files: Option<&Files>,
        mut options: LoadOpts<'_>,
    ) -> Result<Self, ImportFailure> {
        crate::lfs::refuse_stub(bytes).map_err(ImportFailure::Broken)?;
        let is_obj = names_an_obj(path);
        let written = without_mark(bytes);
        let bytes = &*if is_obj { dialects::obj(written) } else { written.into() };
        let cloud = is_obj.then(|| dialects::cloud(bytes)).flatten();
        let bytes = cloud.as_deref().unwrap_or(bytes);
        let mut libraries = Libraries::default();
        if let Some(files) = files.filter(|_| is_obj) {
            libraries.read_all(bytes, path, files).map_err(ImportFailure::Broken)?;
        }
        let library_bytes = libraries.text.len();
        if is_obj {
            let objects = bytes.split(|&byte| byte == b'\n').filter(|line| line.starts_with(b"o "));
            NODES.check("it", objects.count()).map_err(ImportFailure::Broken)?;
            options.file_format = FileFormat::Obj;
            options.obj_mtl_data = ufbx::BlobOpt::Owned(std::mem::take(&mut libraries.text));
        }
        let memory_limit = expansion::most_bytes(bytes.len() + library_bytes);
        options.temp_allocator.memory_limit = memory_limit;
        options.result_allocator.memory_limit = memory_limit;
        options.node_depth_limit = DEPTH.most() as u32;
        let scene = ufbx::load_memory(bytes, options).map_err(|error| ImportFailure::Broken(explain(&error)))?;
        check_size(&scene).map_err(ImportFailure::Broken)?;
        if is_obj { cut::check_obj(written) } else { cut::check_fbx(bytes) }.map_err(ImportFailure::Broken)?;
        if is_obj && scene.meshes.iter().all(|mesh| mesh.num_faces == 0) {
            return Err(ImportFailure::Broken(
                "it has no faces (it must be whole Wavefront OBJ text, in UTF-8)".into(),
            ));
        }
        let lacks_library =
            libraries.is_withheld || !libraries.diagnostics.is_empty() || libraries.report_undefined(&scene);
        let mut diagnostics = libraries.diagnostics;
        let ends_early = is_obj && cut::obj_ends_early(bytes);
        diagnostics.extend(ends_early.then(|| {
            let message = "the file ends in an object without faces, so nothing is removed from the world";
            Diagnostic::warning("source-cut-short", message)
                .remedy("export it again, without loose vertices at its end")
        }));
        diagnostics.extend(losses(&scene));
        Ok(Self {
            scene: Arc::new(scene),
            path: path.into(),
            folders: libraries.folders,
            lacks_library,
            // An exporter that has only written the vertices leaves the same as a scanner.
            ends_early: ends_early || cloud.is_some(),
            memory_limit,
            diagnostics,
        })
    }
}

pub(super) fn names_an_obj(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("obj"))
}

fn check_size(scene: &ufbx::Scene) -> Result<(), String> {
    NODES.check("it", scene.nodes.len().saturating_sub(1))?;
    let entries = |mesh: &ufbx::Mesh| {
        let bones = meshes::skin(mesh).map_or(0, |skin| skin.clusters.len());
        let shapes: usize = mesh.blend_deformers.iter().map(|deformer| deformer.channels.len()).sum();
        (mesh.material_parts.len() + bones + shapes).saturating_mul(mesh.element.instances.len())
    };
    REFERENCES.check("it", scene.meshes.iter().map(|mesh| entries(mesh)).fold(0, usize::saturating_add))
}

pub(super) fn explain(error: &ufbx::Error) -> String {
    match error.type_ {
        ErrorType::EmptyFile => "the file is empty".into(),
        ErrorType::TruncatedFile | ErrorType::Io => "the file is cut short".into(),
        ErrorType::UnrecognizedFileFormat => "it is neither binary nor ASCII FBX".into(),
        ErrorType::MemoryLimit => expansion::refusal("the memory that it needs"),
        ErrorType::OutOfMemory => "there is not enough memory to read it".into(),
        ErrorType::NodeDepthLimit => DEPTH.refusal("it"),
        _ => format!("it is damaged or cut short ({}; export it again)", error.description),
    }
}

/// What the file has that no part of it is converted for, and what `ufbx` had to mend.
fn losses(scene: &ufbx::Scene) -> Vec<Diagnostic> {
    let unsupported = [
        ("NURBS surfaces", scene.nurbs_surfaces.len(), "convert them to polygons"),
        ("curves", scene.nurbs_curves.len() + scene.line_curves.len(), "convert them to polygons"),
        ("geometry caches", scene.cache_deformers.len(), "use bones or blendshapes"),
        ("constraints", scene.constraints.len(), "bake the animation when exporting"),
        ("audio clips", scene.audio_clips.len(), "import them in Resonite"),
    ];
    let unsupported = unsupported.into_iter().filter(|(_, count, _)| *count > 0).map(|(what, count, remedy)| {
        Diagnostic::warning("content-skipped", format!("{what} are left out (the file has {count})")).remedy(remedy)
    });
    let mended = scene.metadata.warnings.iter().map(|warning| {
        Diagnostic::warning(
            "file-mended",
            format!("the file has a fault that was passed over: {}", warning.description),
        )
    });
    unsupported.chain(mended).collect()
}
