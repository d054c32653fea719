//! Grafts small modules onto a large one, by the names of its functions.
//!
//! A graft's imports are the stock's functions of those names. Each of its exports takes the place
//! of the stock's function of that name, in every call and in the table; an import that is replaced
//! so is dropped. A `*` in a name stands for any text: an export then replaces each such function,
//! and an import is the first. The result exports only its memory and the grafts' `_start`.

use std::collections::BTreeMap;

use wasm_encoder::{
    CodeSection, ConstExpr, DataCountSection, DataSection, ElementSection, Elements, Encode,
    EntityType, ExportKind, ExportSection, FunctionSection, ImportSection, Instruction, RawSection,
    SectionId,
};
use wasmparser::{DataKind, ElementItems, ElementKind, FunctionBody, Operator};

use crate::module::{Module, Problem, all};

const ENTRY_POINT: &str = "_start";

/// Where one module's functions and data segments are in the result.
struct Placement {
    functions: Vec<u32>,
    first_segment: u32,
}

struct Plan {
    /// The stock's, and then each graft's.
    placements: Vec<Placement>,
    kept_imports: Vec<usize>,
    entry_point: u32,
}

pub fn graft(stock: &Module, grafts: &[Module]) -> Result<Vec<u8>, Problem> {
    let plan = plan(stock, grafts)?;
    let modules = || std::iter::once(stock).chain(grafts);
    let data = data(modules())?;
    let mut result = wasm_encoder::Module::new();
    for (id, place) in &stock.sections {
        let is = |section: SectionId| *id == u8::from(section);
        if is(SectionId::Type) {
            result.section(&RawSection { id: *id, data: &types(modules()) });
        } else if is(SectionId::Import) {
            let mut imports = ImportSection::new();
            for &index in &plan.kept_imports {
                let (import, signature) = (&stock.imports[index], stock.functions[index]);
                imports.import(import.module, import.name, EntityType::Function(signature));
            }
            result.section(&imports);
        } else if is(SectionId::Function) {
            result.section(&signatures(modules()));
        } else if is(SectionId::Export) {
            let mut exports = ExportSection::new();
            exports.export("memory", ExportKind::Memory, 0);
            result.section(exports.export(ENTRY_POINT, ExportKind::Func, plan.entry_point));
        } else if is(SectionId::Element) {
            result.section(&elements(stock, &plan.placements[0])?);
        } else if is(SectionId::Code) {
            let mut code = CodeSection::new();
            for (module, placement) in modules().zip(&plan.placements) {
                for body in &module.bodies {
                    code.raw(&moved(module.bytes, body, placement)?);
                }
            }
            result.section(&DataCountSection { count: data.len() }).section(&code).section(&data);
        } else if !is(SectionId::Data) && !is(SectionId::DataCount) {
            result.section(&RawSection { id: *id, data: &stock.bytes[place.clone()] });
        }
    }
    Ok(result.finish())
}

fn plan(stock: &Module, grafts: &[Module]) -> Result<Plan, Problem> {
    // The function of the stock that each export replaces, and by which function of which graft.
    let mut replaced = BTreeMap::new();
    let mut entry_point = None;
    for (number, graft) in grafts.iter().enumerate() {
        for export in &graft.exports {
            let by = (number, export.index as usize);
            if export.name == ENTRY_POINT {
                entry_point = Some(by);
            } else {
                let originals = stock.find(export.name, graft.signature(export.index))?;
                replaced.extend(originals.into_iter().map(|original| (original as usize, by)));
            }
        }
    }
    let dropped = |index: &usize| *index < stock.imports.len() && replaced.contains_key(index);
    let mut unused = 0..;
    let mut originals: Vec<_> = (0..stock.functions.len())
        .map(|index| if dropped(&index) { None } else { unused.next() })
        .collect();

    let mut placements = Vec::new();
    let mut first_segment = stock.data.len() as u32;
    for graft in grafts {
        let mut functions = Vec::new();
        for (import, index) in graft.imports.iter().zip(0..) {
            let original = stock.find(import.name, graft.signature(index))?[0];
            functions.push(originals[original as usize].ok_or("a dropped import is called")?);
        }
        functions.extend(unused.by_ref().take(graft.bodies.len()));
        placements.push(Placement { functions, first_segment });
        first_segment += graft.data.len() as u32;
    }

    let place = |(graft, function): (usize, usize)| placements[graft].functions[function];
    for (&original, &by) in &replaced {
        originals[original] = Some(place(by));
    }
    let entry_point = place(entry_point.ok_or("no graft has an entry point")?);
    let functions = originals.into_iter().flatten().collect();
    placements.insert(0, Placement { functions, first_segment: 0 });
    let kept_imports = (0..stock.imports.len()).filter(|index| !dropped(index)).collect();
    Ok(Plan { placements, kept_imports, entry_point })
}

/// The type sections end to end. Bodies keep their type indices, so a graft can have neither
/// indirect calls nor blocks with parameters.
fn types<'a>(modules: impl Iterator<Item = &'a Module<'a>>) -> Vec<u8> {
    let (mut count, mut entries) = (0, Vec::<u8>::new());
    for module in modules {
        count += module.types.len();
        entries.extend(module.type_entries);
    }
    let mut section = Vec::new();
    count.encode(&mut section);
    section.extend(entries);
    section
}

