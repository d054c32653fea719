//! A condition on figures, such as `baseline.ci_low > 0 and baseline.n >= 1000`.

use std::cmp::Ordering;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

const SIGNS: [(&str, &[Ordering]); 7] = [
    ("<=", &[Ordering::Less, Ordering::Equal]),
    (">=", &[Ordering::Greater, Ordering::Equal]),
    ("==", &[Ordering::Equal]),
    ("!=", &[Ordering::Less, Ordering::Greater]),
    ("<", &[Ordering::Less]),
    (">", &[Ordering::Greater]),
    ("=", &[Ordering::Equal]),
];
const MAX_BYTES: usize = 1000;

/// Comparisons joined by `and` and `or`, of which `and` binds closer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Condition {
    text: String,
    alternatives: Vec<Vec<Comparison>>,
}

#[derive(Clone, Debug, PartialEq)]
struct Comparison {
    sides: [Operand; 2],
    accepts: &'static [Ordering],
}

#[derive(Clone, Debug, PartialEq)]
enum Operand {
    Figure(String),
    Literal(Value),
}

fn words(mut text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    while let Some(first) = text.trim_start().chars().next() {
        text = text.trim_start();
        let length = match SIGNS.iter().find(|(sign, _)| text.starts_with(sign)) {
            Some((sign, _)) => Some(sign.len()),
            None if matches!(first, '"' | '\'') => text[1..].find(first).map(|end| end + 2),
            None => {
                text.find(|c: char| c.is_whitespace() || "<>=!".contains(c)).map(|end| end.max(1))
            }
        };
        let (word, rest) = text.split_at(length.unwrap_or(text.len()));
        words.push(word);
        text = rest;
    }
    words
}

impl Operand {
    fn parse(word: &str) -> Option<Self> {
        let quoted = |quote| word.strip_prefix(quote)?.strip_suffix(quote);
        let number = word.parse::<f64>().ok().filter(|number| number.is_finite());
        let in_name = |c: char| c.is_alphanumeric() || "_-.".contains(c);
        Some(match (quoted('"').or_else(|| quoted('\'')), number, word.parse::<bool>()) {
            (Some(text), ..) => Self::Literal(text.into()),
            (_, Some(number), _) => {
                Self::Literal(word.parse::<i64>().map_or(number.into(), Value::from))
            }
            (.., Ok(truth)) => Self::Literal(truth.into()),
            _ if word.chars().all(in_name) => Self::Figure(word.into()),
            _ => return None,
        })
    }
}

impl TryFrom<String> for Condition {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.len() > MAX_BYTES {
            return Err(format!("a condition has at most {MAX_BYTES} bytes"));
        }
        let comparison = |words: &[&str]| {
            let [left, sign, right] = words else { return None };
            let &(_, accepts) = SIGNS.iter().find(|(known, _)| known == sign)?;
            let sides = [Operand::parse(left)?, Operand::parse(right)?];
            let names_a_figure = sides.iter().any(|side| matches!(side, Operand::Figure(_)));
            names_a_figure.then_some(Comparison { sides, accepts })
        };
        let words = words(&text);
        let alternatives = words.split(|word| word.eq_ignore_ascii_case("or"));
        let alternatives = alternatives.map(|all| {
            all.split(|word| word.eq_ignore_ascii_case("and")).map(comparison).collect()
        });
        let alternatives = alternatives.collect::<Option<_>>().ok_or_else(|| {
            format!("`{text}` is not a condition on figures, like `baseline.ci_low > 0 and baseline.n >= 100`")
        })?;
        Ok(Self { text, alternatives })
    }
}

impl From<Condition> for String {
    fn from(condition: Condition) -> Self {
        condition.text
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Condition {
    /// The names that it compares, as they are written.
    pub fn figures(&self) -> impl Iterator<Item = &str> {
        let sides = self.alternatives.iter().flatten().flat_map(|comparison| &comparison.sides);
        sides.filter_map(|side| match side {
            Operand::Figure(name) => Some(name.as_str()),
            Operand::Literal(_) => None,
        })
    }

    /// Whether it is true of the values that `figure` gives.
    ///
    /// # Errors
    /// If any figure is missing, or two sides cannot be compared: neither may pass for a no.
    pub fn holds(&self, figure: impl Fn(&str) -> Result<Value, String>) -> Result<bool, String> {
        let value = |side: &Operand| match side {
            Operand::Figure(name) => figure(name),
            Operand::Literal(value) => Ok(value.clone()),
        };
        let mut any = false;
        for comparisons in &self.alternatives {
            let mut all = true;
            for Comparison { sides: [left, right], accepts } in comparisons {
                let (left, right) = (value(left)?, value(right)?);
                let order = order(&left, &right)
                    .ok_or_else(|| format!("{left} cannot be compared with {right}"))?;
                all &= accepts.contains(&order);
            }
            any |= all;
        }
        Ok(any)
    }
}

fn order(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => match left.as_i128().zip(right.as_i128()) {
            Some((left, right)) => Some(left.cmp(&right)),
            None => left.as_f64()?.partial_cmp(&right.as_f64()?),
        },
        (Value::String(left), Value::String(right)) => Some(left.cmp(right)),
        (Value::Bool(left), Value::Bool(right)) => Some(left.cmp(right)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn holds(text: &str) -> Result<bool, String> {
        let figures =
            json!({"a-2.x": 0.5, "n": 9007199254740993_i64, "arm": "b or c", "gap": null});
        Condition::try_from(text.to_owned())?
            .holds(|name| figures.get(name).cloned().ok_or("missing".into()))
    }

    #[test]
    fn comparisons_and_their_precedence() {
        for (text, expected) in [
            ("a-2.x>0", true),
            ("-1e-3 >= a-2.x", false),
            ("n > 9007199254740992", true),
            ("arm = 'b or c'", true),
            ("a-2.x != 0.5", false),
            ("n > 0 or n < 0 and a-2.x > 1", true),
            ("n > 0 AND a-2.x > 1 OR n < 0", false),
        ] {
            assert_eq!(holds(text), Ok(expected), "{text}");
        }
    }

    #[test]
    fn what_cannot_be_judged_is_an_error() {
        for text in [
            "",
            "n",
            "1 < 2",
            "0 < n < 1",
            "n > 5%",
            "n ! 1",
            "n > 0 and",
            "arm = 'b",
            "n > 0 or lost > 0",
            "gap < 1",
            "arm > 1",
        ] {
            assert!(holds(text).is_err(), "{text}");
        }
    }
}
