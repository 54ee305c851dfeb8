//! What a scene refers to: other files, meshes, materials, images and clips. Each is read once.

pub(crate) mod clip;
mod compressed;
pub(crate) mod controller;
mod file;
mod material;
pub(crate) mod mesh;
mod pixels;
mod primitives;
pub(crate) mod pro_builder;
pub(crate) mod sprite;
mod texture;

use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;
use resobridge_importers::audio;
use resobridge_scene::limits::{ANIMATION_KEYS, NODES};
use resobridge_scene::{AssetError, AudioClip, Diagnostic, Material, Mesh, Texture};

pub(crate) use self::file::{AssetFile, Contents};
use crate::format::{self, Damage, FileKey, Guid, Reference, Target, Value};
use crate::limits::{Budget, SERIALIZED_FILE};
use crate::model;
use crate::project::{Problem, Project};
use crate::report::Report;
use crate::settings::ProjectSettings;
use crate::shader::Shader;
use crate::terrain::Ground;

/// The ID of the picture in an image file.
pub(crate) const MAIN_TEXTURE: i64 = 2_800_000;
/// The ID of the material in a material file.
pub(crate) const MAIN_MATERIAL: i64 = 2_100_000;

/// A file's objects take several times its size, and cached ones would stay in memory beside the converted scene.
const LARGEST_CACHED_BYTES: usize = 64 << 20;

pub(crate) struct Assets {
    pub project: Project,
    pub report: Report,
    pub project_settings: ProjectSettings,
    pub options: resobridge_importers::ImportOptions,
    /// Spent when a clip is sampled, and again by each object that plays it.
    pub keys: Budget,
    pub terrain_nodes: Budget,
    files: HashMap<FileKey, Result<Rc<AssetFile>, Problem>>,
    /// With the number of submeshes that are kept.
    meshes: HashMap<(Reference, usize), Result<Arc<Mesh>, Problem>>,
    lightmapped_cube: std::cell::OnceCell<Arc<Mesh>>,
    materials: HashMap<Option<Reference>, (Arc<Material>, Option<Problem>)>,
    textures: HashMap<Reference, (Texture, Option<Problem>)>,
    /// The key in `textures` of each reference as it was written.
    spellings: HashMap<Reference, Reference>,
    /// Of images, before the import settings shrink them.
    stored_sizes: HashMap<FileKey, glam::UVec2>,
    sprites: HashMap<Reference, sprite::Sprite>,
    /// By the addresses of their faces and positions, which instances of a prefab share.
    pub built_meshes: HashMap<(usize, usize), Result<Arc<Mesh>, Problem>>,
    /// A material with a sprite's image.
    pub sprite_materials: HashMap<(*const Material, *const resobridge_scene::Image), Arc<Material>>,
    pub programs: HashMap<Reference, Rc<crate::udon::Program>>,
    sounds: HashMap<Reference, (Arc<AudioClip>, Option<Problem>)>,
    pub shaders: HashMap<Guid, Result<Arc<Shader>, Problem>>,
    pub grounds: HashMap<Reference, Result<Rc<Ground>, Problem>>,
    clips: HashMap<Reference, Result<Rc<clip::Motion>, Problem>>,
}

impl Assets {
    pub fn new(project: Project) -> Self {
        let mut assets = Self {
            project,
            report: Report::default(),
            project_settings: ProjectSettings::default(),
            options: Default::default(),
            keys: Budget::new(ANIMATION_KEYS),
            terrain_nodes: Budget::new(NODES),
            files: HashMap::default(),
            meshes: HashMap::default(),
            lightmapped_cube: Default::default(),
            materials: HashMap::default(),
            textures: HashMap::default(),
            spellings: HashMap::default(),
            stored_sizes: HashMap::default(),
            sprites: HashMap::default(),
            built_meshes: HashMap::default(),
            sprite_materials: HashMap::default(),
            programs: HashMap::default(),
            sounds: HashMap::default(),
            shaders: HashMap::default(),
            grounds: HashMap::default(),
            clips: HashMap::default(),
        };
        assets.project_settings = ProjectSettings::read(&mut assets);
        assets
    }

    pub fn finish(mut self) -> Vec<Diagnostic> {
        for path in &self.project.duplicates {
            let finding = Diagnostic::warning("unity-duplicate-guid", "another file has the same GUID and is used");
            self.report.add(finding.remedy("open the project in Unity, which gives one a new GUID"), path, None);
        }
        for path in &self.project.without_meta {
            let finding =
                Diagnostic::warning("unity-meta-missing", "its .meta file is missing, so the last one is used");
            self.report.add(finding.remedy("put that back before Unity gives the file a new GUID"), path, None);
        }
        self.project.remember();
        self.report.finish()
    }

