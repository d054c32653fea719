//! Opening, reading, writing and listing.

use dda_core::{Cause, MIB, Stop};

use crate::abi::{
    APPEND, CREATE, DIRECTORY, EXCLUSIVE, Errno, FROM_POSITION, FROM_START, Fd, Filetype, MAY_READ,
    MAY_WRITE, TRUNCATE,
};
use crate::descriptors::{Descriptor, Handle};
use crate::tree::{Body, Inode, MAX_PATH, Place};
use crate::{Call, Memory, Sandbox};

/// POSIX's `IOV_MAX`.
const MAX_BUFFERS: u64 = 1024;

/// An address in the guest's memory, and how many bytes or items lie there.
type Span = (u64, u64);

impl Sandbox {
    pub(super) fn place(
        &mut self,
        memory: &dyn Memory,
        from: Fd,
        path: u64,
        length: u64,
    ) -> Call<Place> {
        let from = self.descriptors.handle(from, Errno::Notdir)?.inode;
        if length > MAX_PATH as u64 {
            return Err(Errno::Nametoolong.into());
        }
        memory.require(path, length)?;
        let mut bytes = vec![0; length as usize];
        memory.read(path, &mut bytes);
        self.tree.resolve(from, str::from_utf8(&bytes).or(Err(Errno::Ilseq))?)
    }

    pub(super) fn open(&mut self, place: &Place, how: u64, rights: u64, flags: u64) -> Call<Fd> {
        let asks = |wanted: u64| how & wanted == wanted;
        let fd = self.descriptors.next_free()?;
        let wants_folder = asks(DIRECTORY);
        let writable = rights & MAY_WRITE != 0 && !wants_folder;
        let inode = match place.found {
            _ if asks(CREATE | DIRECTORY) => return Err(Errno::Inval.into()),
            Some(_) if asks(CREATE | EXCLUSIVE) => {
                return Err(Errno::Exist.into());
            }
            Some(inode) => inode,
            None if !asks(CREATE) => return Err(Errno::Noent.into()),
            None if place.must_be_folder => return Err(Errno::Isdir.into()),
            None => self.tree.create(place, Filetype::RegularFile)?,
        };
        let node = self.tree.node(inode);
        let changes = writable || asks(TRUNCATE);
        match node.is_folder() {
            true if changes => return Err(Errno::Isdir.into()),
            false if wants_folder => return Err(Errno::Notdir.into()),
            false if changes => node.require_writable()?,
            _ => {}
        }
        if asks(TRUNCATE) {
            self.tree.resize(inode, 0)?;
        }
        let readable = rights & MAY_READ != 0 || !writable;
        self.tree.hold(inode);
        self.descriptors.insert(
            fd,
            Descriptor::Node(Handle { readable, writable, flags, ..Handle::reading(inode) }),
        );
        Ok(fd)
    }

    pub(super) fn close(&mut self, fd: Fd) -> Call {
        if let Descriptor::Node(handle) = self.descriptors.remove(fd)? {
            self.tree.release(handle.inode);
        }
        Ok(())
    }

    /// The file behind `fd`, which must be open for writing.
    pub(super) fn writable(&mut self, fd: Fd) -> Call<Inode> {
        let handle = self.descriptors.handle(fd, Errno::Badf)?;
        if handle.writable { Ok(handle.inode) } else { Err(Errno::Badf.into()) }
    }

    /// Fills every buffer, as far as the file goes: from `at`, or else from the position, which moves.
    pub(super) fn read(
        &mut self,
        memory: &mut dyn Memory,
        fd: Fd,
        buffers: Span,
        at: Option<u64>,
    ) -> Call<u64> {
        let handle = match self.descriptors.get(fd)? {
            Descriptor::Node(handle) if handle.readable => handle,
            Descriptor::Stdin if at.is_none() => return Ok(0),
            Descriptor::Stdin => return Err(Errno::Spipe.into()),
            _ => return Err(Errno::Badf.into()),
        };
        let start = at.unwrap_or(handle.position);
        let mut offset = start;
        for (address, length) in gather(memory, buffers)? {
            self.host.check()?;
            memory.require(address, length)?;
            let (from, length) = (offset, length as usize);
            let mut take = |bytes: &[u8]| {
                memory.write(address + (offset - from), bytes);
                offset += bytes.len() as u64;
            };
            match &self.tree.node(handle.inode).body {
                Body::Folder { .. } => return Err(Errno::Isdir.into()),
                Body::Fixed(bytes) => take(part(bytes, from, length)),
                Body::Scratch(bytes) => take(part(bytes, from, length)),
                Body::Chunked(file) => {
                    self.chunks.read(&mut *self.host, file, from, length, take)?
                }
            }
        }
        if at.is_none() {
            handle.position = offset;
        }
        Ok(offset - start)
    }

