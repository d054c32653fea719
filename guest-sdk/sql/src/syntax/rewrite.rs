//! One pass over a query: names go to lower case, parameters get their values, and each construct
//! that DataFusion would read otherwise than DuckDB becomes a call of one of our functions.

use std::mem;
use std::ops::ControlFlow;

use datafusion::common::{DataFusionError, Result, plan_err};
use datafusion::sql::sqlparser::ast::{
    AccessExpr, BinaryOperator, CastKind, DataType, ExactNumberInfo, Expr, Function, FunctionArg,
    FunctionArgExpr, FunctionArgumentList, FunctionArguments, Ident, Interval, NamedWindowExpr,
    ObjectName, OrderBySort, Query, Select, SelectItem, SetExpr, TableAlias, TableFactor,
    UnaryOperator, Value, VisitMut, VisitorMut, WindowFrameBound, WindowSpec, WindowType,
};

use super::{Params, SYNONYMS, Spellings, clauses, distinct, recursion};
use crate::functions::{CAST, INTERVAL, NEGATE, TRY_CAST};

/// Planning recurses along a chain such as `a + b + …`, and must stay within the stack.
const MAX_DEPTH: usize = 300;

pub fn rewrite(query: &mut Query, params: &Params, spellings: &mut Spellings) -> Result<()> {
    let outermost = result_aliases(&query.body);
    if let ControlFlow::Break(error) = query.visit(&mut Rewriter { params, spellings, depth: 0 }) {
        return Err(error);
    }
    // Where one name is spelled in two ways, the result's own spelling wins.
    for alias in outermost {
        spellings.note(&alias);
    }
    Ok(())
}

fn result_aliases(body: &SetExpr) -> Vec<String> {
    let alias = |item: &SelectItem| match item {
        SelectItem::ExprWithAlias { alias, .. } => Some(alias.value.clone()),
        _ => None,
    };
    match body {
        SetExpr::Select(select) => select.projection.iter().filter_map(alias).collect(),
        SetExpr::Query(query) => result_aliases(&query.body),
        SetExpr::SetOperation { left, .. } => result_aliases(left),
        _ => Vec::new(),
    }
}

struct Rewriter<'a> {
    params: &'a Params,
    spellings: &'a mut Spellings,
    depth: usize,
}

type Step = ControlFlow<DataFusionError>;

fn step(outcome: Result<()>) -> Step {
    outcome.map_or_else(ControlFlow::Break, ControlFlow::Continue)
}

impl VisitorMut for Rewriter<'_> {
    type Break = DataFusionError;

    fn pre_visit_ident(&mut self, ident: &mut Ident) -> Step {
        ident.value = ident.value.to_lowercase();
        ControlFlow::Continue(())
    }

    fn pre_visit_query(&mut self, query: &mut Query) -> Step {
        let tables = query.with.iter().flat_map(|with| &with.cte_tables);
        tables.for_each(|table| self.note_columns(&table.alias));
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, table: &mut TableFactor) -> Step {
        if let TableFactor::Table { alias: Some(alias), .. }
        | TableFactor::Derived { alias: Some(alias), .. } = table
        {
            self.note_columns(alias);
        }
        step(clauses::refuse_sample(table))
    }

    fn post_visit_query(&mut self, query: &mut Query) -> Step {
        recursion::mark_seeds(query);
        step(clauses::correct(query))
    }

    fn pre_visit_select(&mut self, select: &mut Select) -> Step {
        name_by_their_text(&mut select.projection);
        for item in &select.projection {
            if let SelectItem::ExprWithAlias { alias, .. } = item {
                self.spellings.note(&alias.value);
            }
        }
        ControlFlow::Continue(())
    }

    fn post_visit_select(&mut self, select: &mut Select) -> Step {
        for window in &mut select.named_window {
            if let NamedWindowExpr::WindowSpec(window) = &mut window.1 {
                restore_intervals(window);
            }
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, _expr: &mut Expr) -> Step {
        self.depth += 1;
        step(match self.depth {
            ..=MAX_DEPTH => Ok(()),
            _ => plan_err!(
                "an expression chains more than {MAX_DEPTH} operators; group them in parentheses, or use IN"
            ),
        })
    }

    fn post_visit_expr(&mut self, expr: &mut Expr) -> Step {
        self.depth -= 1;
        let rewritten = self.expression(mem::replace(expr, Expr::value(Value::Null)));
        step(rewritten.map(|rewritten| *expr = rewritten))
    }
}

