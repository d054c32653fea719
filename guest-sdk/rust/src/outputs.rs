use std::collections::BTreeSet;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Mutex;

use crate::json::quote;
use crate::{Date, Decimal, Timestamp, Value};

const FIGURES: &str = "/out/figures.json";

/// A value that can be a figure: a number, a boolean, a date or a short text. `None`, NaN and the
/// infinities are recorded as null.
pub trait Figure {
    #[doc(hidden)]
    fn to_json(&self) -> String;
}

macro_rules! figures {
    ($($kind:ty),* => |$value:ident| $json:expr) => {$(
        impl Figure for $kind {
            fn to_json(&self) -> String {
                let $value = self;
                $json
            }
        }
    )*};
}

figures!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, bool => |value| value.to_string());
figures!(f32, f64 => |value| if value.is_finite() { format!("{value:?}") } else { "null".into() });
figures!(str, String => |value| quote(value));
figures!(Date, Timestamp => |value| quote(&value.to_string()));
figures!(Decimal => |value| value.to_string());
figures!(Value => |value| match value {
    Value::Float(float) => float.to_json(),
    Value::Text(_) | Value::Date(_) | Value::Timestamp(_) => quote(&value.to_string()),
    _ => value.to_string(),
});

impl<T: Figure + ?Sized> Figure for &T {
    fn to_json(&self) -> String {
        T::to_json(self)
    }
}

impl<T: Figure> Figure for Option<T> {
    fn to_json(&self) -> String {
        self.as_ref().map_or("null".into(), T::to_json)
    }
}

/// Records a named number, with every digit.
///
/// # Panics
/// If a figure of that name was recorded already.
#[track_caller]
pub fn figure(name: impl Display, value: impl Figure) {
    static NAMES: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    let name = &name.to_string();
    let mut names = NAMES.lock().expect("a panic ends the run");
    assert!(
        names.insert(name.into()),
        "the figure `{name}` was recorded twice; give each its own name"
    );

    // The file is whole after every call, so there is nothing to flush at the end.
    let entry = format!("{}:{}}}", quote(name), value.to_json());
    let written = match names.len() {
        1 => fs::write(FIGURES, format!("{{{entry}")),
        _ => File::options().write(true).open(FIGURES).and_then(|mut file| {
            file.seek(SeekFrom::End(-1))?;
            write!(file, ",{entry}")
        }),
    };
    written.unwrap_or_else(|error| panic!("cannot write {FIGURES}: {error}"));
}

/// Writes the file `/out/<name>`, which is kept with the run. `name` may hold folders.
///
/// # Panics
/// If `name` cannot be a file there.
#[track_caller]
pub fn output(name: impl AsRef<Path>, contents: impl AsRef<[u8]>) {
    let path = Path::new("/out").join(name);
    if let Err(error) =
        fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(&path, contents))
    {
        panic!("cannot write {}: {error}", path.display());
    }
}