fn signatures<'a>(modules: impl Iterator<Item = &'a Module<'a>>) -> FunctionSection {
    let mut section = FunctionSection::new();
    let mut first_type = 0;
    for module in modules {
        for signature in &module.functions[module.imports.len()..] {
            section.function(first_type + signature);
        }
        first_type += module.types.len() as u32;
    }
    section
}

fn elements(stock: &Module, placement: &Placement) -> Result<ElementSection, Problem> {
    let mut section = ElementSection::new();
    for element in &stock.elements {
        let (ElementKind::Active { table_index, offset_expr }, ElementItems::Functions(functions)) =
            (&element.kind, &element.items)
        else {
            return Err("its table is not filled with a plain list of functions".into());
        };
        let functions = all(functions.clone())?;
        let moved = functions.iter().map(|&index| placement.functions[index as usize]).collect();
        section.active(*table_index, &offset(offset_expr)?, Elements::Functions(moved));
    }
    Ok(section)
}

fn data<'a>(modules: impl Iterator<Item = &'a Module<'a>>) -> Result<DataSection, Problem> {
    let mut section = DataSection::new();
    for segment in modules.flat_map(|module| &module.data) {
        let bytes = segment.data.iter().copied();
        match &segment.kind {
            DataKind::Passive => section.passive(bytes),
            DataKind::Active { offset_expr, .. } => section.active(0, &offset(offset_expr)?, bytes),
        };
    }
    Ok(section)
}

fn offset(expression: &wasmparser::ConstExpr) -> Result<ConstExpr, Problem> {
    match expression.get_operators_reader().read()? {
        Operator::I32Const { value } => Ok(ConstExpr::i32_const(value)),
        other => Err(format!("a segment begins at {other:?}, which is no constant").into()),
    }
}

/// A body, byte for byte, but for the indices of functions and data segments.
fn moved(module: &[u8], body: &FunctionBody, placement: &Placement) -> Result<Vec<u8>, Problem> {
    let function = |index: u32| placement.functions[index as usize];
    let mut bytes = Vec::with_capacity(body.range().len());
    let mut copied_to = body.range().start;
    let mut operators = body.get_operators_reader()?;
    while !operators.eof() {
        let (operator, start) = operators.read_with_offset()?;
        let instruction = match operator {
            Operator::Call { function_index } => Instruction::Call(function(function_index)),
            Operator::ReturnCall { function_index } => {
                Instruction::ReturnCall(function(function_index))
            }
            Operator::RefFunc { function_index } => Instruction::RefFunc(function(function_index)),
            Operator::MemoryInit { data_index, mem } => {
                Instruction::MemoryInit { mem, data_index: placement.first_segment + data_index }
            }
            _ => continue,
        };
        bytes.extend(&module[copied_to..start]);
        instruction.encode(&mut bytes);
        copied_to = operators.original_position();
    }
    bytes.extend(&module[copied_to..body.range().end]);
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use dda_core::{Hashed, Kernel};

    use super::*;

    /// `work` exits with `door` + 10 × the table's `digit` + 100 × `digit`.
    const STOCK: &str = r#"(module
        (import "host" "call" (func $door (result i32)))
        (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
        (memory (export "memory") 1) (table 1 funcref) (elem (i32.const 0) $digit)
        (data (i32.const 0) "\09")
        (func $digit (result i32) (i32.const 1))
        (func $work (export "run")
          (call $exit (i32.add (call $door) (i32.add
            (i32.mul (i32.const 10) (call_indirect (result i32) (i32.const 0)))
            (i32.mul (i32.const 100) (call $digit)))))))"#;

    fn grafted(graft_text: &str) -> Result<Vec<u8>, Problem> {
        let [stock, scion] = [STOCK, graft_text].map(|text| wat::parse_str(text).unwrap());
        graft(&Module::parse(&stock)?, &[Module::parse(&scion)?])
    }

    #[test]
    fn replacements_take_every_call_and_still_reach_the_original() {
        let module = grafted(
            r#"(module
            (import "" "work" (func $work)) (import "" "digit" (func $digit (result i32)))
            (memory 0) (data $seven "\07")
            (func (export "door") (result i32) (i32.load8_u (i32.const 0)))
            (func (export "d*t") (result i32) (i32.add (call $digit) (i32.const 1)))
            (func (export "_start")
              (memory.init $seven (i32.const 0) (i32.const 0) (i32.const 1)) (call $work)))"#,
        );
        let kernel = dda_kernel::SealedKernel::new(None).unwrap();
        let program = kernel.load(&Hashed::new(module.unwrap())).unwrap();
        let outcome = crate::images::run(&*program, Default::default());
        assert_eq!(outcome.stop.unwrap().code, Some(227));
    }

    #[test]
    fn a_name_or_a_signature_that_the_stock_lacks_is_refused() {
        let problem = |text| grafted(text).unwrap_err().to_string();
        assert!(
            problem(r#"(module (func (export "gone")))"#).contains("no single function `gone`")
        );
        assert!(problem(r#"(module (func (export "digit")))"#).contains("`digit` of type (func)"));
    }
}