    /// Writes every buffer: at `at`, or else at the position, which moves.
    pub(super) fn write(
        &mut self,
        memory: &dyn Memory,
        fd: Fd,
        buffers: Span,
        at: Option<u64>,
    ) -> Call<u64> {
        let buffers = gather(memory, buffers)?;
        self.write_buffer(memory, fd, (0, 0), at)?;
        let mut written = 0;
        for buffer in buffers {
            self.write_buffer(memory, fd, buffer, at.map(|at| at.saturating_add(written)))?;
            written += buffer.1;
        }
        Ok(written)
    }

    fn write_buffer(
        &mut self,
        memory: &dyn Memory,
        fd: Fd,
        (address, length): Span,
        at: Option<u64>,
    ) -> Call {
        memory.require(address, length)?;
        let printed = (self.stdout.len() + self.stderr.len()) as u64;
        let stream = match self.descriptors.get(fd)? {
            Descriptor::Node(handle) if handle.writable => {
                if length == 0 {
                    return Ok(());
                }
                let size = self.tree.node(handle.inode).size();
                let start =
                    at.unwrap_or(if handle.flags & APPEND != 0 { size } else { handle.position });
                let end = start.saturating_add(length);
                let file = self.tree.resize(handle.inode, size.max(end))?;
                memory.read(address, &mut file[start as usize..end as usize]);
                if at.is_none() {
                    handle.position = end;
                }
                return Ok(());
            }
            Descriptor::Node(_) | Descriptor::Stdin => return Err(Errno::Badf.into()),
            _ if at.is_some() => return Err(Errno::Spipe.into()),
            Descriptor::Stdout => &mut self.stdout,
            Descriptor::Stderr => &mut self.stderr,
        };
        let room = self.limits.stdout_mb.saturating_mul(MIB) - printed;
        let (start, fitting) = (stream.len(), room.min(length) as usize);
        reserve(stream, fitting)?;
        stream.resize(start + fitting, 0);
        memory.read(address, &mut stream[start..]);
        if room < length { Err(Stop::at_limit(Cause::Stdout, &self.limits).into()) } else { Ok(()) }
    }

    pub(super) fn seek(&mut self, fd: Fd, distance: i64, whence: u64) -> Call<u64> {
        let handle = self.descriptors.handle(fd, Errno::Spipe)?;
        let node = self.tree.node(handle.inode);
        let from = match whence {
            _ if node.is_folder() => return Err(Errno::Badf.into()),
            FROM_START => 0,
            FROM_POSITION => handle.position,
            _ => node.size(),
        };
        let position =
            from.checked_add_signed(distance).filter(|&position| i64::try_from(position).is_ok());
        handle.position = position.ok_or(Errno::Inval)?;
        Ok(handle.position)
    }

    /// Entries from `cookie` on. The last one is cut off where the buffer ends, as WASI asks.
    pub(super) fn list(
        &mut self,
        memory: &mut dyn Memory,
        fd: Fd,
        (address, room): Span,
        cookie: u64,
    ) -> Call<u64> {
        memory.require(address, room)?;
        let handle = self.descriptors.handle(fd, Errno::Notdir)?;
        if cookie == 0 || handle.listing.is_empty() {
            handle.listing = self.tree.list(handle.inode)?;
        }
        let mut filled = 0;
        let entries =
            handle.listing.iter().zip(1_u64..).skip(usize::try_from(cookie).unwrap_or(usize::MAX));
        for ((name, inode, filetype), next_cookie) in entries {
            let length = (name.len() as u32).to_le_bytes();
            let filetype = [*filetype as u8, 0, 0, 0];
            for field in [
                &next_cookie.to_le_bytes()[..],
                &inode.to_le_bytes(),
                &length,
                &filetype,
                name.as_bytes(),
            ] {
                let fitting = part(field, 0, (room - filled) as usize);
                memory.write(address + filled, fitting);
                filled += fitting.len() as u64;
            }
            if filled == room {
                break;
            }
        }
        Ok(filled)
    }
}

/// The buffers of a vectored call, whose lengths must add up to a count that the call can return.
fn gather(memory: &dyn Memory, (list, count): Span) -> Call<Vec<Span>> {
    if count > MAX_BUFFERS {
        return Err(Errno::Inval.into());
    }
    let buffer = |at| Ok((memory.load(at, 4)?, memory.load(at + 4, 4)?));
    let buffers = (0..count).map(|index| buffer(list + 8 * index)).collect::<Call<Vec<_>>>()?;
    u32::try_from(buffers.iter().map(|(_, length)| length).sum::<u64>()).or(Err(Errno::Inval))?;
    Ok(buffers)
}

/// As many of the `length` bytes from `offset` on as there are.
fn part(bytes: &[u8], offset: u64, length: usize) -> &[u8] {
    let rest = &bytes[offset.min(bytes.len() as u64) as usize..];
    &rest[..length.min(rest.len())]
}

/// A host that is short of memory aborts the run: another machine might have had enough.
pub fn reserve(bytes: &mut Vec<u8>, more: usize) -> Call {
    bytes
        .try_reserve(more)
        .map_err(|_| Stop::new(Cause::Host, "the host could not provide memory").into())
}
