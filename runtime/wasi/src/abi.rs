//! The numbers and layouts of WASI preview 1, as far as they are used.

use dda_core::{Cause, Stop};

use crate::{Memory, START_TIME};

/// Arguments of every width are held as `u64`, so that no sum of them overflows.
pub type Fd = u64;

pub const APPEND: u64 = 1;

pub const CREATE: u64 = 1;
pub const DIRECTORY: u64 = 1 << 1;
pub const EXCLUSIVE: u64 = 1 << 2;
pub const TRUNCATE: u64 = 1 << 3;

pub const MAY_READ: u64 = 1 << 1;
pub const MAY_WRITE: u64 = 1 << 6;
pub const MAY_LIST: u64 = 1 << 14;
pub const ALL_RIGHTS: u64 = (1 << 30) - 1;

pub const FROM_START: u64 = 0;
pub const FROM_POSITION: u64 = 1;

pub const CLOCKS: u64 = 4;

#[derive(Clone, Copy)]
pub enum Errno {
    Badf = 8,
    Exist = 20,
    Ilseq = 25,
    Inval = 28,
    Isdir = 31,
    Mfile = 33,
    Nametoolong = 37,
    Noent = 44,
    Notdir = 54,
    Notempty = 55,
    Notsock = 57,
    Notsup = 58,
    Rofs = 69,
    Spipe = 70,
    Notcapable = 76,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Filetype {
    Unknown = 0,
    Directory = 3,
    RegularFile = 4,
}

/// Why a call did not succeed.
#[derive(Debug)]
pub enum Failure {
    /// The guest is given this error number, and goes on.
    Errno(u16),
    /// The run ends.
    Stop(Stop),
}

impl From<Errno> for Failure {
    fn from(errno: Errno) -> Self {
        Self::Errno(errno as u16)
    }
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        Self::Stop(stop)
    }
}

pub fn trap(why: &str) -> Stop {
    Stop::new(Cause::Trap, format!("it trapped: {why}"))
}

/// The results of a call that succeeded.
pub struct Reply(pub(crate) Results);

pub enum Results {
    Nothing,
    U32(u64),
    U64(u64),
    /// How many texts there are, and their bytes in all.
    Sizes(u64, u64),
    Prestat {
        name_length: u64,
    },
    Fdstat {
        filetype: Filetype,
        flags: u64,
        rights: u64,
    },
    Filestat {
        device: u64,
        inode: u64,
        filetype: Filetype,
        links: u64,
        size: u64,
    },
}

impl Reply {
    /// Writes each result at its address. No call has more than two.
    #[inline]
    pub fn store(self, memory: &mut dyn Memory, [at, second]: [u64; 2]) -> Result<(), Stop> {
        match self.0 {
            Results::Nothing => Ok(()),
            Results::U32(number) => memory.store(at, &[(4, number)]),
            Results::U64(number) => memory.store(at, &[(8, number)]),
            Results::Sizes(count, bytes) => {
                // In wasmtime-wasi's order, which shows if a guest gives one address for both.
                memory.store(second, &[(4, bytes)])?;
                memory.store(at, &[(4, count)])
            }
            Results::Prestat { name_length } => memory.store(at, &[(1, 0), (4, name_length)]),
            Results::Fdstat { filetype, flags, rights } => {
                memory.store(at, &[(1, filetype as u64), (2, flags), (8, rights), (8, ALL_RIGHTS)])
            }
            Results::Filestat { device, inode, filetype, links, size } => {
                let (kind, time) = ((1, filetype as u64), (8, START_TIME));
                memory.store(
                    at,
                    &[(8, device), (8, inode), kind, (8, links), (8, size), time, time, time],
                )
            }
        }
    }
}
