//! Making a module behave on any engine as it does on dda's wasmtime.
//!
//! WebAssembly leaves three things to the engine: the bits of a NaN, the results of relaxed SIMD, and
//! whether memory can grow. Each instruction that shows one is replaced by some that do not.

use wasm_encoder::{Encode, Function, Ieee32, Ieee64, InstructionSink, ValType};
use wasmparser::{FunctionBody, Operator, Parser, Payload, Validator, WasmFeatures};

/// Those of the kernel.
const FEATURES: WasmFeatures = WasmFeatures::WASM2
    .union(WasmFeatures::TAIL_CALL)
    .union(WasmFeatures::EXTENDED_CONST)
    .union(WasmFeatures::RELAXED_SIMD)
    .union(WasmFeatures::EXCEPTIONS);
const NAN_32: u32 = 0x7fc0_0000;
const NAN_64: u64 = 0x7ff8_0000_0000_0000;
const ALL_PAGES: u64 = 1 << 16;
const CODE_SECTION: u8 = 10;
/// An `f32`, an `f64` and three `v128`, as a function declares them.
const SCRATCH: [u8; 6] = [1, 0x7d, 1, 0x7c, 3, 0x7b];

struct Problem(String);

impl<E: std::fmt::Display> From<E> for Problem {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

/// What a function's new instructions may use.
struct Room {
    /// The first of the locals in [`SCRATCH`].
    local: u32,
    /// The function that stands in for `memory.grow`.
    grow: u32,
    fuses: bool,
}

/// `fuses` says whether the engine's `relaxed_madd` rounds once, as wasmtime's does.
///
/// # Errors
/// If the kernel would refuse the module, or it has an instruction that cannot be made to agree.
pub fn rewrite(module: &[u8], fuses: bool) -> Result<Vec<u8>, String> {
    rewritten(module, fuses).map_err(|Problem(problem)| problem)
}

fn rewritten(module: &[u8], fuses: bool) -> Result<Vec<u8>, Problem> {
    let types = Validator::new_with_features(FEATURES).validate_all(module)?;
    let types = types.as_ref();
    let grow = types.function_count();
    let most = (types.memory_count() > 0).then(|| types.memory_at(0).maximum.unwrap_or(ALL_PAGES));
    let added = if most.is_some() { 2 } else { 0 };
    let (mut whole, mut code) = (module[..8].to_vec(), Vec::new());
    let (mut next, mut has_code) = (0, false);
    for payload in Parser::new(0).parse_all(module) {
        let payload = payload?;
        // Whatever is added comes last, so no index moves.
        let extended = |count: u32, start: usize, end: usize, (number, more): (u32, &[u8])| {
            let mut contents = Vec::new();
            (count + number).encode(&mut contents);
            let entries = module[start..end]
                .iter()
                .position(|byte| byte & 0x80 == 0)
                .map_or(end, |at| start + at + 1);
            [&contents, &module[entries..end], more].concat()
        };
        let Some((id, range)) = payload.as_section() else {
            if let Payload::CodeSectionEntry(body) = payload {
                let parameters = types[types.core_function_at(next)].unwrap_func().params().len();
                function(&body, module, Room { local: parameters as u32, grow, fuses })?
                    .encode(&mut code);
                next += 1;
                if next == grow {
                    most.iter()
                        .flat_map(|most| growers(*most, grow))
                        .for_each(|it| it.encode(&mut code));
                    whole.push(CODE_SECTION);
                    std::mem::take(&mut code).encode(&mut whole);
                }
            }
            continue;
        };
        let contents = match payload {
            Payload::CustomSection(_) => continue,
            Payload::TypeSection(all) => {
                extended(all.count(), range.start, range.end, (1, &[0x60, 1, 0x7f, 1, 0x7f]))
            }
            Payload::FunctionSection(all) if all.count() > 0 => {
                let mut more = Vec::new();
                (0..added).for_each(|_| types.core_type_count_in_module().encode(&mut more));
                has_code = true;
                extended(all.count(), range.start, range.end, (added, &more))
            }
            Payload::CodeSectionStart { count, .. } if has_code => {
                next = grow - count;
                (count + added).encode(&mut code);
                continue;
            }
            _ => module[range].to_vec(),
        };
        whole.push(id);
        contents.encode(&mut whole);
    }
    Ok(whole)
}

/// A guest must not see the browser run short. The second function overflows the stack then, which
/// ends the run as the browser's failure and not the guest's.
fn growers(most_pages: u64, first: u32) -> [Function; 2] {
    let (mut grow, mut overflow) = (Function::new([(1, ValType::I32)]), Function::new([]));
    let mut code = grow.instructions();
    code.local_get(0).memory_grow(0).local_tee(1).i32_const(-1).i32_eq();
    if most_pages < ALL_PAGES {
        // Beyond the module's own maximum, it fails everywhere.
        code.local_get(0)
            .i32_const(most_pages as i32)
            .memory_size(0)
            .i32_sub()
            .i32_le_u()
            .i32_and();
    }
    code.if_(wasm_encoder::BlockType::Empty).local_get(0).call(first + 1).drop().end();
    code.local_get(1).end();
    overflow.instructions().local_get(0).call(first + 1).i32_const(1).i32_add().end();
    [grow, overflow]
}

fn function(body: &FunctionBody, module: &[u8], mut room: Room) -> Result<Vec<u8>, Problem> {
    let mut locals = body.get_locals_reader()?;
    let (groups, first_group) = (locals.get_count(), locals.original_position());
    for _ in 0..groups {
        room.local += locals.read()?.0;
    }
    let mut operators = body.get_operators_reader()?;
    let start = operators.original_position();
    let (mut code, mut copied, mut new) = (Vec::new(), start, Vec::new());
    while !operators.eof() {
        let (operator, at) = operators.read_with_offset()?;
        let own = &module[at..operators.original_position()];
        if replace(&operator, own, &mut new, &room)? {
            code.extend_from_slice(&module[copied..at]);
            code.append(&mut new);
            copied = at + own.len();
        }
    }
    if copied == start {
        return Ok(module[body.range()].to_vec());
    }
    let mut head = Vec::new();
    (groups + SCRATCH.len() as u32 / 2).encode(&mut head);
    Ok([&head, &module[first_group..start], &SCRATCH, &code, &module[copied..body.range().end]]
        .concat())
}

#[derive(Clone, Copy)]
enum Float {
    Single,
    Double,
    Singles,
    Doubles,
}

/// Whose NaNs Cranelift makes canonical. The others only move bits.
fn arithmetic(operator: &Operator) -> Option<Float> {
    use Operator::*;
    Some(match operator {
        F32Add | F32Sub | F32Mul | F32Div | F32Min | F32Max | F32Sqrt | F32Ceil | F32Floor
        | F32Trunc | F32Nearest | F32DemoteF64 => Float::Single,
        F64Add | F64Sub | F64Mul | F64Div | F64Min | F64Max | F64Sqrt | F64Ceil | F64Floor
        | F64Trunc | F64Nearest | F64PromoteF32 => Float::Double,
        F32x4Add | F32x4Sub | F32x4Mul | F32x4Div | F32x4Min | F32x4Max | F32x4Sqrt | F32x4Ceil
        | F32x4Floor | F32x4Trunc | F32x4Nearest | F32x4DemoteF64x2Zero | F32x4RelaxedMadd
        | F32x4RelaxedNmadd | F32x4RelaxedMin | F32x4RelaxedMax => Float::Singles,
        F64x2Add | F64x2Sub | F64x2Mul | F64x2Div | F64x2Min | F64x2Max | F64x2Sqrt | F64x2Ceil
        | F64x2Floor | F64x2Trunc | F64x2Nearest | F64x2PromoteLowF32x4 | F64x2RelaxedMadd
        | F64x2RelaxedNmadd | F64x2RelaxedMin | F64x2RelaxedMax => Float::Doubles,
        _ => return None,
    })
}

/// Writes to `new` what stands in for an instruction whose bytes are `own`, if anything has to.
fn replace(
    operator: &Operator,
    own: &[u8],
    new: &mut Vec<u8>,
    room: &Room,
) -> Result<bool, Problem> {
    use Operator::*;
    let float = arithmetic(operator);
    let [a, b, c] = [2, 3, 4].map(|place| room.local + place);
    let mut code = InstructionSink::new(new);
    match operator {
        MemoryGrow { .. } => code.call(room.grow),
        TableGrow { .. } => return Err("it grows a table, which may fail in a browser".into()),
        F32x4RelaxedMadd | F32x4RelaxedNmadd | F64x2RelaxedMadd | F64x2RelaxedNmadd
            if !room.fuses =>
        {
            return Err(
                "it multiplies and adds in one step, which this browser rounds otherwise".into()
            );
        }
        F32x4RelaxedMin => code.f32x4_min(),
        F32x4RelaxedMax => code.f32x4_max(),
        F64x2RelaxedMin => code.f64x2_min(),
        F64x2RelaxedMax => code.f64x2_max(),
        I8x16RelaxedSwizzle => code.i8x16_swizzle(),
        I32x4RelaxedTruncF32x4S => code.i32x4_trunc_sat_f32x4_s(),
        I32x4RelaxedTruncF32x4U => code.i32x4_trunc_sat_f32x4_u(),
        I32x4RelaxedTruncF64x2SZero => code.i32x4_trunc_sat_f64x2_s_zero(),
        I32x4RelaxedTruncF64x2UZero => code.i32x4_trunc_sat_f64x2_u_zero(),
        I8x16RelaxedLaneselect
        | I16x8RelaxedLaneselect
        | I32x4RelaxedLaneselect
        | I64x2RelaxedLaneselect => code.v128_bitselect(),
        I16x8RelaxedQ15mulrS => code.i16x8_q15mulr_sat_s(),
        I16x8RelaxedDotI8x16I7x16S => sums_of_products(&mut code, a, b).i8x16_shuffle(lanes(2, 0)),
        I32x4RelaxedDotI8x16I7x16AddS => {
            sums_of_products(code.local_set(c), a, b).local_set(b).local_tee(a).local_get(b);
            code.i8x16_shuffle(lanes(4, 0)).local_get(a).local_get(b).i8x16_shuffle(lanes(4, 4));
            code.i32x4_add().local_get(c).i32x4_add()
        }
        _ if float.is_none() => return Ok(false),
        _ => &mut code,
    };
    if new.is_empty() {
        new.extend(own);
    }
    float.iter().for_each(|float| canonical(*float, &mut InstructionSink::new(new), room.local));
    Ok(true)
}

/// Of two vectors of bytes, the eight sums of neighbouring products, in two vectors of 32 bits.
fn sums_of_products<'c, 's>(
    code: &'c mut InstructionSink<'s>,
    a: u32,
    b: u32,
) -> &'c mut InstructionSink<'s> {
    code.local_set(b).local_tee(a).local_get(b);
    code.i16x8_extmul_low_i8x16_s().i32x4_extadd_pairwise_i16x8_s().local_get(a).local_get(b);
    code.i16x8_extmul_high_i8x16_s().i32x4_extadd_pairwise_i16x8_s()
}

/// Every other lane of `width` bytes of two vectors, from the byte `first` on.
fn lanes(width: u8, first: u8) -> [u8; 16] {
    std::array::from_fn(|at| first + at as u8 / width * 2 * width + at as u8 % width)
}

/// Keeps the value on the stack if it equals itself.
fn canonical(float: Float, code: &mut InstructionSink, first_local: u32) {
    let local = first_local + (float as u32).min(2);
    code.local_tee(local);
    match float {
        Float::Single => code.f32_const(Ieee32::new(NAN_32)),
        Float::Double => code.f64_const(Ieee64::new(NAN_64)),
        Float::Singles => {
            code.v128_const((u128::MAX / u128::from(u32::MAX) * u128::from(NAN_32)) as i128)
        }
        Float::Doubles => {
            code.v128_const((u128::MAX / u128::from(u64::MAX) * u128::from(NAN_64)) as i128)
        }
    };
    code.local_get(local).local_get(local);
    match float {
        Float::Single => code.f32_eq().select(),
        Float::Double => code.f64_eq().select(),
        Float::Singles => code.f32x4_eq().v128_bitselect(),
        Float::Doubles => code.f64x2_eq().v128_bitselect(),
    };
}
