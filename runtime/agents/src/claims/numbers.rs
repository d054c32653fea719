//! Finding the numbers that a sentence gives as results, and the record that each one rounds.

use std::collections::BTreeSet;

use dda_workflow::guard::numbers::Recorded;

use crate::effects::among;

/// What may follow a number, and the power of ten that it stands for.
const SHARES: [&str; 9] =
    ["%", "％", "percent", "per cent", "por ciento", "pp", "point", "punto", "个百分点"];
const SCALES: [(&str, i32); 10] = [
    ("k", 3),
    ("thousand", 3),
    ("mil", 3),
    ("m", 6),
    ("million", 6),
    ("millones", 6),
    ("bn", 9),
    ("billion", 9),
    ("万", 4),
    ("亿", 8),
];
/// A number before or after one of these is about the work, and not about the data.
const ABOUT_THE_WORK: &str = "ms s sec secs kb mb gb kib mib gib byte bytes line lines tests files tokens characters líneas archivos ci confidence";
const NAMES_A_PLACE: &str = "line lines version v port step section code python rust pandas sha rfc línea versión # < > ≤ ≥ <= >=";
/// In a sentence with one of these, a number is a proposal.
const FORESEES: &str =
    "will would 'll 'd shall propose suggest if suppose e.g propongo sugiero si 建议 如果 假设";
const LINKS: [&str; 10] = ["=", ":", "is", "was", "of", "es", "fue", "de", "为", "是"];
const P_VALUE: &str = "p value";
const PLAN: &str = "the plan";
const MONEY: [char; 5] = ['$', '€', '£', '¥', '￥'];

/// One way to read a number: its value, and the power of ten of its last digit.
type Reading = (f64, i32);

struct Written<'a> {
    text: &'a str,
    before: &'a str,
    after: &'a str,
    readings: Vec<Reading>,
}

/// `1,234.5`, and the same with the marks the other way round.
fn readings(digits: &str) -> Vec<Reading> {
    let (mantissa, exponent) = digits.split_once(['e', 'E']).unwrap_or((digits, "0"));
    let read = |(decimal, group): (char, char)| {
        let (whole, fraction) = mantissa.split_once(decimal).unwrap_or((mantissa, ""));
        let mut groups = whole.split(group);
        let first = groups.next()?;
        let is_grouped = !whole.contains(group)
            || (first.len() <= 3
                && !first.starts_with('0')
                && groups.all(|group| group.len() == 3));
        let value: f64 =
            format!("0{}.{fraction}0e{exponent}", whole.replace(group, "")).parse().ok()?;
        let place =
            exponent.parse::<i32>().ok()?.checked_sub(i32::try_from(fraction.len()).ok()?)?;
        is_grouped.then_some((value, place))
    };
    [('.', ','), (',', '.')].into_iter().filter_map(read).collect()
}

fn written(text: &str) -> Vec<Written<'_>> {
    let (bytes, mut found, mut at) = (text.as_bytes(), Vec::new(), 0);
    let digit_at = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_digit);
    while at < bytes.len() {
        let start = at;
        let opens =
            bytes[at] == b'.' && digit_at(at + 1) && (at == 0 || b" =(".contains(&bytes[at - 1]));
        while digit_at(at)
            || ((at > start || opens)
                && matches!(bytes.get(at), Some(b'.' | b','))
                && digit_at(at + 1))
        {
            at += 1;
        }
        if at == start {
            at += 1;
            continue;
        }
        if matches!(bytes.get(at), Some(b'e' | b'E'))
            && matches!(bytes.get(at + 1), Some(b'-' | b'+'))
            && digit_at(at + 2)
        {
            at += 2;
            at += bytes[at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        }
        found.push(Written {
            text: &text[start..at],
            before: &text[..start],
            after: &text[at..],
            readings: readings(&text[start..at]),
        });
    }
    found
}

/// `Lift_p-value` as `lift p value`.
fn plain(name: &str) -> String {
    name.to_lowercase().replace(['_', '-'], " ")
}

