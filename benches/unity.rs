//! Imports and converts a 20 MB scene from a project with 20,000 `.meta` files, against only parsing those files.

use std::error::Error;
use std::fs;
use std::time::{Duration, Instant};

use resobridge::importers::{ImportOptions, import};
use resobridge::scene::Files;
use resobridge::{Registry, SceneOptions, inspect};

const METAS: usize = 20_000;
const MATERIALS: usize = 200;
const SCENE_BYTES: usize = 20_000_000;
const MAX_RATIO: f64 = 3.0;

const COMMON: &str = "  m_ObjectHideFlags: 0
  m_CorrespondingSourceObject: {fileID: 0}
  m_PrefabInstance: {fileID: 0}
  m_PrefabAsset: {fileID: 0}";

fn cube(number: usize) -> String {
    let [id, transform, filter, renderer] = [1, 2, 3, 4].map(|part| 10 * number + part);
    let (material, owner) = (number % MATERIALS + 1, format!("{COMMON}\n  m_GameObject: {{fileID: {id}}}"));
    format!(
        "--- !u!1 &{id}\nGameObject:\n{COMMON}\n  m_Component:\n  - component: {{fileID: {transform}}}
  - component: {{fileID: {filter}}}\n  - component: {{fileID: {renderer}}}\n  m_Name: Cube {number}\n  m_IsActive: 1
--- !u!4 &{transform}\nTransform:\n{owner}\n  m_LocalRotation: {{x: 0, y: 0, z: 0, w: 1}}
  m_LocalPosition: {{x: {number}.5, y: 0, z: 0}}\n  m_LocalScale: {{x: 1, y: 1, z: 1}}\n  m_Children: []
  m_Father: {{fileID: 0}}\n  m_RootOrder: {number}
--- !u!33 &{filter}\nMeshFilter:\n{owner}\n  m_Mesh: {{fileID: 10202, guid: 0000000000000000e000000000000000, type: 0}}
--- !u!23 &{renderer}\nMeshRenderer:\n{owner}\n  m_Enabled: 1\n  m_CastShadows: 1\n  m_Materials:
  - {{fileID: 2100000, guid: {material:032x}, type: 2}}\n"
    )
}

fn fastest(mut work: impl FnMut() -> Result<(), Box<dyn Error>>) -> Result<Duration, Box<dyn Error>> {
    (0..5).try_fold(Duration::MAX, |best, _| {
        let start = Instant::now();
        work().map(|()| best.min(start.elapsed()))
    })
}

fn main() -> Result<(), Box<dyn Error>> {
    let project = tempfile::tempdir()?;
    let scene = project.path().join("Assets/Large.unity");
    let mut files = vec![scene.clone()];
    for number in 1..=METAS {
        let folder = project.path().join(format!("Assets/{}", number % 200));
        fs::create_dir_all(&folder)?;
        files.push(folder.join(format!("{number}.mat.meta")));
        let importer = "NativeFormatImporter:\n  externalObjects: {}\n  mainObjectFileID: 2100000\n  userData: \n";
        fs::write(&files[number], format!("fileFormatVersion: 2\nguid: {number:032x}\n{importer}"))?;
        if number <= MATERIALS {
            let material =
                "--- !u!21 &2100000\nMaterial:\n  m_Shader: {fileID: 46, guid: 0000000000000000f000000000000000}\n";
            fs::write(folder.join(format!("{number}.mat")), material)?;
        }
    }
    let (mut text, mut cubes) = (String::from("%YAML 1.1\n"), 0);
    while text.len() < SCENE_BYTES {
        text += &cube(cubes);
        cubes += 1;
    }
    fs::write(&scene, text)?;

    let parsing = fastest(|| {
        for file in &files {
            assert!(resobridge_unity::parses(&fs::read(file)?));
        }
        Ok(())
    })?;
    let importing = fastest(|| {
        let imported = import(&scene, &Files::default(), &ImportOptions::default())?;
        assert_eq!((imported.node_count(), imported.diagnostics.len()), (cubes + 1, 0));
        let converted = inspect(&imported, &Registry::discover(), &SceneOptions::default());
        assert!(converted.components >= cubes && !converted.passes.is_empty());
        Ok(())
    })?;
    let ratio = importing.as_secs_f64() / parsing.as_secs_f64();
    println!(
        "{cubes} objects: reading and parsing {parsing:.0?}, importing and converting {importing:.0?}, ratio {ratio:.2}"
    );
    if ratio <= MAX_RATIO { Ok(()) } else { Err(format!("the ratio is over {MAX_RATIO}").into()) }
}
