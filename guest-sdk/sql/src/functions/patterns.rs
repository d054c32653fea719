//! `LIKE` and `ILIKE`.

use memchr::memmem::Finder;

use super::cast::{cast, implicitly};
use super::strings::lower;
use crate::data::{Column, Value};
use crate::failure::{Result, fail};
use crate::plan::{Expr, Function};
use crate::types::Type::{Boolean, Text};

#[derive(Clone, Copy, PartialEq)]
enum Piece {
    Anything,
    AnyOne,
    This(char),
}

/// Of a text, a pattern, and perhaps the character of `ESCAPE`; without one, a backslash is itself.
pub fn like(mut args: Vec<Expr>, ignores_case: bool) -> Result<Expr> {
    let name = if ignores_case { "ilike" } else { "like" };
    if let Some(other) = args.iter().find(|arg| !implicitly(arg, &Text)) {
        return fail!("`{name}` compares texts, and cannot take {}; write x::VARCHAR", other.kind);
    }
    args.resize(3, Expr::constant(Text, ""));
    let args = args.into_iter().map(|arg| cast(arg, &Text)).collect::<Result<Vec<_>>>()?;
    let fold = if ignores_case { lower } else { |character| character };
    let fixed = match (args[1].value(), args[2].value()) {
        (Some(Value::Text(pattern)), Some(Value::Text(escape))) => {
            Some(pieces(&pattern, &escape, fold)?)
        }
        _ => None,
    };
    if let Some(parts) = fixed.as_deref().filter(|_| !ignores_case).and_then(between_percents) {
        let parts = Vec::from_iter(parts.iter().map(|part| Finder::new(part).into_owned()));
        let body = move |args: &[Column]| {
            let holds =
                args[0].texts().test(|text| has_in_order(text.as_bytes(), &parts).is_some());
            Ok(Column::from(holds).valid_where(args[0].valid.clone()))
        };
        return Ok(Expr::call(Function::new(name, body), Boolean, args));
    }
    let function = Function::by_row(name, &Boolean, false, move |row| {
        let text = row.text(0).chars().map(fold);
        Ok(Value::from(match &fixed {
            Some(pattern) => fits(text, pattern),
            None => fits(text, &pieces(row.text(1), row.text(2), fold)?),
        }))
    });
    Ok(Expr::call(function, Boolean, args))
}

fn pieces(pattern: &str, escape: &str, fold: fn(char) -> char) -> Result<Vec<Piece>> {
    if escape.len() > 1 {
        return fail!("`escape` takes one ASCII character, not '{escape:.20}'");
    }
    let (mut pieces, mut characters) = (Vec::new(), pattern.chars());
    while let Some(character) = characters.next() {
        pieces.push(match character {
            _ if escape.starts_with(character) => match characters.next() {
                Some(escaped) => Piece::This(fold(escaped)),
                None => return fail!("the pattern '{pattern:.80}' ends in its `escape` character"),
            },
            '%' => Piece::Anything,
            '_' => Piece::AnyOne,
            _ => Piece::This(fold(character)),
        });
    }
    Ok(pieces)
}

/// The texts before, between and after the `%` of a pattern that has one, and no `_`.
fn between_percents(pattern: &[Piece]) -> Option<Vec<String>> {
    let plain =
        |piece: &Piece| if let Piece::This(character) = piece { Some(*character) } else { None };
    let parts = pattern
        .split(|piece| *piece == Piece::Anything)
        .map(|part| part.iter().map(plain).collect());
    parts.collect::<Option<Vec<_>>>().filter(|parts| parts.len() > 1)
}

fn has_in_order<'t>(text: &'t [u8], parts: &[Finder]) -> Option<&'t [u8]> {
    let [first, middle @ .., last] = parts else { return None };
    let rest = text.strip_prefix(first.needle())?.strip_suffix(last.needle())?;
    middle.iter().try_fold(rest, |rest, part| Some(&rest[part.find(rest)? + part.needle().len()..]))
}

/// After a mismatch, only the last `%` need take one more character.
fn fits<T: Iterator<Item = char> + Clone>(mut text: T, pattern: &[Piece]) -> bool {
    let (mut at, mut retry) = (0, None::<(usize, T)>);
    loop {
        if pattern.get(at) == Some(&Piece::Anything) {
            at += 1;
            retry = Some((at, text.clone()));
            continue;
        }
        match (pattern.get(at), text.next()) {
            (piece, None) => return piece.is_none(),
            (Some(Piece::AnyOne), _) => at += 1,
            (Some(Piece::This(wanted)), Some(found)) if *wanted == found => at += 1,
            _ => {
                let Some((after, rest)) = &mut retry else { return false };
                rest.next();
                (at, text) = (*after, rest.clone());
            }
        }
    }
}