impl Written<'_> {
    /// What follows, in lower case, as far as it can be a unit.
    fn unit(&self) -> String {
        self.after.trim_start().chars().take(40).collect::<String>().to_lowercase()
    }

    fn next_word(text: &str) -> &str {
        text.trim_start()
            .split(|c: char| !c.is_alphabetic() || c >= '\u{2e80}')
            .next()
            .unwrap_or_default()
    }

    fn is_share(&self) -> bool {
        SHARES.iter().any(|share| self.unit().starts_with(share))
    }

    fn scale(&self) -> Option<i32> {
        let unit = self.unit();
        let is_it = |name: &str| {
            if name.is_ascii() { Self::next_word(&unit) == name } else { unit.starts_with(name) }
        };
        SCALES.iter().find(|(name, _)| is_it(name)).map(|(_, power)| *power)
    }

    /// Some if a sign is written. A dash between two numbers is none.
    fn is_negative(&self) -> Option<bool> {
        let mut before = self.before.trim_end_matches(MONEY).chars().rev();
        let sign = before.next().filter(|sign| matches!(sign, '-' | '−' | '+'))?;
        before.next().is_none_or(|c| !c.is_ascii_alphanumeric() && c != '%').then_some(sign != '+')
    }

    /// Part of a name, a date, a time, a path or a digest.
    fn is_joined(&self) -> bool {
        let (mut before, mut after) = (self.before.chars().rev(), self.after.chars());
        let is_whole = self.text.bytes().all(|byte| byte.is_ascii_digit());
        let joins = |next: Option<char>, then: Option<char>| match next {
            Some('-') => {
                then.is_some_and(|c| c.is_ascii_alphabetic() || (is_whole && c.is_ascii_digit()))
            }
            Some(':' | '/' | '.') => then.is_some_and(|c| c.is_ascii_alphanumeric()),
            next => next.is_some_and(|c| c.is_ascii_alphabetic() || c == '_'),
        };
        let has_a_unit =
            self.is_share() || self.scale().is_some() || Self::next_word(self.after) == "x";
        joins(before.next(), before.next()) || (!has_a_unit && joins(after.next(), after.next()))
    }

    /// The longest of `names` that it is given as, in "lift = 3" or "the lift is 3".
    fn name<'n>(&self, names: &'n BTreeSet<String>) -> Option<&'n str> {
        let before = plain(self.lead().trim_end_matches(MONEY).trim_end_matches(['−', '+']));
        let starts = LINKS.iter().filter_map(|link| before.trim_end().strip_suffix(link));
        let ends_with = |name: &&String| {
            let mut rests = starts.clone().filter_map(|start| start.trim_end().strip_suffix(*name));
            rests.any(|rest| !rest.ends_with(|c: char| c.is_ascii_alphabetic()))
        };
        names.iter().filter(ends_with).max_by_key(|name| name.len()).map(String::as_str)
    }

    fn lead(&self) -> &str {
        &self.before[self.before.floor_char_boundary(self.before.len().saturating_sub(200))..]
    }

    fn is_result(&self, is_named: bool) -> bool {
        let (unit, before) = (self.unit(), self.lead().to_lowercase());
        let before = before.trim_end();
        let follows = Self::next_word(unit.trim_start_matches(['%', '％']));
        let is_a_level = matches!(self.text, "90" | "95" | "99")
            && ["interval", " ic ", "置信", "confianza"]
                .iter()
                .any(|word| unit.contains(word) || before.contains(word));
        let last_word = before.rsplit([' ', '(']).next().unwrap_or_default();
        if self.readings.is_empty()
            || self.is_joined()
            || is_a_level
            || among(follows, ABOUT_THE_WORK)
            || among(last_word, NAMES_A_PLACE)
            || before.ends_with(['<', '>', '≤', '≥'])
        {
            return false;
        }
        let is_year = self.text.len() == 4
            && self.text.parse().is_ok_and(|year: u32| (1900..2100).contains(&year));
        is_named
            || self.is_share()
            || self.scale().is_some()
            || before.ends_with(MONEY)
            || (self.text.len() >= 3 && !is_year)
            || self.text.starts_with('.')
    }

    /// Whether `value` rounds to this. Without a sign it may be of either, as in "fell by 3%".
    fn rounds(&self) -> impl Fn(f64) -> bool + '_ {
        let sign = self.is_negative();
        let powers = if self.is_share() { vec![-2, 0] } else { vec![self.scale().unwrap_or(0)] };
        move |value| {
            let is_near = |(stated, place): &Reading, power: &i32| {
                let (stated, half) =
                    (stated * 10_f64.powi(*power), 10_f64.powi(place.saturating_add(*power)) / 2.0);
                (value.abs() - stated).abs() <= half + value.abs() * 1e-14
            };
            sign.is_none_or(|negative| negative == (value < 0.0) || value == 0.0)
                && self
                    .readings
                    .iter()
                    .any(|reading| powers.iter().any(|power| is_near(reading, power)))
        }
    }
}

pub struct Known {
    figures: Vec<(String, String, f64)>,
    numbers: Vec<(String, f64)>,
    names: BTreeSet<String>,
}

impl Known {
    pub fn of(Recorded { mut figures, mut numbers, texts }: Recorded) -> Self {
        for (place, text) in &texts {
            // In an output a comma parts cells, and in the plan it may also group digits.
            let cells = text.replace(',', " ");
            let found =
                written(&cells).into_iter().chain(written(if place == PLAN { text } else { "" }));
            for number in found.filter(|number| !number.is_joined()) {
                let sign = if number.is_negative() == Some(true) { -1.0 } else { 1.0 };
                numbers.extend(
                    number.readings.first().map(|(value, _)| (place.clone(), sign * value)),
                );
            }
        }
        figures.iter_mut().for_each(|(name, ..)| *name = plain(name));
        let own = figures.iter().map(|(name, ..)| name.as_str());
        let short = own.clone().any(|name| name.ends_with(P_VALUE)).then_some(P_VALUE);
        let names: BTreeSet<_> = own.chain(short).filter(|name| !name.trim().is_empty()).collect();
        Self { names: names.into_iter().map(String::from).collect(), figures, numbers }
    }

