//! The guest's file tree: read-only mounts, and `/out` and `/tmp` in memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use dda_core::{Cause, Content, Limits, MIB, Stop};

use crate::abi::{Errno, Filetype, Results};
use crate::chunks::ChunkedFile;
use crate::{Call, Failure};

pub type Inode = u64;

pub const ROOT: Inode = 1;
const OUT: Inode = 2;
const MAX_NAME: usize = 255;
pub const MAX_PATH: usize = 4096;

pub enum Body {
    Folder { parent: Inode, entries: BTreeMap<String, Inode> },
    Fixed(Arc<[u8]>),
    Chunked(ChunkedFile),
    Scratch(Vec<u8>),
}

pub struct Node {
    pub body: Body,
    /// It is `/out` or `/tmp`, or lies below one.
    writable: bool,
    linked: bool,
    /// Open descriptors, which keep an unlinked node alive.
    handles: u32,
}

impl Node {
    pub fn filetype(&self) -> Filetype {
        match self.body {
            Body::Folder { .. } => Filetype::Directory,
            _ => Filetype::RegularFile,
        }
    }

    pub fn is_folder(&self) -> bool {
        self.filetype() == Filetype::Directory
    }

    pub fn size(&self) -> u64 {
        match &self.body {
            Body::Folder { .. } => 0,
            Body::Fixed(bytes) => bytes.len() as u64,
            Body::Chunked(file) => file.size(),
            Body::Scratch(bytes) => bytes.len() as u64,
        }
    }

    pub fn require_writable(&self) -> Call {
        if self.writable { Ok(()) } else { Err(Errno::Rofs.into()) }
    }
}

/// Where a path leads: a name in a folder, which may or may not be taken.
pub struct Place {
    folder: Inode,
    name: String,
    pub found: Option<Inode>,
    /// The path ended in a slash.
    pub must_be_folder: bool,
}

impl Place {
    pub fn existing(&self) -> Call<Inode> {
        self.found.ok_or(Errno::Noent.into())
    }
}

pub struct Tree {
    nodes: BTreeMap<Inode, Node>,
    last_inode: Inode,
    limits: Limits,
    scratch_bytes: u64,
    scratch_nodes: u64,
}

impl Tree {
    /// Inodes count up from the root, `/out` and `/tmp`, then through `files` in order.
    pub fn mount(files: &BTreeMap<String, Content>, limits: Limits) -> Self {
        let root = Node { body: folder_in(ROOT), writable: false, linked: true, handles: 1 };
        let nodes = BTreeMap::from([(ROOT, root)]);
        let mut tree = Self { nodes, last_inode: ROOT, limits, scratch_bytes: 0, scratch_nodes: 0 };
        tree.attach(ROOT, "out", folder_in(ROOT), true);
        tree.attach(ROOT, "tmp", folder_in(ROOT), true);
        for (path, content) in files {
            let mut names = path.split('/');
            let name = names.next_back().unwrap_or_default();
            let folder = names.fold(ROOT, |parent, name| match tree.child(parent, name) {
                Ok(Some(folder)) => folder,
                _ => tree.attach(parent, name, folder_in(parent), false),
            });
            let body = match content {
                Content::Bytes(bytes) => Body::Fixed(Arc::clone(bytes)),
                Content::Chunks(chunks) => {
                    Body::Chunked(ChunkedFile::new(path, Arc::clone(chunks)))
                }
            };
            tree.attach(folder, name, body, false);
        }
        tree
    }

    pub fn node(&self, inode: Inode) -> &Node {
        self.nodes.get(&inode).expect("a node lives while an entry or a descriptor names it")
    }

    fn node_mut(&mut self, inode: Inode) -> &mut Node {
        self.nodes.get_mut(&inode).expect("a node lives while an entry or a descriptor names it")
    }

    fn attach(&mut self, folder: Inode, name: &str, body: Body, writable: bool) -> Inode {
        self.last_inode += 1;
        self.nodes.insert(self.last_inode, Node { body, writable, linked: true, handles: 0 });
        self.set_entry(folder, name, Some(self.last_inode));
        self.last_inode
    }

