//! What code says of a column's values, as in `df.arm == "new"` or `WHERE year >= 2019`.

use std::collections::BTreeSet;

use dda_snapshot::column_name;

/// Calls and keywords whose arguments are values of the column before them.
const MATCHING: [&str; 8] = ["in", "isin", "eq", "ne", "map", "replace", "like", "contains"];
const BOUNDING: [&str; 5] = ["between", "gt", "ge", "lt", "le"];
/// What may stand between a column and its comparison.
const PASSED: [&str; 7] = ["dt", "year", "str", "lower", "strip", "not", "values"];
const MOST_ARGUMENTS: usize = 100;

#[derive(Clone, Debug, PartialEq)]
enum Token {
    Word(String),
    Text(String),
    Number(f64),
    Mark(char),
}

/// The tokens of some code in any language, followed by those of its texts, which may be formulas
/// or queries.
#[derive(Default)]
pub struct Hints(Vec<Token>);

/// What one column is held against.
#[derive(Debug, Default, PartialEq)]
pub struct Compared {
    pub texts: BTreeSet<String>,
    pub equal_to: Vec<f64>,
    pub bounded_by: Vec<f64>,
}

fn tokens(line: &str) -> Vec<Token> {
    let (mut found, mut rest) = (Vec::new(), line.trim_start());
    while let Some(first) = rest.chars().next().filter(|first| *first != '#') {
        let span =
            |is_part: &dyn Fn(char) -> bool| rest.find(|c| !is_part(c)).unwrap_or(rest.len());
        let after = &rest[first.len_utf8()..];
        let (token, length) = match after.find(first).filter(|_| "\"'`".contains(first)) {
            Some(end) => (Token::Text(after[..end].into()), end + 2),
            None if first.is_ascii_digit() => {
                let end = span(&|c| c.is_ascii_digit() || c == '.' || c == '_');
                let number = rest[..end].replace('_', "").parse::<f64>();
                (number.map_or(Token::Mark('.'), Token::Number), end)
            }
            None if first.is_alphabetic() || first == '_' => {
                let end = span(&|c| c.is_alphanumeric() || c == '_');
                (Token::Word(rest[..end].into()), end)
            }
            None => (Token::Mark(first), first.len_utf8()),
        };
        match (token, found.last_mut()) {
            (Token::Number(number), Some(sign @ Token::Mark('-'))) => {
                *sign = Token::Number(-number)
            }
            (token, _) => found.push(token),
        }
        rest = rest[length..].trim_start();
    }
    found
}

impl Token {
    fn is_among(&self, words: &[&str]) -> bool {
        matches!(self, Self::Word(word) if words.iter().any(|it| it.eq_ignore_ascii_case(word)))
    }

    fn is_mark(&self, marks: &str) -> bool {
        matches!(self, Self::Mark(mark) if marks.contains(*mark))
    }

    fn names(&self, column: &str) -> bool {
        matches!(self, Self::Word(name) | Self::Text(name) if column_name(name) == column)
    }
}

impl Hints {
    pub fn add(&mut self, code: &str) {
        let outer: Vec<_> = code.lines().flat_map(tokens).collect();
        let inner = outer.iter().filter_map(|token| match token {
            Token::Text(text) => Some([vec![Token::Mark(';')], tokens(text)].concat()),
            _ => None,
        });
        let inner: Vec<_> = inner.flatten().collect();
        self.0.extend(outer.into_iter().chain(inner));
    }

    /// Each text that the code writes out.
    pub fn texts(&self) -> BTreeSet<&str> {
        let texts = self.0.iter().filter_map(|token| match token {
            Token::Text(text) => Some(text.as_str()),
            _ => None,
        });
        texts.collect()
    }

    pub fn mentions(&self, column: &str) -> bool {
        self.0.iter().any(|token| token.names(column))
    }

    /// What follows each mention of `column`.
    fn after<'a>(&'a self, column: &'a str) -> impl Iterator<Item = &'a [Token]> {
        (0..self.0.len()).filter(move |at| self.0[*at].names(column)).map(|at| {
            let rest = &self.0[at + 1..];
            &rest[rest.iter().take_while(|it| it.is_mark("]).(") || it.is_among(&PASSED)).count()..]
        })
    }

