//! Opening, reading, writing and listing.

use dda_core::{Cause, MIB, Stop};
use wasmtime_wasi::p1::types::{
    CiovecArray, Errno, Fd, Fdflags, Filetype, IovecArray, Oflags, Rights, Whence,
};
use wiggle::{GuestMemory, GuestPtr};

use super::descriptors::{Descriptor, Handle};
use super::tree::{Body, Inode, MAX_PATH, Place};
use super::{Call, Sandbox, stop};

/// POSIX's `IOV_MAX`.
const MAX_BUFFERS: u32 = 1024;

impl Sandbox {
    pub(super) fn place<'m>(
        &mut self,
        memory: &'m GuestMemory<'_>,
        from: Fd,
        path: GuestPtr<str>,
    ) -> Call<Place<'m>> {
        let from = self.descriptors.handle(from, Errno::Notdir)?.inode;
        if path.len() as usize > MAX_PATH {
            return Err(Errno::Nametoolong.into());
        }
        self.tree.resolve(from, memory.as_str(path)?.ok_or(Errno::Notsup)?)
    }

    pub(super) fn open(
        &mut self,
        place: &Place,
        how: Oflags,
        rights: Rights,
        flags: Fdflags,
    ) -> Call<Fd> {
        let fd = self.descriptors.next_free()?;
        let wants_folder = how.contains(Oflags::DIRECTORY);
        let writable = rights.contains(Rights::FD_WRITE) && !wants_folder;
        let inode = match place.found {
            _ if how.contains(Oflags::CREAT | Oflags::DIRECTORY) => return Err(Errno::Inval.into()),
            Some(_) if how.contains(Oflags::CREAT | Oflags::EXCL) => {
                return Err(Errno::Exist.into());
            }
            Some(inode) => inode,
            None if !how.contains(Oflags::CREAT) => return Err(Errno::Noent.into()),
            None if place.must_be_folder => return Err(Errno::Isdir.into()),
            None => self.tree.create(place, Filetype::RegularFile)?,
        };
        let node = self.tree.node(inode);
        let changes = writable || how.contains(Oflags::TRUNC);
        match node.is_folder() {
            true if changes => return Err(Errno::Isdir.into()),
            false if wants_folder => return Err(Errno::Notdir.into()),
            false if changes => node.require_writable()?,
            _ => {}
        }
        if how.contains(Oflags::TRUNC) {
            self.tree.resize(inode, 0)?;
        }
        let readable = rights.contains(Rights::FD_READ) || !writable;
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
        memory: &mut GuestMemory<'_>,
        fd: Fd,
        buffers: IovecArray,
        at: Option<u64>,
    ) -> Call<u32> {
        let handle = match self.descriptors.get(fd)? {
            Descriptor::Node(handle) if handle.readable => handle,
            Descriptor::Stdin if at.is_none() => return Ok(0),
            Descriptor::Stdin => return Err(Errno::Spipe.into()),
            _ => return Err(Errno::Badf.into()),
        };
        let buffers = gather(buffers, |pointer| {
            memory.read(pointer).map(|iov| iov.buf.as_array(iov.buf_len))
        })?;
        let start = at.unwrap_or(handle.position);
        let mut offset = start;
        for buffer in buffers {
            self.watch.check().map_err(stop)?;
            let buffer = memory.as_slice_mut(buffer)?.ok_or(Errno::Notsup)?;
            let rest =
                |bytes: &[u8]| bytes.len().min(usize::try_from(offset).unwrap_or(usize::MAX))..;
            offset += match &self.tree.node(handle.inode).body {
                Body::Folder { .. } => return Err(Errno::Isdir.into()),
                Body::Fixed(bytes) => copy_prefix(&bytes[rest(bytes)], buffer),
                Body::Scratch(bytes) => copy_prefix(&bytes[rest(bytes)], buffer),
                Body::Chunked(file) => self.chunks.read(file, offset, buffer)?,
            } as u64;
        }
        if at.is_none() {
            handle.position = offset;
        }
        Ok((offset - start) as u32)
    }

    /// Writes every buffer: at `at`, or else at the position, which moves.
    pub(super) fn write(
        &mut self,
        memory: &GuestMemory<'_>,
        fd: Fd,
        buffers: CiovecArray,
        at: Option<u64>,
    ) -> Call<u32> {
        let buffers = gather(buffers, |pointer| {
            memory.read(pointer).map(|iov| iov.buf.as_array(iov.buf_len))
        })?;
        self.write_bytes(fd, &[], at)?;
        let mut written = 0;
        for buffer in buffers {
            let bytes = memory.as_slice(buffer)?.ok_or(Errno::Notsup)?;
            self.write_bytes(fd, bytes, at.map(|at| at.saturating_add(written.into())))?;
            written += buffer.len();
        }
        Ok(written)
    }

    fn write_bytes(&mut self, fd: Fd, bytes: &[u8], at: Option<u64>) -> Call {
        let printed = (self.stdout.len() + self.stderr.len()) as u64;
        let stream = match self.descriptors.get(fd)? {
            Descriptor::Node(handle) if handle.writable => {
                if bytes.is_empty() {
                    return Ok(());
                }
                let size = self.tree.node(handle.inode).size();
                let start = at.unwrap_or(if handle.flags.contains(Fdflags::APPEND) {
                    size
                } else {
                    handle.position
                });
                let end = start.saturating_add(bytes.len() as u64);
                self.tree.resize(handle.inode, size.max(end))?[start as usize..end as usize]
                    .copy_from_slice(bytes);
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
        let limits = &self.watch.limits;
        let room = limits.stdout_mb.saturating_mul(MIB) - printed;
        let fitting = &bytes[..room.min(bytes.len() as u64) as usize];
        reserve(stream, fitting.len())?;
        stream.extend_from_slice(fitting);
        if fitting.len() < bytes.len() {
            Err(stop(Stop::at_limit(Cause::Stdout, limits)))
        } else {
            Ok(())
        }
    }

    pub(super) fn seek(&mut self, fd: Fd, distance: i64, whence: Whence) -> Call<u64> {
        let handle = self.descriptors.handle(fd, Errno::Spipe)?;
        let node = self.tree.node(handle.inode);
        let from = match whence {
            _ if node.is_folder() => return Err(Errno::Badf.into()),
            Whence::Set => 0,
            Whence::Cur => handle.position,
            Whence::End => node.size(),
        };
        let position =
            from.checked_add_signed(distance).filter(|&position| i64::try_from(position).is_ok());
        handle.position = position.ok_or(Errno::Inval)?;
        Ok(handle.position)
    }

    /// Entries from `cookie` on. The last one is cut off where the buffer ends, as WASI asks.
    pub(super) fn list(&mut self, fd: Fd, cookie: u64, buffer: &mut [u8]) -> Call<u32> {
        let handle = self.descriptors.handle(fd, Errno::Notdir)?;
        if cookie == 0 || handle.listing.is_empty() {
            handle.listing = self.tree.list(handle.inode)?;
        }
        let mut filled = 0;
        let entries =
            handle.listing.iter().zip(1_u64..).skip(usize::try_from(cookie).unwrap_or(usize::MAX));
        for ((name, inode, filetype), next_cookie) in entries {
            let length = (name.len() as u32).to_le_bytes();
            let filetype = [u8::from(*filetype), 0, 0, 0];
            for field in [
                &next_cookie.to_le_bytes()[..],
                &inode.to_le_bytes(),
                &length,
                &filetype,
                name.as_bytes(),
            ] {
                filled += copy_prefix(field, &mut buffer[filled..]);
            }
            if filled == buffer.len() {
                break;
            }
        }
        Ok(filled as u32)
    }
}

/// The buffers of a vectored call, whose lengths must add up to a count that the call can return.
fn gather<T: wiggle::GuestType>(
    vectors: GuestPtr<[T]>,
    buffer_at: impl Fn(GuestPtr<T>) -> Result<GuestPtr<[u8]>, wiggle::GuestError>,
) -> Call<Vec<GuestPtr<[u8]>>> {
    if vectors.len() > MAX_BUFFERS {
        return Err(Errno::Inval.into());
    }
    let buffers = vectors.iter().map(|vector| buffer_at(vector?)).collect::<Result<Vec<_>, _>>()?;
    buffers
        .iter()
        .try_fold(0_u32, |total, buffer| total.checked_add(buffer.len()))
        .ok_or(Errno::Inval)?;
    Ok(buffers)
}

/// Copies as much of `bytes` as fits, and returns how much that was.
pub fn copy_prefix(bytes: &[u8], buffer: &mut [u8]) -> usize {
    let length = bytes.len().min(buffer.len());
    buffer[..length].copy_from_slice(&bytes[..length]);
    length
}

/// A host that is short of memory aborts the run: another machine might have had enough.
pub fn reserve(bytes: &mut Vec<u8>, more: usize) -> Call {
    bytes
        .try_reserve(more)
        .map_err(|_| stop(Stop::new(Cause::Host, "the host could not provide memory")))
}
