//! The rewriter, on an engine that is as lax as a browser, against wasmtime as dda sets it up.
#![allow(clippy::unwrap_used)]

mod floats;

use dda_web::rewrite;
use wasmtime::{Config, Engine, Linker, Module, Store, StoreLimitsBuilder, Trap};

/// Its memory when it ends. It gets no more than `pages` of it.
fn run(module: &[u8], is_strict: bool, pages: usize) -> wasmtime::Result<Vec<u8>> {
    let mut config = Config::new();
    config.cranelift_nan_canonicalization(is_strict).relaxed_simd_deterministic(is_strict);
    let engine = Engine::new(&config)?;
    let mut linker = Linker::new(&engine);
    linker.func_wrap("wasi_snapshot_preview1", "fd_write", |_: i32, _: i32, _: i32, _: i32| 0)?;
    let mut store = Store::new(&engine, StoreLimitsBuilder::new().memory_size(pages << 16).build());
    store.limiter(|limits| limits);
    let instance = linker.instantiate(&mut store, &Module::from_binary(&engine, module)?)?;
    instance.get_typed_func::<(), ()>(&mut store, "_start")?.call(&mut store, ())?;
    Ok(instance.get_memory(&mut store, "memory").unwrap().data(&store).to_vec())
}

#[test]
fn seeded_float_programs_give_wasmtimes_bits() {
    for seed in 0..6 {
        let module = wat::parse_str(floats::program(seed)).unwrap();
        let expected = run(&module, true, 9).unwrap();
        assert!(run(&module, false, 9).unwrap() != expected, "seed {seed} tests nothing");
        assert!(
            run(&rewrite(&module, true).unwrap(), false, 9).unwrap() == expected,
            "seed {seed}"
        );
    }
}

#[test]
fn a_guest_never_sees_the_engine_run_short_of_memory() {
    let module = rewrite(&wat::parse_str(floats::program(0)).unwrap(), true).unwrap();
    assert_eq!(run(&module, false, 2).unwrap_err().downcast_ref(), Some(&Trap::StackOverflow));
}

#[test]
fn what_cannot_agree_is_refused() {
    let refusal = |text: &str, fuses| rewrite(&wat::parse_str(text).unwrap(), fuses).unwrap_err();
    assert!(refusal(&floats::program(0), false).contains("rounds otherwise"));
    assert!(refusal("(module (memory 1) (memory 1))", true).contains("memories"));
    let grows =
        "(module (table 1 funcref) (func (drop (table.grow (ref.null func) (i32.const 1)))))";
    assert!(refusal(grows, true).contains("grows a table"));
    assert!(rewrite(b"\0asm", true).is_err());
}
