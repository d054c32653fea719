//! The parts of a WebAssembly module that grafting needs, read without copying.

use std::collections::BTreeMap;
use std::ops::Range;

use wasmparser::{
    Data, DataKind, Element, Export, FuncType, FunctionBody, Import, KnownCustom, Name, Operator,
    Parser, Payload, TypeRef,
};

/// Why a module cannot be read or grafted on.
pub type Problem = Box<dyn std::error::Error>;

#[derive(Default)]
pub struct Module<'a> {
    pub bytes: &'a [u8],
    /// The id and the place of each section but the custom ones.
    pub sections: Vec<(u8, Range<usize>)>,
    pub types: Vec<FuncType>,
    /// The same, as they are encoded.
    pub type_entries: &'a [u8],
    /// All are functions.
    pub imports: Vec<Import<'a>>,
    /// The type of each function, the imported ones first.
    pub functions: Vec<u32>,
    pub exports: Vec<Export<'a>>,
    pub elements: Vec<Element<'a>>,
    pub bodies: Vec<FunctionBody<'a>>,
    pub data: Vec<Data<'a>>,
    names: BTreeMap<&'a str, Vec<u32>>,
}

impl<'a> Module<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Problem> {
        let mut module = Self { bytes, ..Self::default() };
        for payload in Parser::new(0).parse_all(bytes) {
            let payload = payload?;
            module.sections.extend(payload.as_section().filter(|&(id, _)| id != 0));
            module.take(payload)?;
        }
        Ok(module)
    }

    fn take(&mut self, payload: Payload<'a>) -> Result<(), Problem> {
        match payload {
            Payload::TypeSection(types) => {
                self.type_entries = &self.bytes[types.original_position()..types.range().end];
                self.types = types.into_iter_err_on_gc_types().collect::<Result<_, _>>()?;
            }
            Payload::ImportSection(imports) => {
                for import in imports.into_imports() {
                    let import = import?;
                    let TypeRef::Func(signature) = import.ty else {
                        return Err(format!("the import `{}` is no function", import.name).into());
                    };
                    self.functions.push(signature);
                    self.imports.push(import);
                }
            }
            Payload::FunctionSection(functions) => self.functions.extend(all(functions)?),
            Payload::ExportSection(exports) => self.exports = all(exports)?,
            Payload::ElementSection(elements) => self.elements = all(elements)?,
            Payload::CodeSectionEntry(body) => self.bodies.push(body),
            Payload::DataSection(data) => self.data = all(data)?,
            Payload::CustomSection(section) => {
                let KnownCustom::Name(subsections) = section.as_known() else { return Ok(()) };
                for subsection in subsections {
                    let Name::Function(namings) = subsection? else { continue };
                    for naming in all(namings)? {
                        self.names.entry(naming.name).or_default().push(naming.index);
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// The one function that has this name and this signature; or all that do, and at least one, if
    /// the name has a `*` for any text.
    pub fn find(&self, name: &str, signature: &FuncType) -> Result<Vec<u32>, Problem> {
        let ends = name.split_once('*');
        let fits = |other: &str| {
            ends.map_or(other == name, |(start, end)| {
                other.starts_with(start) && other.ends_with(end)
            })
        };
        let named = self.names.iter().filter(|(other, _)| fits(other)).flat_map(|(_, all)| all);
        let found: Vec<_> =
            named.copied().filter(|&index| self.signature(index) == signature).collect();
        if found.is_empty() || (found.len() > 1 && ends.is_none()) {
            return Err(format!("it has no single function `{name}` of type {signature}").into());
        }
        Ok(found)
    }

    pub fn signature(&self, function: u32) -> &FuncType {
        &self.types[self.functions[function as usize] as usize]
    }

    /// The linker lays out the stack, the constants, and then all that can change.
    pub fn writable_start(&self) -> Result<i32, Problem> {
        if let [_constants, Data { kind: DataKind::Active { offset_expr, .. }, .. }] =
            &self.data[..]
            && let Operator::I32Const { value } = offset_expr.get_operators_reader().read()?
        {
            return Ok(value);
        }
        Err("its data is not one segment of constants and one of variables".into())
    }
}

pub fn all<T>(items: impl IntoIterator<Item = wasmparser::Result<T>>) -> Result<Vec<T>, Problem> {
    Ok(items.into_iter().collect::<Result<_, _>>()?)
}
