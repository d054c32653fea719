//! What an analyst and a custodian say to each other: one request, and one reply.
//!
//! A message is a line of JSON, and then its objects end to end.

use std::collections::BTreeMap;
use std::io::Read;

use dda_core::{ChunkSource, Digest, Error, Hashed, MIB, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;
const MAX_OBJECTS: usize = 100_000;

/// What the analyst asks. None names a path.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ask {
    /// A snapshot of each source, to lock or to describe.
    Sources {
        /// The id of the one that asks.
        analysis: String,
        /// As the custodian names them.
        aliases: Vec<String>,
    },
    /// The labels of those of these columns that the custodian lists.
    Labels {
        /// The source.
        alias: String,
        /// Their names.
        columns: Vec<String>,
    },
    /// To make all that a journal has begun, and to send what is released.
    Runs {
        /// The object that holds that journal. The others are those that it names.
        journal: Digest,
        /// The ids of the runs and tests whose receipts and outputs are to be sent.
        wanted: Vec<String>,
    },
    /// To make released runs and tests again.
    Replay {
        /// Theirs.
        ids: Vec<String>,
        /// Drawn by the reader, so that no earlier reply will do.
        nonce: String,
    },
}

/// What the custodian answers. `S` is a signed receipt.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer<S> {
    /// To all but [`Ask::Labels`]. The objects are those that they name.
    Receipts(Vec<S>),
    /// By column: the labels, and how many more are too rare to be shown.
    Labels(BTreeMap<String, (Vec<String>, usize)>),
    /// It did nothing more for the request.
    Refused {
        /// Why.
        cause: String,
        /// What to do.
        remedy: String,
    },
}

/// A request or a reply.
pub struct Message<T> {
    /// What it says.
    pub body: T,
    /// What came with it.
    pub objects: Parcel,
}

/// The objects of a message.
#[derive(Default)]
pub struct Parcel(pub BTreeMap<Digest, Hashed>);

#[derive(Serialize, Deserialize)]
struct Head<T> {
    dda: u32,
    body: T,
    sizes: Vec<usize>,
}

impl<T: Serialize + DeserializeOwned> Message<T> {
    /// As it travels.
    pub fn to_bytes(&self) -> Vec<u8> {
        let objects = || self.objects.0.values().map(Hashed::bytes);
        let head =
            Head { dda: VERSION, body: &self.body, sizes: objects().map(<[u8]>::len).collect() };
        let mut bytes = serde_json::to_vec(&head).expect("a message has only text keys");
        bytes.push(b'\n');
        objects().for_each(|object| bytes.extend_from_slice(object));
        bytes
    }

    /// Reads one to its end.
    ///
    /// # Errors
    /// If it has over `megabytes`, is cut short, or is none. No error repeats what was read.
    pub fn read(from: impl Read, megabytes: u64) -> Result<Self> {
        let wrong = |problem: &str| {
            Error::input(
                format!("the message {problem}"),
                "send it again, with the same version of dda at both ends",
            )
        };
        let (limit, mut bytes) = (megabytes.saturating_mul(MIB), Vec::new());
        from.take(limit.saturating_add(1))
            .read_to_end(&mut bytes)
            .map_err(|_| wrong("was cut off"))?;
        if bytes.len() as u64 > limit {
            return Err(Error::input(
                format!("the message has over {megabytes} MiB"),
                "have the custodian raise `request_mb` under `caps`, or keep back a large output",
            ));
        }
        let end = bytes
            .iter()
            .position(|byte| *byte == b'\n')
            .ok_or_else(|| wrong("is not dda's, or was cut off"))?;
        let head = serde_json::from_slice::<Head<T>>(&bytes[..end]).ok();
        let head = head.filter(|head| head.dda == VERSION && head.sizes.len() <= MAX_OBJECTS);
        let (head, mut rest) =
            (head.ok_or_else(|| wrong("is not one that this dda knows"))?, &bytes[end + 1..]);
        let objects = head.sizes.iter().map(|size| rest.split_off(..*size).map(Hashed::new));
        match objects.collect::<Option<Parcel>>() {
            Some(objects) if rest.is_empty() => Ok(Self { body: head.body, objects }),
            _ => Err(wrong("was cut off, or changed on its way")),
        }
    }
}

impl FromIterator<Hashed> for Parcel {
    fn from_iter<I: IntoIterator<Item = Hashed>>(objects: I) -> Self {
        Self(objects.into_iter().map(|object| (object.digest(), object)).collect())
    }
}

impl ChunkSource for Parcel {
    fn fetch(&self, digest: Digest) -> Result<Hashed> {
        let empty = || Some(Hashed::new([])).filter(|it| it.digest() == digest);
        self.0.get(&digest).cloned().or_else(empty).ok_or_else(|| {
            Error::input(
                format!("the message lacks the object {}", digest.short()),
                "run `dda recover`, and send it again",
            )
        })
    }
}