    /// Gives what `work` reports, and leaves it out of the import's report.
    pub fn reporting_apart<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Report) {
        let outer = std::mem::take(&mut self.report);
        let result = work(self);
        (result, std::mem::replace(&mut self.report, outer))
    }

    /// The file that a reference points into. One to a file's own contents only works for a file that was read.
    pub fn locate(&mut self, reference: Reference) -> Result<FileKey, Problem> {
        match reference.target {
            Target::Local(file) => Ok(file),
            Target::External(guid) => self.project.find(guid),
        }
    }

    /// One spelling for the references to one object from inside and outside its file.
    fn normalise(&mut self, reference: Reference) -> Reference {
        let file = (!reference.is_built_in()).then(|| self.locate(reference).ok()).flatten();
        Reference { target: file.map_or(reference.target, Target::Local), ..reference }
    }

    pub fn file_of(&mut self, reference: Reference) -> Result<Rc<AssetFile>, Problem> {
        self.locate(reference).and_then(|file| self.file(file))
    }

    pub fn file(&mut self, key: FileKey) -> Result<Rc<AssetFile>, Problem> {
        if let Some(known) = self.files.get(&key) {
            return known.clone();
        }
        let file = self.read_file(key).map(Rc::new);
        self.files.insert(key, file.clone());
        file
    }

    fn read_file(&mut self, key: FileKey) -> Result<AssetFile, Problem> {
        if model::EXTENSIONS.contains(&self.project.extension(key).as_str()) {
            let (documents, model) = model::read(self, key)?;
            return Ok(AssetFile { key, model: Some(model), contents: Arc::new(Contents::of_model(documents)) });
        }
        let contents = self.project.cached(key, (), |file| {
            let bytes = file.read_within(SERIALIZED_FILE)?;
            if bytes.len() > LARGEST_CACHED_BYTES {
                file.files.forbid_caching();
            }
            let parsed = format::parse(&bytes, key).map_err(|cause| file.broken(cause))?;
            Ok(Arc::new(Contents::parsed(parsed.documents, parsed.damage)))
        })?;
        let file = AssetFile { key, model: None, contents };
        if file.is_cut_short {
            self.report.add(crate::hierarchy::cut_short(), self.project.label(key), None);
        }
        for damage in &file.damage {
            self.report_damage(key, damage.id.and_then(|id| file.name_of(id)), damage.clone());
        }
        Ok(file)
    }

    fn report_damage(&mut self, file: FileKey, object: Option<&str>, damage: Damage) {
        let finding = if damage.is_conflict {
            Diagnostic::warning("unity-merge-conflict", "the first side of each merge conflict is used")
                .remedy("resolve the conflicts")
        } else {
            Diagnostic::warning("unity-broken-object", "objects that cannot be read are left out")
        };
        let label = self.project.label(file);
        self.report.add(finding, object.unwrap_or(label), Some(format!("{} ({label})", damage.cause)));
    }

    /// The fields of an object of class `class` in a serialized file.
    pub fn fields(&mut self, reference: Reference, class: &str) -> Result<Value, Problem> {
        let file = self.file_of(reference)?;
        let document = file.document(reference.id).filter(|document| document.class == class);
        document.map(|document| document.fields.clone()).ok_or_else(|| self.lacks(file.key, class))
    }

    /// What `work` makes of one object's fields and nothing else, perhaps from an earlier import.
    fn cached_object<T: Clone + Send + Sync + 'static>(
        &self,
        file: &AssetFile,
        id: i64,
        work: impl FnOnce() -> Result<T, String>,
    ) -> Result<T, Problem> {
        let name = format!("{}#{id}", self.project.label(file.key));
        self.project
            .files
            .cached(name, file.version(), |_| work())
            .map_err(|cause| self.project.broken(file.key, cause))
    }

    fn lacks(&self, file: FileKey, class: &str) -> Problem {
        self.project.broken(file, format!("the file does not hold the {class} that is asked for"))
    }

    /// The settings under `importer` in the file's `.meta`. Without them, Unity's defaults apply.
    pub fn settings(&mut self, file: FileKey, importer: &str) -> Value {
        let Some(read) = self.project.read_meta(file) else { return Value::Null };
        let (meta, damage) = match read {
            Ok((meta, is_conflict)) => (meta, is_conflict.then(|| ("there is a merge conflict".into(), true))),
            Err(cause) => (Value::Null, Some((cause, false))),
        };
        if let Some((cause, is_conflict)) = damage {
            self.report_damage(file, None, Damage { id: None, cause: format!("{cause} in the .meta"), is_conflict });
        }
        meta[importer].clone()
    }

    pub fn sound(&mut self, reference: Reference, user: &dyn Fn() -> String) -> Arc<AudioClip> {
        if !self.sounds.contains_key(&reference) {
            let sound = match self.read_sound(reference) {
                Ok(sound) => (sound, None),
                Err(problem) => {
                    (Arc::new(AudioClip::unavailable(self.name(reference), error(&problem))), Some(problem))
                }
            };
            self.sounds.insert(reference, sound);
        }
        let (sound, problem) = &self.sounds[&reference];
        problem.iter().for_each(|problem| self.report.problem("sound", problem, &user()));
        Arc::clone(sound)
    }

    fn read_sound(&mut self, reference: Reference) -> Result<Arc<AudioClip>, Problem> {
        let file = self.locate(reference)?;
        self.project.check(file)?;
        if let Some(path) = self.project.disk_path(file) {
            return self.project.cached(file, (), |file| Ok(Arc::new(audio::from_file(path, file.files))));
        }
        let name = self.project.file_name(file).to_owned();
        let mut sound = audio::from_bytes(&name, self.project.read(file)?);
        if let Some(stored) = self.project.stored(file) {
            sound.data = stored.release(&sound.data, move |bytes| audio::from_bytes(&name, bytes).data);
        }
        Ok(Arc::new(sound))
    }

    /// The name of the file that a reference points into, or else its GUID.
    fn name(&mut self, reference: Reference) -> String {
        match self.locate(reference) {
            Ok(file) => self.project.file_name(file).into(),
            Err(_) => reference.guid().map(|guid| guid.to_string()).unwrap_or_default(),
        }
    }
}

/// For an asset whose problem is in the grouped report.
fn error(problem: &Problem) -> AssetError {
    AssetError::new(problem).reported()
}
