//! The profile's module, built ahead and kept in the cache, so that an analyst needs no Rust.

use std::collections::BTreeMap;
use std::path::Path;

use dda_core::{Built, ChunkSource, Digest, Engine, Engines, Kernel, Language, Result, Source};

use crate::{EngineCache, sql};

const NAME: &str = "profile";

/// Stands for all that shapes the module but the compiler. The profile reads its other file, the
/// plan, when it runs.
fn recipe(source: &Source) -> Digest {
    let code = source.files.iter().filter(|(name, _)| name.ends_with(".rs"));
    let code = code.flat_map(|(name, file)| [name.as_bytes(), file.bytes()]);
    let sdk = sql::SOURCES.iter().filter(|(name, _)| name.starts_with("rust/"));
    let sdk = sdk.flat_map(|(name, text)| [name.as_bytes(), text.as_bytes()]);
    Digest::derive("dda prebuilt recipe", &code.chain(sdk).collect::<Vec<_>>())
}

pub fn find(cache: &EngineCache, source: &Source) -> Option<Built> {
    let Engine { about, recipe: made_from, module, .. } = cache.find(NAME).ok()??.engine;
    let module = (source.language == Language::Rust && made_from == Some(recipe(source)))
        .then(|| cache.fetch(module).ok())??;
    Some(Built { module, compiler: Some(about) })
}

/// Writes `engines/` in `folder`, with the SQL engine and the module of `profile`. Returns the new
/// cache.
pub fn pack(
    cache: &EngineCache,
    kernel: &dyn Kernel,
    profile: &Source,
    folder: &Path,
) -> Result<EngineCache> {
    let sql = Engine::parse(&cache.current(Language::Sql)?)?;
    let built = find(cache, profile).map_or_else(|| kernel.build(profile, NAME), Ok)?;
    let prebuilt = Engine {
        about: built.compiler.unwrap_or_default(),
        recipe: Some(recipe(profile)),
        module: built.module.digest(),
        files: BTreeMap::new(),
    };
    let packed = EngineCache::new(None, Some(folder));
    packed.put("sql", sql.clone(), &cache.fetch(sql.module)?, &BTreeMap::new())?;
    packed.put(NAME, prebuilt, &built.module, &BTreeMap::new())?;
    Ok(packed)
}
