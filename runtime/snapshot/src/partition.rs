//! Hive partitions: a folder named `key=value` gives the files below it a column.

use crate::names::column_name;
use crate::schema::Column;

/// What Hive, Spark, Arrow and DuckDB name the folder of the nulls.
const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// The key and the value in a folder's name, still escaped.
pub fn split(folder: &str) -> Option<(&str, &str)> {
    folder.split_once('=').filter(|(key, _)| !key.trim().is_empty())
}

/// The keys and the values of the folders in a file's name. A null is empty.
pub fn folders(name: &str) -> impl Iterator<Item = (String, String)> {
    let folders = name.rsplit_once('/').unwrap_or_default().0.split('/').filter_map(split);
    folders.map(|(key, value)| (unescaped(key), unescaped(if value == NULL { "" } else { value })))
}

/// What a file's name gives `column`; empty if it has no such folder.
pub fn value(name: &str, column: &Column) -> String {
    let own = folders(name).find(|(key, _)| column_name(key) == column.name);
    own.unwrap_or_default().1
}

/// `a%2Fb` is `a/b`. What is no such escape, or would not give UTF-8, stays.
fn unescaped(text: &str) -> String {
    let mut parts = text.split('%');
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        match part.split_at_checked(2).and_then(|(hex, rest)| Some((hex::decode(hex).ok()?, rest)))
        {
            Some((byte, rest)) => bytes.extend(byte.into_iter().chain(rest.bytes())),
            None => bytes.extend("%".bytes().chain(part.bytes())),
        }
    }
    String::from_utf8(bytes).as_deref().unwrap_or(text).trim().into()
}
