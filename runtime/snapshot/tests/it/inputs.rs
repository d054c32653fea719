//! Where the bytes come from makes no difference, and their faults are not taken for the file's.

use std::io::Write;
use std::sync::Arc;

use dda_core::{ChunkSink, Digest, ErrorKind, Hashed, Result};
use dda_snapshot::{Input, Located, RawFile, SourceManifest, capture, describe};

use crate::harness::Memory;
use crate::synthetic::samples;

/// In chunks so small that every reader crosses many.
fn stored(name: &str, bytes: &[u8]) -> (RawFile, Arc<Memory>) {
    stored_in(7, name, bytes)
}

fn stored_in(size: usize, name: &str, bytes: &[u8]) -> (RawFile, Arc<Memory>) {
    let memory = Arc::new(Memory::default());
    let chunks = bytes.chunks(size).map(|piece| memory.keep_bytes(piece.into()).unwrap()).collect();
    let (size, sha256) = (bytes.len() as u64, Digest::of(bytes));
    (RawFile { name: name.into(), size, sha256, chunks }, memory)
}

fn captured(file: Input) -> Result<SourceManifest> {
    capture(&[file], &Default::default(), None, &Memory::default(), &())
}

#[test]
fn a_locked_file_reads_like_the_live_one() {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in samples() {
        let live = Located { name: name.into(), path: folder.path().join(name) };
        std::fs::write(&live.path, &bytes).unwrap();
        let (file, memory) = stored(name, &bytes);
        let locked = Input::stored(&file, memory);
        assert_eq!((locked.size(), locked.sha256()), (file.size, Ok(file.sha256)));
        assert_eq!(captured(locked).unwrap(), captured(live.input()).unwrap(), "{name}");
    }
}

#[test]
fn a_file_is_cut_alike_however_it_was_stored() {
    let bytes: Vec<_> = (0..9_u32 << 20).map(|at| (at % 251) as u8).collect();
    let expected: Vec<_> = bytes.chunks(4 << 20).map(Digest::of).collect();
    for size in [3 << 20, 4 << 20, 9 << 20] {
        let (file, memory) = stored_in(size, "t.bin", &bytes);
        let again = captured(Input::stored(&file, memory)).unwrap().files.remove(0);
        assert_eq!((again.size, again.sha256), (file.size, file.sha256));
        assert_eq!(Vec::from_iter(again.chunks.iter().map(|chunk| chunk.digest)), expected);
    }
}

#[test]
fn a_fault_of_the_store_keeps_its_own_error() {
    for (name, bytes) in samples() {
        let (mut file, memory) = stored(name, &bytes);
        memory.0.lock().unwrap().remove(&file.chunks.last().unwrap().digest);
        let inputs = [Input::stored(&file, memory.clone())];
        let error = describe(&inputs, &Default::default(), &()).unwrap_err();
        assert_eq!(error.cause, format!("{name}: a chunk is gone"));
        assert_eq!(error.kind, ErrorKind::Altered);

        file.chunks[0].size -= 1;
        assert!(Input::stored(&file, memory).sha256().unwrap_err().cause.contains("another size"));
    }
}

#[test]
fn a_live_file_has_to_hold_still() {
    struct Appending(Located);

    impl ChunkSink for Appending {
        fn keep(&self, _: &Hashed) -> Result<()> {
            let mut file = std::fs::File::options().append(true).open(&self.0.path).unwrap();
            file.write_all(b"3\n").unwrap();
            Ok(())
        }
    }

    let folder = tempfile::tempdir().unwrap();
    let sink = Appending(Located { name: "t.csv".into(), path: folder.path().join("t.csv") });
    std::fs::write(&sink.0.path, "a\n1\n2\n").unwrap();
    let error = capture(&[sink.0.input()], &Default::default(), None, &sink, &()).unwrap_err();
    assert!(error.cause.ends_with("t.csv changed while it was being read"), "{error}");
}