    /// Each result in `sentence`, with the record that it matches, or else with what is lacking.
    pub fn check(&self, sentence: &str) -> Vec<(String, Result<String, String>)> {
        let wide = |c: char| {
            if ('０'..='９').contains(&c) || c == '．' {
                char::from_u32(c as u32 - 0xfee0).unwrap_or(c)
            } else {
                c
            }
        };
        let sentence: String = sentence.replace('’', "'").chars().map(wide).collect();
        // Its offsets must be those of the sentence.
        let lower = sentence.to_ascii_lowercase();
        let foreseen_from =
            FORESEES.split(' ').filter_map(|word| super::words::find(&lower, word)).min();
        let results = written(&sentence).into_iter().filter(|number| {
            foreseen_from.is_none_or(|from| number.before.len() < from)
                && number.is_result(number.name(&self.names).is_some())
        });
        let checked = results.map(|number| {
            let rounds = number.rounds();
            // Given a name, another figure that happens to be as large is no evidence.
            let name = number.name(&self.names);
            let is_called = |own: &str| {
                name.is_none_or(|name| format!(" {own} ").contains(&format!(" {name} ")))
            };
            let figures =
                self.figures.iter().filter(|(own, _, value)| rounds(*value) && is_called(own));
            let others = self
                .numbers
                .iter()
                .filter(|(place, value)| rounds(*value) && (name.is_none() || place != PLAN));
            let matched = figures
                .map(|(_, place, value)| (place, value))
                .chain(others.map(|(place, value)| (place, value)))
                .next();
            let lacking = format!("no recorded {} rounds to it", name.unwrap_or("figure"));
            let sign = if number.is_negative() == Some(true) { "-" } else { "" };
            let said = format!(
                "{sign}{}{}",
                number.text,
                if number.unit().starts_with(['%', '％']) { "%" } else { "" }
            );
            (said, matched.map(|(place, value)| format!("{value} in {place}")).ok_or(lacking))
        });
        checked.collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn known() -> Known {
        let numbers = [
            ("lift", 0.034_56),
            ("drop", -0.125),
            ("revenue", 1_234_567.891),
            ("n", 22.0),
            ("p", 0.000_012_3),
            ("gain_p_value", 0.002),
        ];
        Known::of(Recorded {
            figures: numbers.map(|(name, value)| (name.into(), name.into(), value)).into(),
            numbers: Vec::new(),
            texts: vec![
                ("by_arm.csv".into(), "arm,n\n7,412\n".into()),
                ("the plan".into(), "At least 5,000 visitors.".into()),
            ],
        })
    }

    fn verdicts(sentence: &str) -> Vec<bool> {
        known().check(sentence).iter().map(|(_, evidence)| evidence.is_ok()).collect()
    }

    // Each is the figure through Python's `format`, such as `f"{0.03456:.1%}"`.
    #[test]
    fn a_figure_matches_at_its_stated_rounding() {
        for sentence in [
            "The lift is 3.5%.",
            "It is 0.035",
            "about 3%",
            "3.456 percentage points",
            "un 3,46 %",
            "提升了３.５％",
            "It fell by 12.5%.",
            "a change of -12%",
            "$1,234,567.89 in all",
            "1.234.568 €",
            "$1.2M",
            "123万",
            "n = 22",
            "p = 1.23e-05",
            "412 bought",
            "over 5,000 came",
            "lift: .035",
            "The p-value is 0.002",
        ] {
            assert_eq!(verdicts(sentence), [true], "{sentence}");
        }
    }

    #[test]
    fn any_other_result_does_not() {
        for sentence in [
            "The lift is 3.4%.",
            "It is 0.0347",
            "3.50%",
            "-3.5%",
            "+12.5%",
            "$1.3M",
            "1,234,569 sold",
            "n = 23",
            "The lift is 4",
            "7412 bought",
            "gain_p_value = 0.03",
            "The p-value is 0.03",
            "revenue was 5,000",
            "提升了4.1%",
            "a 2.5x rise",
            "It rose 9.9%, so I would ship 10%.",
            "It’s the shop’s best, and it’s 9.9% if 10% is wanted.",
        ] {
            assert_eq!(verdicts(sentence), [false], "{sentence}");
        }
        assert_eq!(verdicts("between 3.5%-4.5%"), [true, false]);
    }

    #[test]
    fn what_is_no_result_is_left_alone() {
        for sentence in [
            "1. I changed 3 files on 2026-03-02 at 10:45.",
            "See line 120 of baseline-2.sql, run 3fa9c01b22d7.",
            "It took 1.5 s and 350 MB.",
            "wasmtime 48.0.11 and Python 3.15",
            "with a 95% confidence interval",
            "the 95% CI",
            "p < 0.001",
            "I would trim 2.5% of orders.",
            "G7 and SHA-256, in 2024",
            "cabe en un intervalo del 95 %",
            "run 123e456a9",
        ] {
            assert_eq!(verdicts(sentence), [false; 0], "{sentence}");
        }
    }
}
