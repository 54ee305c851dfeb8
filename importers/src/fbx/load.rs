//! Running `ufbx` within limits. It is given bytes, and opens no file itself.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use resobridge_scene::{Diagnostic, Files};
use ufbx::{CoordinateAxes, CoordinateAxis, ErrorType, FileFormat, LoadOpts};

use super::search;
use crate::ImportFailure;

const MAX_DEPTH: u32 = 1000;
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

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
    /// Where textures are looked for: beside the material libraries and beside the file.
    pub(super) folders: Vec<PathBuf>,
    pub(super) lacks_library: bool,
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
        let bytes = without_mark(bytes);
        let is_obj = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("obj"));
        let mut libraries = Libraries::default();
        if is_obj {
            files.into_iter().for_each(|files| libraries.read_all(bytes, path, files));
            options.file_format = FileFormat::Obj;
            options.obj_mtl_data = ufbx::BlobOpt::Owned(libraries.text);
        }
        // Compressed arrays can claim any size, so memory is tied to the size of the file.
        let memory_limit = bytes.len().saturating_mul(256).saturating_add(256 << 20).min(usize::MAX / 2);
        options.temp_allocator.memory_limit = memory_limit;
        options.result_allocator.memory_limit = memory_limit;
        options.node_depth_limit = MAX_DEPTH;
        let scene = ufbx::load_memory(bytes, options).map_err(|error| ImportFailure::Broken(explain(&error)))?;
        if is_obj && scene.meshes.iter().all(|mesh| mesh.num_faces == 0) {
            return Err(ImportFailure::Broken("it has no faces (it must be Wavefront OBJ text in UTF-8)".into()));
        }
        let lacks_library = !libraries.diagnostics.is_empty();
        let mut diagnostics = libraries.diagnostics;
        diagnostics.extend(losses(&scene));
        let mut folders = libraries.folders;
        folders.push(folder_of(path).into());
        folders.dedup();
        Ok(Self { scene: Arc::new(scene), path: path.into(), folders, lacks_library, memory_limit, diagnostics })
    }
}

/// An OBJ's MTL files, joined.
#[derive(Default)]
struct Libraries {
    text: Vec<u8>,
    folders: Vec<PathBuf>,
    diagnostics: Vec<Diagnostic>,
}

impl Libraries {
    fn read_all(&mut self, obj: &[u8], obj_path: &Path, files: &Files) {
        let lines = obj.split(|&byte| byte == b'\n').filter_map(|line| line.trim_ascii().strip_prefix(b"mtllib"));
        let mut lines: Vec<_> = lines.map(String::from_utf8_lossy).collect();
        lines.dedup();
        for line in &lines {
            // A line may name several files, yet exporters also write names with spaces as they are.
            let is_list = line.split_whitespace().all(|word| word.to_lowercase().ends_with(".mtl"));
            let names = if is_list { line.split_whitespace().collect() } else { vec![line.trim().trim_matches('"')] };
            names.into_iter().for_each(|name| self.read(name, obj_path, files));
        }
    }

    fn read(&mut self, name: &str, obj_path: &Path, files: &Files) {
        let folders = [folder_of(obj_path).to_owned()];
        let renamed_with_the_model = || Some(obj_path.with_extension("mtl")).filter(|path| files.open(path).is_ok());
        let path = search::find(&[name], &folders, &[], files)
            .unwrap_or_else(|expected| renamed_with_the_model().unwrap_or(expected));
        match files.read(&path) {
            Ok(text) => {
                self.text.extend(without_mark(&text).iter().chain(b"\n"));
                self.folders.push(folder_of(&path).into());
            }
            Err(error) => self.diagnostics.push(
                Diagnostic::warning("material-library-missing", error.to_string())
                    .about(format!("material library {name:?}"))
                    .remedy("put the MTL file beside the OBJ"),
            ),
        }
    }
}

fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}

pub(super) fn explain(error: &ufbx::Error) -> String {
    match error.type_ {
        ErrorType::EmptyFile => "the file is empty".into(),
        ErrorType::TruncatedFile | ErrorType::Io => "the file is cut short".into(),
        ErrorType::UnrecognizedFileFormat => "it is neither binary nor ASCII FBX".into(),
        ErrorType::MemoryLimit => "it needs more memory than the limit of 256 MiB plus 256 times its size".into(),
        ErrorType::NodeDepthLimit => format!("its nodes are nested deeper than the limit of {MAX_DEPTH}"),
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