    fn set_entry(&mut self, folder: Inode, name: &str, inode: Option<Inode>) {
        if let Body::Folder { entries, .. } = &mut self.node_mut(folder).body {
            match inode {
                Some(inode) => entries.insert(name.to_owned(), inode),
                None => entries.remove(name),
            };
        }
    }

    fn child(&self, folder: Inode, name: &str) -> Call<Option<Inode>> {
        let node = self.node(folder);
        let Body::Folder { parent, entries } = &node.body else { return Err(Errno::Notdir.into()) };
        match name {
            _ if !node.linked => Err(Errno::Noent.into()),
            _ if name.len() > MAX_NAME => Err(Errno::Nametoolong.into()),
            "" | "." => Ok(Some(folder)),
            ".." if folder == ROOT => Err(Errno::Notcapable.into()),
            ".." => Ok(Some(*parent)),
            _ => Ok(entries.get(name).copied()),
        }
    }

    pub fn resolve(&self, from: Inode, path: &str) -> Call<Place> {
        match path {
            "" => return Err(Errno::Noent.into()),
            _ if path.starts_with('/') => return Err(Errno::Notcapable.into()),
            _ if path.contains('\0') => return Err(Errno::Inval.into()),
            _ => {}
        }
        let mut names = path.trim_end_matches('/').split('/');
        let name = names.next_back().unwrap_or_default();
        let folder = names.try_fold(from, |folder, name| {
            self.child(folder, name)?.ok_or(Failure::from(Errno::Noent))
        })?;
        let place = Place {
            folder,
            name: name.to_owned(),
            found: self.child(folder, name)?,
            must_be_folder: path.ends_with('/'),
        };
        match place.found {
            Some(found) if place.must_be_folder && !self.node(found).is_folder() => {
                Err(Errno::Notdir.into())
            }
            _ => Ok(place),
        }
    }

    pub fn stat(&self, inode: Inode) -> Results {
        let node = self.node(inode);
        let (filetype, links, size) = (node.filetype(), node.linked.into(), node.size());
        Results::Filestat { device: 1, inode, filetype, links, size }
    }

    /// `.` and `..`, then the entries sorted by their bytes.
    pub fn list(&self, folder: Inode) -> Call<Vec<(String, Inode, Filetype)>> {
        let Body::Folder { parent, entries } = &self.node(folder).body else {
            return Err(Errno::Notdir.into());
        };
        let dots = [(".", folder), ("..", *parent)]
            .map(|(name, inode)| (name.into(), inode, Filetype::Directory));
        let entries =
            entries.iter().map(|(name, &inode)| (name.clone(), inode, self.node(inode).filetype()));
        Ok(dots.into_iter().chain(entries).collect())
    }

    pub fn create(&mut self, place: &Place, filetype: Filetype) -> Call<Inode> {
        if place.found.is_some() {
            return Err(Errno::Exist.into());
        }
        self.node(place.folder).require_writable()?;
        if self.scratch_nodes >= self.limits.files {
            return Err(Stop::at_limit(Cause::Files, &self.limits).into());
        }
        self.scratch_nodes += 1;
        let body = if filetype == Filetype::Directory {
            folder_in(place.folder)
        } else {
            Body::Scratch(Vec::new())
        };
        Ok(self.attach(place.folder, &place.name, body, true))
    }

    fn require_changeable(&self, place: &Place) -> Call {
        if matches!(place.name.as_str(), "." | "..") {
            return Err(Errno::Inval.into());
        }
        self.node(place.folder).require_writable()
    }

