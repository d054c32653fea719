//! Replay throughput: all of `verify` but the process start, with a warm cache.

use std::error::Error;
use std::fs;
use std::hint::black_box;
use std::sync::Arc;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use dda_core::{Digest, Host};
use dda_engines::EngineCache;
use dda_evidence::Workdir;
use dda_kernel::SealedKernel;
use dda_workflow::Request;

const SPEC: &str = "---
question: How fast is a replay?
decision: none
audience: self
tier: EXPLORE
sources: [bytes]
variants: [scan]
prior_exposure: none
---
";
const CONFIG: &str = "version: 1\ndata_roots:\n  bytes: {paths: [bytes.bin]}\n";
const SCAN: &str = r#"
use std::io::Read;
fn main() {
    let mut file = std::fs::File::open("/data/bytes/bytes.bin").unwrap();
    let (mut block, mut total) = (vec![0; 1 << 16], 0);
    while let length @ 1.. = file.read(&mut block).unwrap() {
        total += length;
    }
    dda_guest::figure("bytes", total);
}
"#;

/// An analysis with `runs` recorded runs, each of which reads all of `data`.
struct Recorded {
    workdir: Workdir,
    host: Host,
    _scratch: tempfile::TempDir,
}

impl Recorded {
    fn new(data: &[u8], runs: u64) -> Result<Self, Box<dyn Error>> {
        let scratch = tempfile::tempdir()?;
        let workdir = Workdir::create(&scratch.path().join("work"), &scratch.path().join("state"))?;
        let host = Host {
            kernel: Arc::new(SealedKernel::new(Some(scratch.path().join("cache")))?),
            engines: Arc::new(EngineCache::new(None, None)),
            progress: Arc::new(()),
        };

        dda_workflow::init(&workdir)?;
        for (path, text) in [
            (".analysis/spec.md", SPEC),
            (".analysis/config.yaml", CONFIG),
            ("variants/scan.rs", SCAN),
        ] {
            fs::write(workdir.root().join(path), text)?;
        }
        fs::write(workdir.root().join("bytes.bin"), data)?;
        dda_workflow::lock(&workdir, None, &|_| Ok(Vec::new()), &())?;
        let request = Request {
            variant: "scan".into(),
            file: workdir.root().join("variants/scan.rs"),
            ..Request::default()
        };
        for _ in 0..runs {
            dda_workflow::run(&workdir, &host, &request, None)?;
        }
        Ok(Self { workdir, host, _scratch: scratch })
    }

    fn verify(&self) {
        let verdict = dda_workflow::check_chain(&self.workdir)
            .and_then(|chain| {
                dda_workflow::verify(&self.workdir, &self.host, &chain, Default::default())
            })
            .expect("the record is sound");
        assert!(verdict.replayed > 0 && verdict.found.mismatches.is_empty());
    }
}

/// No two chunks of it are alike, so each has to be hashed.
fn synthetic(bytes: u64) -> Vec<u8> {
    (0..bytes / 8).flat_map(u64::to_le_bytes).collect()
}

fn runs_per_second(criterion: &mut Criterion) {
    let runs = 200;
    let recorded = Recorded::new(&synthetic(4096), runs).expect("the runs are recorded");
    let mut group = criterion.benchmark_group("runs");
    group
        .throughput(Throughput::Elements(runs))
        .bench_function("verify", |bencher| bencher.iter(|| recorded.verify()));
}

fn bytes_per_second(criterion: &mut Criterion) {
    let (data, runs) = (synthetic(32_000_000), 4);
    let recorded = Recorded::new(&data, runs).expect("the runs are recorded");
    let mut group = criterion.benchmark_group("bytes");
    group.sample_size(10).throughput(Throughput::BytesDecimal(data.len() as u64 * runs));
    group.bench_function("verify", |bencher| bencher.iter(|| recorded.verify()));
    group.throughput(Throughput::BytesDecimal(data.len() as u64));
    group.bench_function("sha256 on one core", |bencher| {
        bencher.iter(|| Digest::of(black_box(&data)))
    });
}

criterion_group!(benches, runs_per_second, bytes_per_second);
criterion_main!(benches);
