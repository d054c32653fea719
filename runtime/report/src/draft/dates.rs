//! Dates, times and the numbers of a document's parts, which are no claims about the data.

use super::tokens::{Kind, Tokens, is_dash};
use crate::format::is_currency;

/// A letter stands for a token: `Y` a year, `m` a month, `M` its name, `d` a day, `o` a day with
/// an optional `th`, `h` an hour, `i` minutes or seconds, `n` a small number, `f` any digits. The
/// other letters stand for the words of [`words`]. Longer forms come first.
const FORMS: [&str; 41] = [
    "Y-m-dTh:i:i.f",
    "Y-m-dTh:i:i",
    "Y-m-dTh:i",
    "Y-m-d",
    "Y/m/d",
    "Y.m.d",
    "d/m/Y",
    "m/d/Y",
    "d.m.Y",
    "d-m-Y",
    "d-M-Y",
    "Y年m月d日",
    "Y年m月",
    "Y年",
    "Y-Y",
    "Y/Y",
    "Y-m",
    "Y-Q",
    "Y Q",
    "Q Y",
    "h:i:i.f",
    "h:i:i",
    "h:i",
    "hA",
    "h A",
    "o-o M Y",
    "o-o M",
    "o t o M Y",
    "o t o M",
    "o M Y",
    "o M",
    "M o-o, Y",
    "M o-o",
    "M o, Y",
    "M o Y",
    "M Y",
    "M o",
    "F Y t Y",
    "I Y t Y",
    "I Y",
    "P n",
];
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

fn words(symbol: char) -> &'static str {
    match symbol {
        'A' => "am pm AM PM",
        'F' => "from From between Between",
        'I' => {
            "in In since Since during During until Until before Before after After year Year \
             fiscal Fiscal FY early Early late Late spring summer autumn winter"
        }
        'P' => "Figure Table Chart Section Step",
        't' => "to and through",
        _ => "",
    }
}

/// The end of the date that begins at `start`, if one does.
pub fn end(tokens: &Tokens, start: usize) -> Option<usize> {
    if tokens.continues(start, -1) || tokens.text(start, -1).starts_with(is_currency) {
        return None;
    }
    FORMS.iter().find_map(|form| {
        let end = form.chars().try_fold(start, |at, symbol| step(tokens, at, symbol))?;
        let last = end - 1;
        // The year after "since" may begin a whole date.
        if form.starts_with(['F', 'I'])
            && let Some(whole) = self::end(tokens, last)
        {
            return Some(whole);
        }
        let counts = *form == "I Y" && tokens.text(start, 0) == "in" && is_plural(tokens, last);
        let glued = tokens.is(last, 1, Kind::Letters)
            && !matches!(tokens.text(last, 1), "Z" | "am" | "pm" | "AM" | "PM");
        (!counts && !glued && !tokens.continues(last, 1) && !tokens.is_percentage(last))
            .then_some(end)
    })
}

/// As in "resulted in 2000 orders".
pub fn is_plural(tokens: &Tokens, year: usize) -> bool {
    let word = tokens.following(year);
    word.len() > 3 && word.ends_with('s') && !matches!(word, "this" | "versus" | "across")
}

fn step(tokens: &Tokens, at: usize, symbol: char) -> Option<usize> {
    let text = tokens.0.get(at)?.text.as_str();
    let within = |digits: usize, low: u32, high: u32| {
        text.len() <= digits && text.parse().is_ok_and(|value| (low..=high).contains(&value))
    };
    let fits = match symbol {
        'Y' => within(4, 1900, 2099),
        'm' => within(2, 1, 12),
        'd' | 'o' => within(2, 1, 31),
        'h' => within(2, 0, 24),
        'i' => text.len() == 2 && within(2, 0, 59),
        'n' => within(2, 1, 20),
        'f' => tokens.is(at, 0, Kind::Digits),
        'M' => text == "Sept" || MONTHS.iter().any(|month| *month == text || month[..3] == *text),
        'Q' => {
            matches!((text, tokens.text(at, 1)), ("Q", "1" | "2" | "3" | "4") | ("H", "1" | "2"))
        }
        'A' | 'F' | 'I' | 'P' | 't' => words(symbol).split(' ').any(|word| word == text),
        ' ' => tokens.is(at, 0, Kind::Space),
        '-' => text.starts_with(is_dash),
        _ => text.chars().eq([symbol]),
    };
    let ordinal = symbol == 'o' && matches!(tokens.text(at, 1), "st" | "nd" | "rd" | "th");
    fits.then_some(at + if ordinal || symbol == 'Q' { 2 } else { 1 })
}
