//! The engines that releases make. A run on one of them is tied to its source by the digest alone,
//! so a reviewer need not install anything.

use crate::Digest;

/// Which release of dda lists an engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Release {
    /// The one that is running.
    This,
    /// One before it.
    Earlier,
}

/// Python is the same everywhere. SQL is as rustc 1.95.0 builds it on x86-64 Linux; another build
/// is tied by a replay. When the source of an engine changes, a test names its new digest.
const LISTED: [(&str, Release, &str); 8] = [
    ("python", Release::This, "e651675f809e0dd4907b63a0e76ce83c2f6399971156acb46656672695a18bdb"),
    (
        "python",
        Release::Earlier,
        "31da353e50e01fddd6be64429a58ff8bc1def5cb53b25865ba7bd943b5a2b8bc",
    ),
    ("sql", Release::This, "88c8458a9854ffa85c6b3118032bb87e894b2752938ffb7861ae47a0a7caed07"),
    ("sql", Release::Earlier, "44ea131002e55f5b223296e466c9be9ef5a0b85bbced5bece4deee1995edba6e"),
    ("sql", Release::Earlier, "ff013d5c7b8a99b78aca757cf24e21b051602b40a3b813ec4d7faf953781795c"),
    (
        "python",
        Release::Earlier,
        "eae660e5d17c51d8bb07dec463fd73dbe4da538651aa0de3a8f87c1534644c97",
    ),
    (
        "python",
        Release::Earlier,
        "12bc2274613130727cda79f514c0448e560fff1efa66df5bcb8c000856c15e4b",
    ),
    ("sql", Release::Earlier, "55ee8e72183bc2a020e9d1041553dad07fb5de9d626ee56efa17990ee3061984"),
];

/// The release that lists `engine` as its own under that name, if any does.
pub fn release_of(name: &str, engine: Digest) -> Option<Release> {
    let found = LISTED.iter().find(|listed| listed.0 == name && listed.2.parse() == Ok(engine));
    found.map(|(_, release, _)| *release)
}
