//! The guest's table of file descriptors.

use std::collections::BTreeMap;

use crate::Call;
use crate::abi::{Errno, Fd, Filetype};
use crate::tree::{Inode, ROOT};

const MAX_OPEN: Fd = 4096;

pub enum Descriptor {
    Stdin,
    Stdout,
    Stderr,
    Node(Handle),
}

/// An open file or folder.
pub struct Handle {
    pub inode: Inode,
    pub position: u64,
    pub readable: bool,
    pub writable: bool,
    pub flags: u64,
    /// This is the one handle that the guest starts with.
    pub preopened: bool,
    /// A folder's entries when its listing began, so that deleting while listing skips none.
    pub listing: Vec<(String, Inode, Filetype)>,
}

impl Handle {
    pub fn reading(inode: Inode) -> Self {
        Self {
            inode,
            position: 0,
            readable: true,
            writable: false,
            flags: 0,
            preopened: false,
            listing: Vec::new(),
        }
    }
}

pub struct Descriptors(BTreeMap<Fd, Descriptor>);

impl Descriptors {
    pub fn standard() -> Self {
        let root = Descriptor::Node(Handle { preopened: true, ..Handle::reading(ROOT) });
        Self((0..).zip([Descriptor::Stdin, Descriptor::Stdout, Descriptor::Stderr, root]).collect())
    }

    pub fn get(&mut self, fd: Fd) -> Call<&mut Descriptor> {
        self.0.get_mut(&fd).ok_or(Errno::Badf.into())
    }

    /// The file or folder behind `fd`. For a standard stream the call fails with `otherwise`.
    pub fn handle(&mut self, fd: Fd, otherwise: Errno) -> Call<&mut Handle> {
        match self.get(fd)? {
            Descriptor::Node(handle) => Ok(handle),
            _ => Err(otherwise.into()),
        }
    }

    /// The lowest free number, as in POSIX.
    pub fn next_free(&self) -> Call<Fd> {
        (0..MAX_OPEN).find(|fd| !self.0.contains_key(fd)).ok_or(Errno::Mfile.into())
    }

    pub fn insert(&mut self, fd: Fd, descriptor: Descriptor) {
        self.0.insert(fd, descriptor);
    }

    pub fn remove(&mut self, fd: Fd) -> Call<Descriptor> {
        self.0.remove(&fd).ok_or(Errno::Badf.into())
    }
}