impl Rewriter<'_> {
    fn note_columns(&mut self, alias: &TableAlias) {
        for column in &alias.columns {
            self.spellings.note(&column.name.value);
        }
    }

    /// The parts of `expr` are rewritten already.
    fn expression(&self, expr: Expr) -> Result<Expr> {
        Ok(match expr {
            Expr::Value(literal) => match &literal.value {
                Value::Placeholder(name) => constant(self.params.value(name)?),
                Value::Number(..) => constant(literal.value),
                Value::HexStringLiteral(_) => return plan_err!("write numbers in decimal digits"),
                _ => Expr::Value(literal),
            },
            Expr::BinaryOp { left, op, right } => match function_for(&op) {
                Some(function) => call(function, [*left, *right]),
                None => Expr::BinaryOp { left, op, right },
            },
            Expr::UnaryOp { op: UnaryOperator::Minus, expr } if !is_number(&expr) => {
                call(NEGATE, [*expr])
            }
            Expr::Cast { kind, expr, data_type, format: None } => {
                let is_try = matches!(kind, CastKind::TryCast | CastKind::SafeCast);
                let sample = plain_cast(Expr::value(Value::Null), data_type);
                call(if is_try { TRY_CAST } else { CAST }, [*expr, sample])
            }
            Expr::TypedString(typed) => call(
                CAST,
                [Expr::Value(typed.value), plain_cast(Expr::value(Value::Null), typed.data_type)],
            ),
            Expr::Extract { field, expr, .. } => {
                call("date_part", [text(field.to_string().trim_matches('\'')), *expr])
            }
            Expr::Substring { expr, substring_from, substring_for, .. } => {
                let from = substring_from.map_or(number("1"), |from| *from);
                call("substr", [*expr, from].into_iter().chain(substring_for.map(|count| *count)))
            }
            Expr::SimilarTo { negated, expr, pattern, escape_char: None } => {
                let matches = call("regexp_full_match", [*expr, *pattern]);
                if negated { unary(UnaryOperator::Not, matches) } else { matches }
            }
            mut like @ (Expr::Like { .. } | Expr::ILike { .. }) => {
                // Without ESCAPE, a backslash stands for itself.
                if let Expr::Like { pattern, escape_char: None, .. }
                | Expr::ILike { pattern, escape_char: None, .. } = &mut like
                {
                    **pattern = call("replace", [*pattern.clone(), text("\\"), text("\\\\")]);
                }
                like
            }
            Expr::CompoundFieldAccess { root, mut access_chain } => {
                for access in &mut access_chain {
                    if let AccessExpr::Dot(Expr::Identifier(field)) = access {
                        *access = AccessExpr::Dot(text(&field.value));
                    }
                }
                Expr::CompoundFieldAccess { root, access_chain }
            }
            Expr::Interval(written) => interval(written)?,
            Expr::Function(called) => function(called),
            other => other,
        })
    }
}

/// A computed column without an alias is named as it was written, not as it is planned.
fn name_by_their_text(projection: &mut [SelectItem]) {
    let computed = projection.iter_mut().filter_map(|item| match item {
        SelectItem::UnnamedExpr(Expr::Identifier(_) | Expr::CompoundIdentifier(_)) => None,
        SelectItem::UnnamedExpr(expr) => Some((expr.clone(), item)),
        _ => None,
    });
    let computed: Vec<_> = computed.collect();
    let names = distinct(computed.iter().map(|(expr, _)| expr.to_string()).collect());
    for ((expr, item), name) in computed.into_iter().zip(names) {
        *item = SelectItem::ExprWithAlias { expr, alias: Ident::with_quote('"', name) };
    }
}

fn function_for(operator: &BinaryOperator) -> Option<&'static str> {
    Some(match operator {
        BinaryOperator::Plus => "+",
        BinaryOperator::Minus => "-",
        BinaryOperator::Multiply => "*",
        BinaryOperator::Divide => "/",
        BinaryOperator::DuckIntegerDivide => "//",
        BinaryOperator::Modulo => "%",
        BinaryOperator::BitwiseXor => "power",
        BinaryOperator::PGBitwiseShiftLeft => "<<",
        _ => return None,
    })
}

