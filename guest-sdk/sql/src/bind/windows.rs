//! `OVER`: window functions, their windows and their frames.

use sqlparser::ast::{
    self, Ident, NamedWindowExpr, WindowFrameBound, WindowFrameUnits, WindowSpec, WindowType,
};

use super::Binder;
use super::calls::Parts;
use crate::data::Id;
use crate::failure::{Result, fail, no_such};
use crate::functions::{apply, comparable, convert};
use crate::plan::{Bound, Expr, SortKey, Window, WindowCall, WindowFunction};
use crate::syntax::key;
use crate::types::Type;

pub const NAMES: [&str; 11] = [
    "row_number",
    "rank",
    "dense_rank",
    "percent_rank",
    "cume_dist",
    "ntile",
    "lag",
    "lead",
    "first_value",
    "last_value",
    "nth_value",
];

fn number(number: i64) -> Expr {
    Expr::constant(Type::Integer, number)
}

fn whole(value: &Expr) -> Result<Expr> {
    convert(value.clone(), Type::Integer.into(), false)
}

/// With its type and its arguments.
fn function(parts: Parts) -> Result<(WindowFunction, Type, Vec<Expr>)> {
    use WindowFunction::*;
    let name = match parts.name.as_str() {
        "first" if parts.skips_nulls => "first_value",
        "last" if parts.skips_nulls => "last_value",
        name if NAMES.contains(&name) => name,
        _ => {
            let call = parts.aggregate()?;
            return Ok((Aggregate(Box::new(call.clone())), call.kind, Vec::new()));
        }
    };
    parts.refuse_modifiers()?;
    let like = |value: &Expr| value.kind.clone();
    Ok(match (name, &parts.args[..]) {
        ("row_number", []) => (RowNumber, Type::Integer, Vec::new()),
        ("rank", []) => (Rank, Type::Integer, Vec::new()),
        ("dense_rank", []) => (DenseRank, Type::Integer, Vec::new()),
        ("percent_rank", []) => (PercentRank, Type::Float, Vec::new()),
        ("cume_dist", []) => (CumeDist, Type::Float, Vec::new()),
        ("ntile", [tiles]) => (Ntile, Type::Integer, vec![whole(tiles)?]),
        ("first_value", [value]) => (Nth, like(value), vec![value.clone(), number(1)]),
        ("last_value", [value]) => (Last, like(value), vec![value.clone()]),
        ("nth_value", [value, place]) => (Nth, like(value), vec![value.clone(), whole(place)?]),
        ("lag" | "lead", [value, others @ ..]) if others.len() <= 2 => {
            let default = others.get(1).cloned().unwrap_or(Expr::null(Type::Null));
            let args = vec![
                value.clone(),
                others.first().map_or(Ok(number(1)), whole)?,
                convert(default, like(value).into(), false)?,
            ];
            (if name == "lag" { Lag } else { Lead }, like(value), args)
        }
        _ => return fail!("`{name}` cannot take {} arguments", parts.args.len()),
    })
}

