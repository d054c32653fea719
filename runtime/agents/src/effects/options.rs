//! Arguments as getopt would take them.

/// Whether `word` is among these names, which spaces keep apart.
pub fn among(word: &str, names: &str) -> bool {
    names.split_ascii_whitespace().any(|name| name == word)
}

#[derive(Default)]
pub struct Options<'a> {
    flags: Vec<(String, Option<&'a str>)>,
    pub operands: Vec<&'a str>,
    /// How many operands came before `--`.
    pub before_dashes: Option<usize>,
}

impl<'a> Options<'a> {
    /// `valued` lists the flags that take a value, such as `"-e --file"`.
    pub fn parse(arguments: &'a [String], valued: &str) -> Self {
        Self::scan(arguments, valued, false).0
    }

    /// The flags before the first operand, and the words from there on.
    pub fn leading(arguments: &'a [String], valued: &str) -> (Self, &'a [String]) {
        Self::scan(arguments, valued, true)
    }

    fn scan(arguments: &'a [String], valued: &str, stops: bool) -> (Self, &'a [String]) {
        let mut options = Self::default();
        let mut words = arguments.iter();
        loop {
            let rest = words.as_slice();
            let Some(word) = words.next() else { return (options, rest) };
            if options.before_dashes.is_some() || word == "-" || !word.starts_with('-') {
                if stops {
                    return (options, rest);
                }
                options.operands.push(word);
            } else if word == "--" {
                options.before_dashes = Some(options.operands.len());
            } else if among(word, valued) {
                options.flags.push((word.clone(), words.next().map(String::as_str)));
            } else if word.starts_with("--") {
                let parts = word.split_once('=');
                let (name, value) = parts.map_or((word.as_str(), None), |(a, b)| (a, Some(b)));
                options.flags.push((name.into(), value));
            } else {
                for (at, letter) in word.char_indices().skip(1) {
                    let name = format!("-{letter}");
                    if among(&name, valued) {
                        let joined =
                            Some(&word[at + letter.len_utf8()..]).filter(|v| !v.is_empty());
                        let value = joined.or_else(|| words.next().map(String::as_str));
                        options.flags.push((name, value));
                        break;
                    }
                    options.flags.push((name, None));
                }
            }
        }
    }

    pub fn has(&self, names: &str) -> bool {
        self.flags.iter().any(|(name, _)| among(name, names))
    }

    pub fn values(&self, names: &str) -> Vec<&'a str> {
        let named = self.flags.iter().filter(|(name, _)| among(name, names));
        named.filter_map(|(_, value)| *value).collect()
    }

    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).pop()
    }

    pub fn operands_after(&self, skipped: usize) -> &[&'a str] {
        self.operands.get(skipped..).unwrap_or_default()
    }
}