/// A number with an exponent is a float; any other is exact.
fn constant(value: Value) -> Expr {
    match &value {
        Value::Number(digits, _) if digits.contains(['e', 'E']) => {
            plain_cast(text(&digits.replace('_', "")), DataType::Double(ExactNumberInfo::None))
        }
        Value::Number(digits, _) if digits.starts_with('-') => {
            unary(UnaryOperator::Minus, number(&digits[1..]))
        }
        _ => Expr::value(value),
    }
}

fn interval(written: Interval) -> Result<Expr> {
    if written.last_field.is_some() {
        return plan_err!("write an `interval` as INTERVAL 3 DAY or INTERVAL '1 hour 30 minutes'");
    }
    let unit = written.leading_field.map(|unit| unit.to_string()).unwrap_or_default();
    let of = |count: &str| call(INTERVAL, [text(format!("{count} {unit}").trim())]);
    Ok(match *written.value {
        Expr::Value(literal) => match literal.value {
            Value::Number(count, _) | Value::SingleQuotedString(count) => of(&count),
            other => return plan_err!("{other} is no length for an `interval`"),
        },
        count => call("*", [count, of("1")]),
    })
}

/// DataFusion reads the bounds of a window's frame from the syntax tree itself.
fn restore_intervals(window: &mut WindowSpec) {
    let Some(frame) = &mut window.window_frame else { return };
    for bound in frame.end_bound.iter_mut().chain([&mut frame.start_bound]) {
        if let WindowFrameBound::Preceding(Some(offset)) | WindowFrameBound::Following(Some(offset)) =
            bound
            && let Expr::Function(called) = offset.as_ref()
            && called.name == name(INTERVAL)
            && let FunctionArguments::List(list) = &called.args
            && let [FunctionArg::Unnamed(FunctionArgExpr::Expr(length))] = list.args.as_slice()
        {
            **offset = Expr::Interval(Interval {
                value: Box::new(length.clone()),
                leading_field: None,
                leading_precision: None,
                last_field: None,
                fractional_seconds_precision: None,
            });
        }
    }
}

fn function(mut called: Function) -> Expr {
    if let Some(WindowType::WindowSpec(window)) = &mut called.over {
        restore_intervals(window);
    }
    let written = called.name.to_string();
    let synonym = SYNONYMS.iter().find(|(synonym, _)| *synonym == written);
    let known_as = synonym.map_or(written.as_str(), |(_, known_as)| known_as);
    if synonym.is_some() {
        called.name = name(known_as);
    }
    let FunctionArguments::List(list) = &mut called.args else { return Expr::Function(called) };
    match (known_as, list.args.len(), called.within_group.as_slice()) {
        ("string_agg", 1, []) => list.args.push(argument(text(","))),
        ("percentile_cont" | "percentile_disc", 1, [order]) => {
            let descending = matches!(order.options.sort, Some(OrderBySort::Desc));
            list.args.insert(0, argument(order.expr.clone()));
            list.args.push(argument(Expr::value(Value::Boolean(descending))));
            called.within_group.clear();
        }
        _ => {}
    }
    Expr::Function(called)
}

pub fn call(function: &str, arguments: impl IntoIterator<Item = Expr>) -> Expr {
    let args = arguments.into_iter().map(argument).collect();
    let list = FunctionArgumentList { duplicate_treatment: None, args, clauses: Vec::new() };
    Expr::Function(Function {
        name: name(function),
        uses_odbc_syntax: false,
        parameters: FunctionArguments::None,
        args: FunctionArguments::List(list),
        within_group: Vec::new(),
        filter: None,
        null_treatment: None,
        over: None,
    })
}

fn name(function: &str) -> ObjectName {
    ObjectName::from(vec![Ident::new(function)])
}

fn argument(expr: Expr) -> FunctionArg {
    FunctionArg::Unnamed(FunctionArgExpr::Expr(expr))
}

fn plain_cast(expr: Expr, data_type: DataType) -> Expr {
    Expr::Cast { kind: CastKind::Cast, expr: Box::new(expr), data_type, format: None }
}

fn unary(op: UnaryOperator, expr: Expr) -> Expr {
    Expr::UnaryOp { op, expr: Box::new(expr) }
}

fn text(text: &str) -> Expr {
    Expr::value(Value::SingleQuotedString(text.into()))
}

fn number(digits: &str) -> Expr {
    Expr::value(Value::Number(digits.into(), false))
}

fn is_number(expr: &Expr) -> bool {
    matches!(expr, Expr::Value(literal) if matches!(literal.value, Value::Number(..)))
}