impl Binder<'_> {
    pub fn window(&mut self, parts: Parts, written: &WindowType) -> Result<Expr> {
        let spec = match written {
            WindowType::WindowSpec(spec) => self.inherited(spec)?,
            WindowType::NamedWindow(name) => self.named_window(name)?,
        };
        let skips_nulls = parts.skips_nulls;
        let (function, kind, args) = function(parts)?;
        let (partition, order) = (self.exprs(&spec.partition_by)?, self.sort_keys(&spec.order_by)?);
        let frame = match &spec.window_frame {
            Some(frame) => {
                let (start, end) = (
                    &frame.start_bound,
                    frame.end_bound.as_ref().unwrap_or(&WindowFrameBound::CurrentRow),
                );
                if matches!(start, WindowFrameBound::Following(None))
                    || matches!(end, WindowFrameBound::Preceding(None))
                {
                    return fail!("a frame goes from PRECEDING towards FOLLOWING");
                }
                [self.bound(start, frame.units, &order)?, self.bound(end, frame.units, &order)?]
            }
            None => [Bound::Unbounded, Bound::Groups { offset: number(0), back: false }],
        };
        let id = Id::fresh();
        let call = WindowCall { function, kind: kind.clone(), args, skips_nulls, frame };
        let (mut window, scope) =
            (Window { partition, order, calls: vec![(id, call)] }, self.scope());
        window.exprs().into_iter().try_for_each(|expr| scope.forbid_windows(expr, "another"))?;
        match scope
            .windows
            .iter_mut()
            .find(|known| known.partition == window.partition && known.order == window.order)
        {
            Some(known) => known.calls.append(&mut window.calls),
            None => scope.windows.push(window),
        }
        Ok(Expr::column(id, kind))
    }

    fn named_window(&mut self, name: &Ident) -> Result<WindowSpec> {
        let all = &self.scope().named_windows;
        let Some(found) = all.iter().find(|known| key(&known.0) == key(name)) else {
            return Err(no_such(
                "window",
                &key(name),
                all.iter().map(|known| key(&known.0)).collect(),
            ));
        };
        let found = found.1.clone();
        self.deeper(|binder| match &found {
            NamedWindowExpr::NamedWindow(other) => binder.named_window(other),
            NamedWindowExpr::WindowSpec(spec) => binder.inherited(spec),
        })
    }

    /// With what it takes from the window that it names.
    fn inherited(&mut self, spec: &WindowSpec) -> Result<WindowSpec> {
        let Some(name) = &spec.window_name else { return Ok(spec.clone()) };
        let mut base = self.named_window(name)?;
        let clash = |ours: bool, theirs: bool| !ours && !theirs;
        if clash(spec.partition_by.is_empty(), base.partition_by.is_empty())
            || clash(spec.order_by.is_empty(), base.order_by.is_empty())
            || clash(spec.window_frame.is_none(), base.window_frame.is_none())
        {
            return fail!("a window can add to `{name}`, but cannot replace its clauses");
        }
        base.partition_by.extend_from_slice(&spec.partition_by);
        base.order_by.extend_from_slice(&spec.order_by);
        base.window_frame = base.window_frame.or(spec.window_frame.clone());
        Ok(base)
    }

    fn bound(
        &mut self,
        written: &WindowFrameBound,
        units: WindowFrameUnits,
        order: &[SortKey],
    ) -> Result<Bound> {
        let (offset, back): (Option<&ast::Expr>, _) = match written {
            WindowFrameBound::Preceding(None) | WindowFrameBound::Following(None) => {
                return Ok(Bound::Unbounded);
            }
            WindowFrameBound::Preceding(offset) => (offset.as_deref(), true),
            WindowFrameBound::Following(offset) => (offset.as_deref(), false),
            WindowFrameBound::CurrentRow => (None, false),
        };
        Ok(match (units, offset.map(|offset| self.expr(offset)).transpose()?, order) {
            (WindowFrameUnits::Rows, offset, _) => {
                Bound::Rows { offset: whole(&offset.unwrap_or(number(0)))?, back }
            }
            (WindowFrameUnits::Groups, offset, _) | (_, offset @ None, _) => {
                Bound::Groups { offset: whole(&offset.unwrap_or(number(0)))?, back }
            }
            (WindowFrameUnits::Range, Some(mut offset), [key]) => {
                if offset.kind == Type::Text && key.expr.kind.is_moment() {
                    offset = convert(offset, Type::Interval.into(), false)?;
                }
                let operator = if back == key.direction.descending { "+" } else { "-" };
                let mut pair = comparable(vec![
                    key.expr.clone(),
                    apply(operator, [key.expr.clone(), offset])?,
                ])?;
                Bound::Range { edge: pair.remove(1), key: pair.remove(0), back }
            }
            _ => return fail!("`range` with an offset needs exactly one key in ORDER BY"),
        })
    }
}
