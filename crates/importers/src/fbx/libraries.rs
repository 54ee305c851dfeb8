//! An OBJ's material libraries.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use resobridge_scene::limits::Limit;
use resobridge_scene::{Diagnostic, Files, SourceFile};

use super::dialects;
use crate::search;

const LIBRARIES: Limit = Limit::new(1000, "material libraries");
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// An OBJ's MTL files, joined.
#[derive(Default)]
pub struct Libraries {
    pub text: Vec<u8>,
    real_paths: HashSet<PathBuf>,
    pub folders: Vec<PathBuf>,
    pub diagnostics: Vec<Diagnostic>,
    /// Whether one is outside the project.
    pub is_withheld: bool,
}

impl Libraries {
    pub fn read_all(&mut self, obj: &[u8], obj_path: &Path, files: &Files) -> Result<(), String> {
        let lines = obj.split(|&byte| byte == b'\n').filter_map(|line| line.trim_ascii().strip_prefix(b"mtllib"));
        let mut seen = HashSet::new();
        for line in lines.map(String::from_utf8_lossy) {
            // A line may name several files, yet exporters also write names with spaces as they are.
            let is_list = line.split_whitespace().all(|word| word.to_lowercase().ends_with(".mtl"));
            let names = if is_list { line.split_whitespace().collect() } else { vec![line.trim().trim_matches('"')] };
            for name in names {
                if seen.insert(name.to_owned()) {
                    LIBRARIES.check("it", seen.len()).map_err(|_| LIBRARIES.refusal("it"))?;
                    self.read(name, obj_path, files);
                }
            }
        }
        let own = obj_path.with_extension("mtl");
        let uses_materials = || obj.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"usemtl"));
        if seen.is_empty() && uses_materials() && files.watch(&own).is_ok() {
            self.read(&own.file_name().unwrap_or_default().to_string_lossy(), obj_path, files);
        }
        Ok(())
    }

    /// Reports the materials that the libraries lack. Says whether there are any, as after a failed save.
    pub fn report_undefined(&mut self, scene: &ufbx::Scene) -> bool {
        let undefined = scene.materials.iter().filter(|material| is_undefined(material));
        let names: Vec<&str> = undefined.map(|material| &*material.element.name).collect();
        if names.is_empty() || self.real_paths.is_empty() {
            return false;
        }
        let message = format!("its material libraries do not describe {}", names.join(", "));
        let remedy = "export it again, or save the MTL file as UTF-8";
        self.diagnostics.push(Diagnostic::warning("material-undefined", message).remedy(remedy));
        true
    }

    fn read(&mut self, name: &str, obj_path: &Path, files: &Files) {
        let folders = [folder_of(obj_path).to_owned()];
        let renamed_with_the_model = || Some(obj_path.with_extension("mtl")).filter(|path| files.open(path).is_ok());
        let path = search::find(&[name], &folders, &[], files)
            .unwrap_or_else(|expected| renamed_with_the_model().unwrap_or(expected));
        let unless_known = |file: SourceFile| self.real_paths.insert(file.real_path()).then(|| file.read()).transpose();
        match files.open(&path).and_then(unless_known) {
            Ok(None) => {}
            Ok(Some(text)) => {
                self.text.extend(dialects::mtl(without_mark(&text)));
                self.folders.push(folder_of(&path).into());
            }
            Err(error) if error.is_reported() => self.is_withheld = true,
            Err(error) => self.diagnostics.push(
                Diagnostic::warning("material-library-missing", error.to_string())
                    .about(format!("material library {name:?}"))
                    .remedy("put the MTL file beside the OBJ"),
            ),
        }
    }
}

/// Whether only its name is known.
pub fn is_undefined(material: &ufbx::Material) -> bool {
    material.element.props.props.is_empty() && material.textures.is_empty()
}

pub fn without_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new(""))
}
