use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sha2::{Digest as _, Sha256};

/// A SHA-256 digest, written as 64 lower-case hexadecimal digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest([u8; 32]);

impl Digest {
    /// What the first line of a journal names as the line before it.
    pub const ZERO: Self = Self([0; 32]);

    /// The plain SHA-256 of `bytes`, as `sha256sum` prints it.
    pub fn of(bytes: &[u8]) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// A digest of several parts. The domain and the length prefixes keep one use from colliding
    /// with another.
    pub fn derive(domain: &str, parts: &[&[u8]]) -> Self {
        let mut hasher = Hasher::default();
        for part in [domain.as_bytes()].iter().chain(parts) {
            hasher.update(&(part.len() as u64).to_le_bytes());
            hasher.update(part);
        }
        hasher.finish()
    }

    /// The raw bytes, not the digits.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }

    /// The first 12 digits, for people.
    pub fn short(&self) -> String {
        hex::encode(&self.0[..6])
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut digits = [0; 64];
        hex::encode_to_slice(self.0, &mut digits).map_err(|_| fmt::Error)?;
        f.write_str(str::from_utf8(&digits).map_err(|_| fmt::Error)?)
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Digest {
    type Err = &'static str;

    /// Upper case is refused: a digest has one spelling, so no bit of it can change unnoticed.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const WRONG: &str = "a digest is 64 lower-case hexadecimal digits";
        let digits: &[u8; 64] = text.as_bytes().try_into().map_err(|_| WRONG)?;
        // A journal is mostly digests, and `hex` would mispredict a branch on every other digit.
        let is_digit = |digit: &u8| digit.is_ascii_digit() | (b'a'..=b'f').contains(digit);
        let value = |at: usize| (digits[at] & 15) + 9 * (digits[at] >> 6);
        let is_valid = digits.iter().fold(true, |valid, digit| valid & is_digit(digit));
        let bytes = || std::array::from_fn(|at| value(2 * at) << 4 | value(2 * at + 1));
        is_valid.then(bytes).map(Self).ok_or(WRONG)
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}

/// [`Digest::of`] for bytes that arrive in pieces.
#[derive(Clone, Default)]
pub struct Hasher(Sha256);

impl Hasher {
    /// Adds the next piece.
    pub fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    /// The digest of all the pieces end to end.
    pub fn finish(self) -> Digest {
        Digest(self.0.finalize().into())
    }
}

/// Bytes with a digest that is known to be theirs, so nobody needs to hash them again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hashed {
    digest: Digest,
    bytes: Vec<u8>,
}

impl Hashed {
    /// Hashes `bytes`, which is the only way to make one.
    pub fn new(bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        Self { digest: Digest::of(&bytes), bytes }
    }

    /// Computed once, when it was made.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// What was hashed.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The same, without a copy.
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";

    #[test]
    fn matches_the_fips_180_example() {
        assert_eq!(Digest::of(b"abc").to_string(), ABC);
        assert_eq!(serde_json::to_value(Digest::of(b"abc")).unwrap(), ABC);
    }

    #[test]
    fn has_one_spelling() {
        assert_eq!(ABC.parse(), Ok(Digest::of(b"abc")));
        assert!(ABC.to_uppercase().parse::<Digest>().is_err());
        assert!(ABC[1..].parse::<Digest>().is_err());
        for other in (0..128).map(char::from).filter(|c| !"0123456789abcdef".contains(*c)) {
            assert!(format!("{other}{}", &ABC[1..]).parse::<Digest>().is_err(), "{other:?}");
        }
    }

    #[test]
    fn parts_do_not_run_together() {
        assert_ne!(Digest::derive("d", &[b"ab", b"c"]), Digest::derive("d", &[b"a", b"bc"]));
        assert_ne!(Digest::derive("d", &[b"a"]), Digest::derive("e", &[b"a"]));
    }
}
