//! An engine without wasmtime-wasi relies on [`Sandbox::call`] to check arguments and store results.
//! Here both do so for the same random calls.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use dda_core::{Chunk, ChunkSource, Content, Digest, Hashed, Job, Limits};
use dda_wasi::{CALLS, Parameter, Sandbox};
use wasmtime::{InstanceAllocationStrategy, Module, Store, Val};

use super::Guest;
use crate::ahead::Ahead;
use crate::host::{Machine, Watch};
use crate::program::{classify, drive};

const CHUNK: &[u8] = b"a chunk of data";
/// Each lies at a multiple of 8 from [`PATHS_AT`].
const PATHS: &[u8] = b"out/a///tmp/../.tmp/b/c/./dat///out/\xff///../out//";
const PATHS_AT: u64 = 64;

struct OneChunk;

impl ChunkSource for OneChunk {
    fn fetch(&self, _: Digest) -> dda_core::Result<Hashed> {
        Ok(Hashed::new(CHUNK))
    }
}

/// Exports a function that makes each call. It links only if wasmtime-wasi has the same signatures.
fn module() -> Vec<u8> {
    let (mut imports, mut exports) = (String::new(), String::new());
    for (name, parameters) in CALLS {
        let types: String =
            parameters.iter().map(|&p| if is_wide(p) { " i64" } else { " i32" }).collect();
        let result = if name == "proc_exit" { "" } else { "(result i32)" };
        let passed: String = (0..parameters.len()).map(|n| format!("(local.get {n})")).collect();
        let signature = format!("(param{types}) {result}");
        imports +=
            &format!(r#"(import "wasi_snapshot_preview1" "{name}" (func ${name} {signature}))"#);
        exports += &format!(r#"(func (export "{name}") {signature} (call ${name} {passed}))"#);
    }
    wat::parse_str(format!(r#"(module {imports} (memory (export "memory") 1) {exports})"#)).unwrap()
}

fn is_wide(parameter: Parameter) -> bool {
    matches!(parameter, Parameter::I64 | Parameter::Rights)
}

struct Dice(Digest);

impl Dice {
    fn below(&mut self, bound: u64) -> u64 {
        self.0 = Digest::of(self.0.as_bytes());
        u64::from_le_bytes(*self.0.as_bytes().first_chunk().unwrap()) % bound
    }

    /// Mostly one that could be meant, and else one at an edge.
    fn argument(&mut self, parameter: Parameter) -> i64 {
        let edges = [-1, 1 << 30, (1 << 30) - 1, 65_528, 65_532, 65_536, 65_537, 257, 9_001];
        (match parameter {
            _ if self.below(16) == 0 => return edges[self.below(edges.len() as u64) as usize],
            Parameter::Below(bound) if self.below(8) == 0 => bound - self.below(2),
            Parameter::Below(bound) => self.below(bound.min(3)),
            Parameter::Rights => self.below(128),
            Parameter::Out => 512 + 8 * self.below(8),
            Parameter::I32 if self.below(3) == 0 => PATHS_AT + 8 * self.below(10),
            Parameter::I32 | Parameter::I64 => self.below(7),
        }) as i64
    }

    /// Chance alone would seldom name a path or a subscription.
    fn arguments(&mut self, name: &str, parameters: &[Parameter]) -> Vec<i64> {
        let mut arguments: Vec<_> = parameters.iter().map(|&p| self.argument(p)).collect();
        let mut path = || [3, PATHS_AT + 8 * self.below(6), 5];
        let meant = match name {
            "poll_oneoff" => vec![0, 256, 1],
            _ if name.starts_with("path_") => [path(), path()].concat(),
            _ => Vec::new(),
        };
        if self.below(4) > 0 {
            let plain = arguments.iter_mut().zip(parameters).filter(|(_, p)| **p == Parameter::I32);
            plain.zip(meant).for_each(|((argument, _), meant)| *argument = meant as i64);
        }
        arguments
    }

    /// Paths, amid small numbers that serve as buffers and subscriptions, and marks where results go.
    fn scatter(&mut self, memory: &mut [u8]) {
        for word in memory[..256].chunks_mut(4) {
            word.copy_from_slice(&(self.below(4).pow(4) as u32).to_le_bytes());
        }
        memory[PATHS_AT as usize..][..PATHS.len()].copy_from_slice(PATHS);
        memory[512..640].fill(0xaa);
    }
}

#[test]
fn a_call_by_name_does_what_it_does_through_wasmtime_wasi() {
    let linker = crate::engine::linker(InstanceAllocationStrategy::OnDemand).unwrap();
    let module = Module::new(linker.engine(), module()).unwrap();
    let chunk = Chunk { digest: Digest::of(CHUNK), size: CHUNK.len() as u32 };
    let files = BTreeMap::from([("dat".into(), Content::Chunks([chunk; 3].into()))]);
    let limits = Limits { output_mb: 1, ..Limits::default() };
    let job = Job { files, seed: Digest::of(b"seed"), limits };
    let watch = Watch::start(limits, Arc::default());
    let machine = || Machine { chunks: Ahead::new(Arc::new(OneChunk)), watch: watch.clone() };
    let (mut dice, mut succeeded) = (Dice(job.seed), BTreeSet::new());

    for _ in 0..50 {
        let mut sandbox = Sandbox::new(&job, Box::new(machine()));
        let mut store = Store::new(linker.engine(), Guest::new(&job, machine()));
        store.set_fuel(limits.fuel).unwrap();
        let instance = drive(linker.instantiate_async(&mut store, &module), &watch).unwrap();
        let memory = instance.get_memory(&mut store, "memory").unwrap();
        for _ in 0..1000 {
            let (name, parameters) = CALLS[dice.below(CALLS.len() as u64) as usize];
            let arguments = dice.arguments(name, parameters);
            dice.scatter(memory.data_mut(&mut store));
            let mut copy = memory.data(&store).to_vec();
            let by_name = sandbox.call(name, &arguments, &mut &mut copy[..]);

            let value = |(&p, &n)| if is_wide(p) { Val::I64(n) } else { Val::I32(n as i32) };
            let values: Vec<_> = parameters.iter().zip(&arguments).map(value).collect();
            let function = instance.get_func(&mut store, name).unwrap();
            let mut errno = vec![Val::I32(0); function.ty(&store).results().len()];
            let linked = drive(function.call_async(&mut store, &values, &mut errno), &watch)
                .map(|()| errno[0].unwrap_i32() as u16)
                .map_err(|error| classify(&error, &limits));

            let [by_name, linked] =
                [by_name, linked].map(|r| r.map_err(|stop| (stop.cause, stop.code)));
            assert_eq!(by_name, linked, "{name}{arguments:?}");
            assert!(copy == memory.data(&store), "{name}{arguments:?} leaves other bytes");
            succeeded.extend((linked == Ok(0)).then_some(name));
        }
    }
    let never_succeed = 10;
    assert_eq!(succeeded.len(), CALLS.len() - never_succeed, "{succeeded:?}");
}
