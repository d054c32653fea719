//! Seeded programs of every float and relaxed instruction, on values that are often NaNs.

use std::fmt::Write;

use rand_chacha::ChaCha20Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

const STATEMENTS: usize = 1200;
const VALUES: u32 = 256;
const RESULTS_AT: usize = 8192;
const UNARY: &str = "sqrt ceil floor trunc nearest abs neg";
const BINARY: &str = "add sub mul div min max";

/// Each instruction that gives `kind`, with the kinds that it takes.
fn instructions(kind: &str) -> Vec<(String, Vec<&'static str>)> {
    let mut all = Vec::new();
    let mut add = |prefix: &str, names: &str, takes: Vec<&'static str>| {
        all.extend(names.split(' ').map(|name| (format!("{prefix}.{name}"), takes.clone())));
    };
    for (prefix, own) in [("f32", "f32"), ("f64", "f64"), ("f32x4", "v128"), ("f64x2", "v128")] {
        if own == kind {
            add(prefix, UNARY, vec![own]);
            add(prefix, BINARY, vec![own; 2]);
            match own {
                "v128" => {
                    add(prefix, "pmin pmax relaxed_min relaxed_max", vec![own; 2]);
                    add(prefix, "relaxed_madd relaxed_nmadd", vec![own; 3]);
                }
                _ => add(prefix, "copysign", vec![own; 2]),
            }
        }
    }
    match kind {
        "f32" => add("f32", "demote_f64", vec!["f64"]),
        "f64" => add("f64", "promote_f32", vec!["f32"]),
        _ => {
            let truncations = "f32x4_s f32x4_u f64x2_s_zero f64x2_u_zero".split(' ');
            truncations.for_each(|it| add("i32x4", &format!("relaxed_trunc_{it}"), vec!["v128"]));
            for prefix in ["i8x16", "i16x8", "i32x4", "i64x2"] {
                add(prefix, "relaxed_laneselect", vec!["v128"; 3]);
            }
            add("f32x4", "demote_f64x2_zero", vec!["v128"]);
            add("f64x2", "promote_low_f32x4", vec!["v128"]);
            add("i8x16", "relaxed_swizzle", vec!["v128"; 2]);
            add("i16x8", "relaxed_q15mulr_s relaxed_dot_i8x16_i7x16_s", vec!["v128"; 2]);
            add("i32x4", "relaxed_dot_i8x16_i7x16_add_s", vec!["v128"; 3]);
        }
    }
    all
}

fn expression(kind: &str, depth: u32, rng: &mut ChaCha20Rng) -> String {
    if depth == 0 {
        return format!("({kind}.load (i32.const {}))", 64 + rng.next_u32() % (VALUES - 1) * 8);
    }
    let all = instructions(kind);
    let (name, takes) = &all[rng.next_u32() as usize % all.len()];
    let operands = takes.iter().map(|kind| expression(kind, rng.next_u32() % depth, rng));
    format!("({name} {})", String::from_iter(operands))
}

/// A WASI command that prints the bits of each result.
pub fn program(seed: u64) -> String {
    let mut rng = ChaCha20Rng::seed_from_u64(seed);
    let mut data = String::new();
    for _ in 0..VALUES {
        let bits = rng.next_u64();
        let value = match rng.next_u32() % 7 {
            0 => bits | 0x7ff0_0000_7f80_0000,
            1 => bits & 0x8000_0000_8000_0000,
            2 => bits & 1 << 63 | f64::INFINITY.to_bits(),
            3 => bits & 0x8000_0000_8000_0000 | 0x7f80_0000_7f80_0000,
            4 => 0x8000_8000_8080_8080,
            5 => (bits as i32 as f64 / 7.0).to_bits(),
            _ => bits,
        };
        value.to_le_bytes().iter().for_each(|byte| write!(data, "\\{byte:02x}").unwrap());
    }
    let mut body = String::new();
    for place in 0..STATEMENTS {
        let kind = ["f32", "f64", "v128", "v128"][place % 4];
        let value = expression(kind, 3, &mut rng);
        writeln!(body, "({kind}.store (i32.const {}) {value})", RESULTS_AT + 16 * place).unwrap();
    }
    format!(
        r#"(module
  (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
  (memory (export "memory") 1 3)
  (data (i32.const 64) "{data}")
  (func $compute (param i64) (local f32 i32) {body})
  (func (export "_start")
    (call $compute (i64.const 0))
    (i32.store8 (i32.const {RESULTS_AT}) (memory.grow (i32.const 2)))
    (i32.store8 offset=1 (i32.const {RESULTS_AT}) (memory.grow (i32.const 1)))
    (i64.store (i32.const 0) (i64.const {}))
    (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 8)))))"#,
        (STATEMENTS * 16) << 32 | RESULTS_AT
    )
}
