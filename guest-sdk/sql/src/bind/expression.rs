//! Operators, and the other forms of an expression that are no call.

use sqlparser::ast::{
    self, AccessExpr, BinaryOperator, CastKind, CeilFloorKind, DateTimeField, TrimWhereField,
    UnaryOperator,
};

use super::Binder;
use super::literals::{target, text_of};
use crate::failure::{Result, unsupported};
use crate::functions::{
    Comparison, apply, at_time_zone, between, case, cast, compare, convert, field, is_null, like,
    not, row, same,
};
use crate::plan::Expr;
use crate::syntax::key;
use crate::types::Type;

const LISTS: (&str, &str) = (
    "lists, maps and JSON",
    "keep each value in a row of its own; for text, use split_part or regexp_extract",
);

fn negated_if(is_negated: bool, truth: Expr) -> Expr {
    if is_negated { not(truth) } else { truth }
}

fn comparison(operator: &BinaryOperator) -> Option<Comparison> {
    Some(match operator {
        BinaryOperator::Eq => Comparison::Equal,
        BinaryOperator::NotEq => Comparison::Unequal,
        BinaryOperator::Lt => Comparison::Below,
        BinaryOperator::LtEq => Comparison::AtMost,
        BinaryOperator::Gt => Comparison::Above,
        BinaryOperator::GtEq => Comparison::AtLeast,
        _ => return None,
    })
}

