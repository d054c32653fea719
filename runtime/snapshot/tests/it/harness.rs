use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use dda_core::{ChunkSink, ChunkSource, Content, Digest, Error, Hashed, Result};
use dda_guest::{Table, Value};
use dda_snapshot::{Key, Located, Manifest, Schema, SourceManifest, capture, locate};
use serde_json::json;
use tempfile::TempDir;

#[derive(Default)]
pub struct Memory(pub Mutex<HashMap<Digest, Vec<u8>>>);

impl ChunkSink for Memory {
    fn keep(&self, chunk: &Hashed) -> Result<()> {
        self.0.lock().unwrap().insert(chunk.digest(), chunk.bytes().into());
        Ok(())
    }
}

impl ChunkSource for Memory {
    fn fetch(&self, digest: Digest) -> Result<Hashed> {
        let found = self.0.lock().unwrap().get(&digest).cloned();
        found.map(Hashed::new).ok_or_else(|| Error::altered("a chunk is gone", ""))
    }
}

/// A source `t`, written out as a guest would find it.
pub struct Mounted {
    pub source: SourceManifest,
    pub root: TempDir,
}

impl Mounted {
    pub fn new(source: SourceManifest, chunks: &Memory) -> Self {
        let (root, chunks) = (tempfile::tempdir().unwrap(), chunks.0.lock().unwrap());
        let manifest = Manifest { sources: [("t".into(), source.clone())].into() };
        for (path, content) in Manifest::parse(&manifest.to_object()).unwrap().mounts() {
            let bytes = match content {
                Content::Bytes(bytes) => bytes.to_vec(),
                Content::Chunks(list) => {
                    list.iter().map(|chunk| &chunks[&chunk.digest][..]).collect::<Vec<_>>().concat()
                }
            };
            let path = root.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        Self { source, root }
    }

    pub fn table(&self) -> Table {
        Table::in_folder(self.root.path().join("tables/t")).unwrap()
    }

    pub fn schema(&self) -> &Schema {
        &self.source.table.as_ref().unwrap().schema
    }

    pub fn values(&self, column: &str) -> Vec<String> {
        self.table().column::<Value>(column).iter().map(Value::to_string).collect()
    }

    /// `type: value|value`.
    pub fn column(&self, name: &str) -> String {
        let kind = self.schema().columns.iter().find(|column| column.name == name).unwrap().kind;
        format!("{}: {}", kind.name(), self.values(name).join("|"))
    }

    pub fn dump(&self) -> Vec<String> {
        self.schema()
            .columns
            .iter()
            .map(|column| format!("{} {}", column.name, self.column(&column.name)))
            .collect()
    }

    #[track_caller]
    pub fn notes(self, words: &str) -> Self {
        assert!(
            self.schema().notes.join("\n").contains(words),
            "no {words:?} in {:?}",
            self.schema().notes
        );
        self
    }
}

/// `options` are the config's, as the inside of a JSON object.
pub fn load_path(pattern: &Path, options: &str) -> Result<Mounted> {
    let source = serde_json::from_str(&format!("{{{options}}}")).unwrap();
    let files = locate("/".as_ref(), &[pattern.to_str().unwrap().into()])?.unwrap();
    let files: Vec<_> = files.iter().map(Located::input).collect();
    let (chunks, key) = (Memory::default(), Key::new(&Hashed::new("key")));
    capture(&files, &source, Some(&key), &chunks, &()).map(|source| Mounted::new(source, &chunks))
}

pub fn load_all(files: &[(&str, &[u8])], options: &str) -> Result<Mounted> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    load_path(&folder.path().join("**/*"), options)
}

/// A synthetic file that pyarrow, fastparquet, DuckDB, openpyxl or XlsxWriter wrote.
pub fn frozen(name: &str) -> PathBuf {
    let data = "../../snapshots/format-1/misread/workdir/data";
    Path::new(env!("CARGO_MANIFEST_DIR")).join(data).join(name)
}

#[track_caller]
pub fn csv(text: impl AsRef<[u8]>, options: &str) -> Mounted {
    load_all(&[("t.csv", text.as_ref())], options).unwrap()
}

/// The cause and the remedy.
#[track_caller]
pub fn refusal(loaded: Result<Mounted>) -> String {
    let error = loaded.map(|mounted| json!(mounted.dump())).unwrap_err();
    format!("{}; {}", error.cause, error.remedy)
}

#[track_caller]
pub fn assert_has(text: &str, words: &[&str]) {
    assert!(words.iter().all(|word| text.contains(word)), "{text:?} lacks one of {words:?}");
}