    pub fn compared(&self, column: &str) -> Compared {
        let mut found = Compared::default();
        for rest in self.after(column) {
            let signs = rest.iter().take_while(|token| token.is_mark("=!<>")).count();
            let (values, is_bound) = match rest {
                [_, ..] if signs > 0 => {
                    let is_unequal = rest[..signs] == [Token::Mark('<'), Token::Mark('>')];
                    (
                        rest.get(signs..=signs).unwrap_or_default(),
                        rest[0].is_mark("<>") && !is_unequal,
                    )
                }
                [call, rest @ ..] if call.is_among(&MATCHING) || call.is_among(&BOUNDING) => {
                    let is_inside = |token: &&Token| {
                        matches!(token, Token::Text(_) | Token::Number(_))
                            || token.is_mark("([{,:")
                            || token.is_among(&["and", "true", "false"])
                    };
                    let length = rest.iter().take(MOST_ARGUMENTS).take_while(is_inside).count();
                    (&rest[..length], call.is_among(&BOUNDING))
                }
                _ => continue,
            };
            // Of a mapping, only the keys.
            let is_key = |at: &usize| *at == 0 || !values[at - 1].is_mark(":");
            for value in (0..values.len()).filter(is_key).map(|at| &values[at]) {
                match value {
                    Token::Text(text) => {
                        found.texts.extend((!text.is_empty()).then(|| text.clone()))
                    }
                    Token::Number(number) if is_bound => found.bounded_by.push(*number),
                    Token::Number(number) => found.equal_to.push(*number),
                    _ => {}
                }
            }
        }
        found
    }

    /// Whether `column` is the left side of a formula, in code that fits a model of yes or no.
    pub fn is_binary_outcome(&self, column: &str) -> bool {
        self.0.iter().any(|token| token.is_among(&["logit", "probit", "binomial"]))
            && self.after(column).any(|rest| rest.first().is_some_and(|it| it.is_mark("~")))
    }

    /// Texts that pick a group out, as in `means["new"]` or `C(arm)[T.new]`, of whichever column.
    pub fn picked(&self) -> BTreeSet<&str> {
        let picked = self.0.windows(3).filter_map(|three| match three {
            [Token::Mark('['), Token::Text(text), _] if !text.contains('[') => Some(text.as_str()),
            [call, Token::Mark('('), Token::Text(text)]
                if call.is_among(&["get_group", "treatment"]) =>
            {
                Some(text)
            }
            [Token::Word(t), Token::Mark('.'), Token::Word(label)] if t == "T" => Some(label),
            _ => None,
        });
        picked.filter(|text| !text.is_empty()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compared(code: &str, column: &str) -> (Vec<String>, Vec<f64>, Vec<f64>) {
        let mut hints = Hints::default();
        hints.add(code);
        let Compared { texts, equal_to, bounded_by } = hints.compared(column);
        (texts.into_iter().collect(), equal_to, bounded_by)
    }

    #[test]
    fn labels_are_found_however_they_are_compared() {
        for code in [
            r#"df[df["Arm"] == "new"].x - df[df.arm != 'old'].x  # arm == "no""#,
            r#"df.query("arm in ['new', 'old']")"#,
            r#"df["arm"].map({"old": 0, "new": "yes"})"#,
            "SELECT avg(x) FROM t WHERE arm <> 'old' OR arm IN ('new')",
        ] {
            assert_eq!(compared(code, "arm").0, ["new", "old"], "{code}");
        }
    }

    #[test]
    fn bounds_are_told_from_values() {
        let code = "df[(df.day.dt.year >= 2019) & df.n.between(-1, 2.5) & (df.n == 1_000)]";
        assert_eq!(compared(code, "day"), (vec![], vec![], vec![2019.0]));
        assert_eq!(compared(code, "n"), (vec![], vec![1000.0], vec![-1.0, 2.5]));
    }
}
