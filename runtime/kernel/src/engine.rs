//! The settings of wasmtime that make execution the same on every machine.

use wasmtime::{
    Config, Engine, InstanceAllocationStrategy, Linker, OptLevel, ProfilingStrategy, WasmFeatures,
};
use wasmtime_wasi::p1::wasi_snapshot_preview1;

use crate::binding::Guest;

/// Listed one by one, so that a new default in wasmtime changes nothing here.
const FEATURES: WasmFeatures = WasmFeatures::WASM2
    .union(WasmFeatures::TAIL_CALL)
    .union(WasmFeatures::EXTENDED_CONST)
    .union(WasmFeatures::RELAXED_SIMD)
    .union(WasmFeatures::EXCEPTIONS);

const GUEST_STACK: usize = 16 << 20;
/// Host calls run on the guest's stack, above its share.
const HOST_STACK: usize = 2 << 20;

pub fn linker(memory: InstanceAllocationStrategy) -> wasmtime::Result<Linker<Guest>> {
    let mut config = Config::new();
    config
        .wasm_features(WasmFeatures::all(), false)
        .wasm_features(FEATURES, true)
        .relaxed_simd_deterministic(true)
        .cranelift_nan_canonicalization(true)
        .cranelift_opt_level(OptLevel::Speed)
        .allocation_strategy(memory)
        .consume_fuel(true)
        // Nothing here reads either table, and they make an engine slower to load.
        .generate_address_map(false)
        .native_unwind_info(cfg!(windows))
        .max_wasm_stack(GUEST_STACK)
        .async_stack_size(GUEST_STACK + HOST_STACK);
    if std::env::var_os("DDA_PERF_MAP").is_some() {
        config.profiler(ProfilingStrategy::PerfMap);
    }
    // With a target named, Cranelift uses none of the processor's optional features.
    if std::env::var_os("DDA_BASELINE_CPU").is_some_and(|value| value == "1") {
        config.target(env!("DDA_HOST"))?;
    }
    let mut linker = Linker::new(&Engine::new(&config)?);
    wasi_snapshot_preview1::add_to_linker(&mut linker, |guest| guest)?;
    Ok(linker)
}
