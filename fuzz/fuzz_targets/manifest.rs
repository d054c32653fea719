//! A manifest that parses survives a round trip, and its mounts agree with what a guest is told.
#![no_main]
#![allow(dead_code)]

#[path = "../../runtime/snapshot/src/manifest.rs"]
mod manifest;
#[path = "../../runtime/snapshot/src/names.rs"]
mod names;
#[path = "../../runtime/snapshot/src/schema.rs"]
mod schema;
#[path = "../../runtime/snapshot/src/source.rs"]
mod source;

use dda_core::{Content, Hashed};
use manifest::Manifest;
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(manifest) = Manifest::parse(&Hashed::new(bytes.to_vec())) else { return };
    let written = manifest.to_object();
    assert_eq!(Manifest::parse(&written).unwrap().to_object().digest(), written.digest());

    let mounts = manifest.mounts();
    // An alias with a slash could name a path of another source.
    if manifest.sources.keys().any(|alias| alias.contains('/')) {
        return;
    }
    for (alias, source) in &manifest.sources {
        let Some(table) = &source.table else { continue };
        let raw = format!("data/{alias}/");
        assert!(!table.schema.has_pii() || !mounts.keys().any(|path| path.starts_with(&raw)));

        let mount = |name: &str| &mounts[&format!("tables/{alias}/{name}")];
        let Content::Bytes(layout) = mount("table.json") else { panic!("no layout") };
        let layout: Value = serde_json::from_slice(layout).unwrap();
        let numbers = |list: &Value| serde_json::from_value::<Vec<u64>>(list.clone()).unwrap();
        let groups = numbers(&layout["groups"]);
        assert_eq!(layout["rows"], groups.iter().sum::<u64>());
        let columns = layout["columns"].as_array().unwrap();
        assert_eq!(columns.len(), table.schema.columns.len());
        for column in columns {
            let file = mount(column["file"].as_str().unwrap());
            let Content::Chunks(chunks) = file else { panic!("no chunks") };
            assert_eq!(chunks.len(), groups.len());
            assert!(chunks.iter().map(|chunk| u64::from(chunk.size)).eq(numbers(&column["sizes"])));
        }
    }
});
