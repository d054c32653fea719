//! The settings of wasmtime that make execution the same on every machine.

use wasmtime::{Config, Engine, Linker, OptLevel, WasmFeatures};
use wasmtime_wasi::p1::wasi_snapshot_preview1;

use crate::wasi::Sandbox;

/// Listed one by one, so that a new default in wasmtime changes nothing here.
const FEATURES: WasmFeatures = WasmFeatures::WASM2
    .union(WasmFeatures::TAIL_CALL)
    .union(WasmFeatures::EXTENDED_CONST)
    .union(WasmFeatures::RELAXED_SIMD)
    .union(WasmFeatures::EXCEPTIONS);

const GUEST_STACK: usize = 16 << 20;
/// Host calls run on the guest's stack, above its share.
const HOST_STACK: usize = 2 << 20;

pub fn linker() -> wasmtime::Result<Linker<Sandbox>> {
    let mut config = Config::new();
    config
        .wasm_features(WasmFeatures::all(), false)
        .wasm_features(FEATURES, true)
        .relaxed_simd_deterministic(true)
        .cranelift_nan_canonicalization(true)
        .cranelift_opt_level(OptLevel::Speed)
        .consume_fuel(true)
        .max_wasm_stack(GUEST_STACK)
        .async_stack_size(GUEST_STACK + HOST_STACK);
    // With a target named, Cranelift uses none of the processor's optional features.
    if std::env::var_os("DDA_BASELINE_CPU").is_some_and(|value| value == "1") {
        config.target(env!("DDA_HOST"))?;
    }
    let mut linker = Linker::new(&Engine::new(&config)?);
    wasi_snapshot_preview1::add_to_linker(&mut linker, |sandbox| sandbox)?;
    Ok(linker)
}