impl Binder<'_> {
    pub fn expr(&mut self, written: &ast::Expr) -> Result<Expr> {
        self.deeper(|binder| binder.settle(written))
    }

    pub fn exprs<'e>(
        &mut self,
        written: impl IntoIterator<Item = &'e ast::Expr>,
    ) -> Result<Vec<Expr>> {
        written.into_iter().map(|written| self.expr(written)).collect()
    }

    fn truth(&mut self, written: &ast::Expr) -> Result<Expr> {
        cast(self.expr(written)?, &Type::Boolean)
    }

    fn is(&mut self, written: &ast::Expr, truth: bool) -> Result<Expr> {
        apply("coalesce", [negated_if(!truth, self.truth(written)?), Expr::truth(false)])
    }

    fn settle(&mut self, written: &ast::Expr) -> Result<Expr> {
        use ast::Expr as E;
        Ok(match written {
            E::Identifier(name) => self.name(std::slice::from_ref(name))?.expr,
            E::CompoundIdentifier(name) => self.name(name)?.expr,
            E::CompoundFieldAccess { root, access_chain } => {
                access_chain.iter().try_fold(self.expr(root)?, |value, access| match access {
                    AccessExpr::Dot(E::Identifier(name)) => field(value, &key(name)),
                    _ => unsupported(
                        "[…] and a call after a dot",
                        "write substr(x, 2, 3), or f(x) for x.f()",
                    ),
                })?
            }
            E::Nested(inner) => self.expr(inner)?,
            E::Value(literal) => self.literal(&literal.value)?,
            E::TypedString(typed) => {
                convert(self.literal(&typed.value.value)?, target(&typed.data_type)?, false)?
            }
            E::Interval(interval) => self.interval(interval)?,
            E::Cast { kind, expr, data_type, format: None } => {
                let or_null = matches!(kind, CastKind::TryCast | CastKind::SafeCast);
                convert(self.expr(expr)?, target(data_type)?, or_null)?
            }
            E::Function(function) => self.function(function)?,
            E::BinaryOp { left, op, right } => self.binary(left, op, right)?,
            E::UnaryOp { op: UnaryOperator::Not, expr } => not(self.truth(expr)?),
            E::UnaryOp { op: op @ (UnaryOperator::Minus | UnaryOperator::Plus), expr } => {
                apply(&op.to_string(), [self.expr(expr)?])?
            }
            E::IsNull(value) | E::IsUnknown(value) => is_null(self.expr(value)?),
            E::IsNotNull(value) | E::IsNotUnknown(value) => not(is_null(self.expr(value)?)),
            E::IsTrue(value) => self.is(value, true)?,
            E::IsFalse(value) => self.is(value, false)?,
            E::IsNotTrue(value) => not(self.is(value, true)?),
            E::IsNotFalse(value) => not(self.is(value, false)?),
            E::IsNotDistinctFrom(a, b) => same(self.expr(a)?, self.expr(b)?)?,
            E::IsDistinctFrom(a, b) => not(same(self.expr(a)?, self.expr(b)?)?),
            E::Between { expr, negated, low, high } => {
                negated_if(*negated, between(self.expr(expr)?, self.expr(low)?, self.expr(high)?)?)
            }
            E::InList { expr, list, negated } => negated_if(*negated, self.among(expr, list)?),
            E::InSubquery { expr, subquery, negated } => {
                negated_if(*negated, self.any(expr, Comparison::Equal, subquery)?)
            }
            E::AnyOp { left, compare_op, right, .. } | E::AllOp { left, compare_op, right } => {
                let (Some(comparison), E::Subquery(query)) = (comparison(compare_op), &**right)
                else {
                    return unsupported("ANY and ALL of anything but a subquery", "write IN (…)");
                };
                let is_all = matches!(written, E::AllOp { .. });
                negated_if(
                    is_all,
                    self.any(left, if is_all { comparison.opposite() } else { comparison }, query)?,
                )
            }
            E::Exists { subquery, negated } => negated_if(*negated, self.exists(subquery)?),
            E::Subquery(query) => self.only_value(query)?,
            E::Case { operand, conditions, else_result, .. } => {
                let operand = operand.as_ref().map(|operand| self.expr(operand)).transpose()?;
                let branches = conditions.iter().map(|branch| {
                    let test = match (&operand, self.expr(&branch.condition)?) {
                        (Some(operand), value) => {
                            compare(Comparison::Equal, operand.clone(), value)?
                        }
                        (None, test) => test,
                    };
                    Ok((test, self.expr(&branch.result)?))
                });
                let branches = branches.collect::<Result<_>>()?;
                case(
                    branches,
                    else_result
                        .as_ref()
                        .map_or(Ok(Expr::null(Type::Null)), |last| self.expr(last))?,
                )?
            }
            E::Tuple(values) => apply("row", self.exprs(values)?)?,
            E::Dictionary(fields) if !fields.is_empty() => {
                let fields = fields
                    .iter()
                    .map(|field| Ok((field.key.value.clone(), self.expr(&field.value)?)));
                row(fields.collect::<Result<_>>()?)
            }
            E::Array(_) | E::Map(_) | E::JsonAccess { .. } | E::InUnnest { .. } => {
                return unsupported(LISTS.0, LISTS.1);
            }
            E::Collate { .. } => return unsupported("`collate`", "compare lower(x)"),
            _ => self.function_in_words(written)?,
        })
    }

    /// The functions that have a syntax of their own.
    fn function_in_words(&mut self, written: &ast::Expr) -> Result<Expr> {
        use ast::Expr as E;
        match written {
            E::Like { negated, any: false, expr, pattern, escape_char }
            | E::ILike { negated, any: false, expr, pattern, escape_char } => {
                let args =
                    self.exprs([&**expr, pattern].into_iter().chain(escape_char.as_deref()))?;
                Ok(negated_if(*negated, like(args, matches!(written, E::ILike { .. }))?))
            }
            E::SimilarTo { negated, expr, pattern, escape_char: None } => Ok(negated_if(
                *negated,
                apply("regexp_full_match", self.exprs([&**expr, pattern])?)?,
            )),
            E::AtTimeZone { timestamp, time_zone } => {
                at_time_zone(self.expr(timestamp)?, self.expr(time_zone)?)
            }
            E::Extract { field, expr, .. } => apply(
                "date_part",
                [text_of(field.to_string().trim_matches('\'')), self.expr(expr)?],
            ),
            E::Ceil { expr, field: CeilFloorKind::DateTimeField(DateTimeField::NoDateTime) } => {
                apply("ceil", [self.expr(expr)?])
            }
            E::Floor { expr, field: CeilFloorKind::DateTimeField(DateTimeField::NoDateTime) } => {
                apply("floor", [self.expr(expr)?])
            }
            E::Position { expr, r#in } => apply("strpos", self.exprs([&**r#in, expr])?),
            E::Substring { expr, substring_from, substring_for, .. } => {
                let mut args =
                    self.exprs([&**expr].into_iter().chain(substring_from.as_deref()))?;
                args.resize(2, Expr::constant(Type::Integer, 1_i64));
                args.extend(self.exprs(substring_for.as_deref())?);
                apply("substr", args)
            }
            E::Trim { trim_where, trim_what, expr, trim_characters } => {
                let name = match trim_where {
                    Some(TrimWhereField::Leading) => "ltrim",
                    Some(TrimWhereField::Trailing) => "rtrim",
                    Some(TrimWhereField::Both) | None => "trim",
                };
                let characters =
                    trim_what.as_deref().into_iter().chain(trim_characters.iter().flatten());
                apply(name, self.exprs([&**expr].into_iter().chain(characters))?)
            }
            _ => unsupported(
                &format!("{:.60}", written.to_string()),
                "use the operators and functions that the manual lists",
            ),
        }
    }

    fn binary(
        &mut self,
        left: &ast::Expr,
        operator: &BinaryOperator,
        right: &ast::Expr,
    ) -> Result<Expr> {
        use BinaryOperator::*;
        if let Some(comparison) = comparison(operator) {
            return compare(comparison, self.expr(left)?, self.expr(right)?);
        }
        match operator {
            And => Ok(self.truth(left)?.and(self.truth(right)?)),
            Or => Ok(self.truth(left)?.or(self.truth(right)?)),
            BitwiseXor => apply("power", self.exprs([left, right])?),
            Plus | Minus | Multiply | Divide | DuckIntegerDivide | Modulo | StringConcat
            | BitwiseAnd | BitwiseOr | PGBitwiseShiftLeft | PGBitwiseShiftRight => {
                apply(&operator.to_string(), self.exprs([left, right])?)
            }
            PGRegexMatch | PGRegexIMatch | PGRegexNotMatch | PGRegexNotIMatch => {
                let options =
                    if matches!(operator, PGRegexIMatch | PGRegexNotIMatch) { "i" } else { "" };
                let matches = apply(
                    "regexp_matches",
                    [self.expr(left)?, self.expr(right)?, text_of(options)],
                )?;
                Ok(negated_if(matches!(operator, PGRegexNotMatch | PGRegexNotIMatch), matches))
            }
            Arrow | LongArrow => unsupported(LISTS.0, LISTS.1),
            _ => unsupported(
                &format!("the operator `{operator}`"),
                "use the operators and functions that the manual lists",
            ),
        }
    }
}
