//! Which parts of its engines a bundle carries: those that a check of it will read.

use std::collections::BTreeSet;
use std::sync::Arc;

use dda_core::{Digest, Engine, Host, Result, release_of};
use dda_record::state::State;
use dda_verify::replay::Replayer;
use dda_verify::stores::Stores;

/// A file of fewer chunks is quickly compressed.
const LARGE: usize = 16;

/// Objects, by how they are packed.
#[derive(Default)]
pub struct Pieces {
    /// Each module, and each large file that is read whole.
    pub whole: Vec<BTreeSet<Digest>>,
    /// The rest.
    pub loose: BTreeSet<Digest>,
    /// The names of the engines that are carried, and of those that are left out.
    pub names: [BTreeSet<&'static str>; 2],
}

/// `stores` has been used to render the report again. With `all`, the engines that a release lists are
/// carried too.
pub fn of(state: &State, (host, stores): (&Host, &Arc<Stores>), all: bool) -> Result<Pieces> {
    let (mut pieces, mut seen) = (Pieces::default(), BTreeSet::new());
    let freezes = state.freezes.values().flatten();
    for (digest, name) in
        BTreeSet::from_iter(freezes.filter_map(|it| it.engine.zip(it.language.engine())))
    {
        let engine = Engine::parse(&dda_core::ChunkSource::fetch(&**stores, digest)?)?;
        let is_a_custodians = !state.receipts.is_empty() && !stores.can_fetch(engine.module);
        let is_left_out = is_a_custodians || !all && release_of(name, digest).is_some();
        pieces.names[usize::from(is_left_out)].insert(name);
        if is_left_out {
            continue;
        }
        let runs = state.runs.iter().filter(|run| run.start.engine == Some(digest));
        let ends: Vec<_> = runs.filter_map(|run| Some((&run.start, run.result()?))).collect();
        for (start, end) in
            ends.iter().filter(|(_, end)| end.alike_on_synthetic.is_some() && end.pieces.is_some())
        {
            Replayer::new(host, state, Arc::clone(stores)).on_synthetic(start, end.fuel)?;
        }
        let mut read = stores.read_on_synthetic().clone();
        for recorded in BTreeSet::from_iter(
            ends.iter().map(|(_, end)| end.pieces.as_deref().unwrap_or_default()),
        ) {
            read.extend(engine.objects_in(recorded));
        }
        let drawn = state.tests.iter().filter_map(|test| test.event.pieces.get(&digest));
        read.extend(drawn.flat_map(|recorded| engine.objects_in(recorded)));
        pieces.whole.extend(seen.insert(engine.module).then(|| [engine.module].into()));
        for chunks in engine.files.values() {
            let is_whole =
                chunks.len() > LARGE && chunks.iter().all(|it| read.contains(&it.digest));
            let new = chunks
                .iter()
                .map(|it| it.digest)
                .filter(|it| read.contains(it) && seen.insert(*it));
            if is_whole { pieces.whole.push(new.collect()) } else { pieces.loose.extend(new) }
        }
    }
    Ok(pieces)
}