    /// Removes what is at `place`, which must be of the kind that `filetype` says.
    pub fn remove(&mut self, place: &Place, filetype: Filetype) -> Call {
        let inode = place.existing()?;
        self.require_changeable(place)?;
        match (&self.node(inode).body, filetype == Filetype::Directory) {
            (Body::Folder { .. }, false) => return Err(Errno::Isdir.into()),
            (Body::Folder { entries, .. }, true) if !entries.is_empty() => {
                return Err(Errno::Notempty.into());
            }
            (Body::Scratch(_), true) => return Err(Errno::Notdir.into()),
            _ => {}
        }
        self.set_entry(place.folder, &place.name, None);
        self.node_mut(inode).linked = false;
        self.free_if_unused(inode);
        Ok(())
    }

    pub fn rename(&mut self, from: &Place, to: &Place) -> Call {
        let inode = from.existing()?;
        self.require_changeable(from)?;
        self.require_changeable(to)?;
        if to.found == Some(inode) {
            return Ok(());
        }
        if to.must_be_folder && !self.node(inode).is_folder() {
            return Err(Errno::Notdir.into());
        }
        let mut ancestors =
            std::iter::successors(Some(to.folder), |&folder| self.child(folder, "..").ok()?);
        if ancestors.any(|ancestor| ancestor == inode) {
            return Err(Errno::Inval.into());
        }
        if to.found.is_some() {
            self.remove(to, self.node(inode).filetype())?;
        }
        self.set_entry(from.folder, &from.name, None);
        self.set_entry(to.folder, &to.name, Some(inode));
        if let Body::Folder { parent, .. } = &mut self.node_mut(inode).body {
            *parent = to.folder;
        }
        Ok(())
    }

    pub fn hold(&mut self, inode: Inode) {
        self.node_mut(inode).handles += 1;
    }

    pub fn release(&mut self, inode: Inode) {
        self.node_mut(inode).handles -= 1;
        self.free_if_unused(inode);
    }

    fn free_if_unused(&mut self, inode: Inode) {
        let node = self.node(inode);
        if !node.linked && node.handles == 0 {
            self.scratch_bytes -= node.size();
            self.scratch_nodes -= 1;
            self.nodes.remove(&inode);
        }
    }

    /// Cuts a writable file, or fills it up with zeros, and returns its bytes.
    pub fn resize(&mut self, inode: Inode, size: u64) -> Call<&mut [u8]> {
        let node = self.nodes.get_mut(&inode).map(|node| &mut node.body);
        let Some(Body::Scratch(bytes)) = node else { return Err(Errno::Badf.into()) };
        let total = (self.scratch_bytes - bytes.len() as u64).saturating_add(size);
        if total > self.limits.output_mb.saturating_mul(MIB) {
            return Err(Stop::at_limit(Cause::Output, &self.limits).into());
        }
        let size = usize::try_from(size).unwrap_or(usize::MAX);
        crate::files::reserve(bytes, size.saturating_sub(bytes.len()))?;
        bytes.resize(size, 0);
        if size < bytes.capacity() / 4 {
            bytes.shrink_to_fit();
        }
        self.scratch_bytes = total;
        Ok(bytes)
    }

    /// The files under `/out`, by path below it.
    pub fn into_outputs(mut self) -> Result<BTreeMap<String, Vec<u8>>, Stop> {
        let mut outputs = BTreeMap::new();
        let mut pending = vec![(String::new(), OUT)];
        while let Some((path, inode)) = pending.pop() {
            if path.len() > MAX_PATH {
                return Err(Stop::new(
                    Cause::Trap,
                    format!("it left a path of over {MAX_PATH} bytes under /out"),
                ));
            }
            match self.nodes.remove(&inode).map(|node| node.body) {
                Some(Body::Folder { entries, .. }) => {
                    pending.extend(
                        entries.into_iter().map(|(name, inode)| (format!("{path}/{name}"), inode)),
                    );
                }
                Some(Body::Scratch(bytes)) => drop(outputs.insert(path[1..].to_owned(), bytes)),
                _ => {}
            }
        }
        Ok(outputs)
    }
}

fn folder_in(parent: Inode) -> Body {
    Body::Folder { parent, entries: BTreeMap::new() }
}
