use std::cmp::Ordering;
use std::ops::Index;
use std::{fmt, slice, vec};

use super::Value;
use crate::{Date, Timestamp};

/// What the rows of a group share: a value for each grouping column. It prints them with `, `
/// between, and is made from a value or a tuple of two or three.
#[derive(Clone, Debug, PartialEq)]
pub struct Key(Parts);

/// A million keys of one column need no million allocations.
#[derive(Clone, Debug, PartialEq)]
enum Parts {
    One(Value),
    Several(Vec<Value>),
}

impl Key {
    pub fn values(&self) -> &[Value] {
        match &self.0 {
            Parts::One(value) => slice::from_ref(value),
            Parts::Several(values) => values,
        }
    }

    /// Rises with the keys, though many may share one.
    fn rough_place(&self) -> i64 {
        match self.values()[0] {
            Value::Integer(number)
            | Value::Date(Date(number))
            | Value::Timestamp(Timestamp(number)) => number,
            _ => i64::MAX,
        }
    }

    pub(super) fn and(&self, next: &Value) -> Self {
        Self(Parts::Several(self.values().iter().chain([next]).cloned().collect()))
    }

    /// NaN comes after the numbers, and null last. `None` for keys of other types.
    fn compare(&self, other: &Self) -> Option<Ordering> {
        let rank = |value: &Value| match value {
            Value::Null => 2,
            Value::Float(float) if float.is_nan() => 1,
            _ => 0,
        };
        for (ours, theirs) in self.values().iter().zip(other.values()) {
            let order = match (rank(ours), rank(theirs)) {
                (0, 0) => ours.compare(theirs)?,
                (ours, theirs) => ours.cmp(&theirs),
            };
            if order.is_ne() {
                return Some(order);
            }
        }
        Some(self.values().len().cmp(&other.values().len()))
    }
}

impl<A: Into<Value>> From<A> for Key {
    fn from(value: A) -> Self {
        Self(Parts::One(value.into()))
    }
}

impl<A: Into<Value>, B: Into<Value>> From<(A, B)> for Key {
    fn from((a, b): (A, B)) -> Self {
        Self(Parts::Several(vec![a.into(), b.into()]))
    }
}

impl<A: Into<Value>, B: Into<Value>, C: Into<Value>> From<(A, B, C)> for Key {
    fn from((a, b, c): (A, B, C)) -> Self {
        Self(Parts::Several(vec![a.into(), b.into(), c.into()]))
    }
}

impl From<&Key> for Key {
    fn from(key: &Key) -> Self {
        key.clone()
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.values().iter().map(Value::to_string).collect::<Vec<_>>().join(", "))
    }
}

/// A result for each group, in the order of the keys. `groups["new"]` gives one.
#[derive(Clone, Debug)]
pub struct Groups<T>(Vec<(Key, T)>);

impl<T> Groups<T> {
    pub(super) fn sorted(groups: impl Iterator<Item = (Key, T)>) -> Self {
        let mut places = Vec::new();
        let numbered = groups.zip(0_u32..).map(|(group, number)| {
            places.push((group.0.rough_place(), number));
            Some(group)
        });
        let mut unsorted: Vec<_> = numbered.collect();
        places.sort_unstable_by_key(|&(place, _)| place);
        let mut groups = Vec::with_capacity(places.len());
        groups.extend(places.iter().filter_map(|&(_, number)| unsorted[number as usize].take()));
        for ties in groups.chunk_by_mut(|(a, _), (b, _)| a.rough_place() == b.rough_place()) {
            ties.sort_unstable_by(|(a, _), (b, _)| a.compare(b).unwrap_or(Ordering::Equal));
        }
        Self(groups)
    }

    pub fn get(&self, key: impl Into<Key>) -> Option<&T> {
        let key = key.into();
        let found =
            self.0.binary_search_by(|(known, _)| known.compare(&key).unwrap_or(Ordering::Less));
        found.ok().map(|index| &self.0[index].1)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> slice::Iter<'_, (Key, T)> {
        self.0.iter()
    }

    pub fn values(&self) -> impl ExactSizeIterator<Item = &T> + Clone {
        self.0.iter().map(|(_, value)| value)
    }
}

/// # Panics
/// If no row has that key.
impl<T, K: Into<Key>> Index<K> for Groups<T> {
    type Output = T;

    #[track_caller]
    fn index(&self, key: K) -> &T {
        let key = key.into();
        let Some(found) = self.get(&key) else {
            let known: Vec<_> = self.0.iter().take(10).map(|(key, _)| format!("`{key}`")).collect();
            panic!(
                "there is no group `{key}`, only {}{}; a rehearsal knows only the `levels` in the spec's `expect`",
                known.join(", "),
                if self.len() > known.len() { " and more" } else { "" },
            );
        };
        found
    }
}

impl<T> IntoIterator for Groups<T> {
    type Item = (Key, T);
    type IntoIter = vec::IntoIter<(Key, T)>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl<'a, T> IntoIterator for &'a Groups<T> {
    type Item = &'a (Key, T);
    type IntoIter = slice::Iter<'a, (Key, T)>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}
