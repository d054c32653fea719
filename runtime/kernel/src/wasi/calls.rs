//! The 46 calls of WASI preview 1.

use dda_core::{Cause, Stop};
use rand_chacha::rand_core::Rng;
use wasmtime_wasi::p1::types::*;
use wasmtime_wasi::p1::wasi_snapshot_preview1::WasiSnapshotPreview1;
use wiggle::{GuestMemory as Memory, GuestPtr as Ptr};

use super::descriptors::Descriptor;
use super::{Call, Sandbox, TICK, stop};

/// The only argument. It is not the variant's id, so renaming a variant changes nothing.
const PROGRAM_NAME: &[u8] = b"variant\0";

impl Sandbox {
    /// For calls that have nothing to do here but check their descriptor.
    fn accept(&mut self, fd: Fd) -> Call {
        self.tick()?;
        self.descriptors.get(fd).map(drop)
    }

    fn refuse<T>(&mut self, fd: Fd, errno: Errno) -> Call<T> {
        self.accept(fd)?;
        Err(errno.into())
    }

    fn require_preopened(&mut self, fd: Fd) -> Call {
        self.tick()?;
        if self.descriptors.handle(fd, Errno::Badf)?.preopened {
            Ok(())
        } else {
            Err(Errno::Badf.into())
        }
    }
}

impl WasiSnapshotPreview1 for Sandbox {
    // No call copies a guest's data without a bound of its own.
    fn set_hostcall_fuel(&mut self, _: usize) {}

    fn args_get(&mut self, memory: &mut Memory<'_>, argv: Ptr<Ptr<u8>>, text: Ptr<u8>) -> Call {
        self.tick()?;
        memory.write(argv, text)?;
        Ok(memory.copy_from_slice(PROGRAM_NAME, text.as_array(PROGRAM_NAME.len() as u32))?)
    }

    fn args_sizes_get(&mut self, _: &mut Memory<'_>) -> Call<(Size, Size)> {
        self.tick().map(|()| (1, PROGRAM_NAME.len() as u32))
    }

    fn environ_get(&mut self, _: &mut Memory<'_>, _: Ptr<Ptr<u8>>, _: Ptr<u8>) -> Call {
        self.tick()
    }

    fn environ_sizes_get(&mut self, _: &mut Memory<'_>) -> Call<(Size, Size)> {
        self.tick().map(|()| (0, 0))
    }

    fn clock_res_get(&mut self, _: &mut Memory<'_>, _: Clockid) -> Call<Timestamp> {
        self.tick().map(|()| TICK)
    }

    fn clock_time_get(&mut self, _: &mut Memory<'_>, _: Clockid, _: Timestamp) -> Call<Timestamp> {
        self.tick().map(|()| self.now)
    }

    fn random_get(&mut self, memory: &mut Memory<'_>, buffer: Ptr<u8>, length: Size) -> Call {
        self.tick()?;
        self.random.fill_bytes(memory.as_slice_mut(buffer.as_array(length))?.ok_or(Errno::Notsup)?);
        Ok(())
    }

    async fn poll_oneoff(
        &mut self,
        memory: &mut Memory<'_>,
        awaited: Ptr<Subscription>,
        events: Ptr<Event>,
        count: Size,
    ) -> Call<Size> {
        self.tick()?;
        self.poll(memory, awaited.as_array(count), events)
    }

    fn sched_yield(&mut self, _: &mut Memory<'_>) -> Call {
        self.tick()
    }

    fn proc_exit(&mut self, _: &mut Memory<'_>, code: Exitcode) -> wasmtime::Error {
        Stop::exit(code).into()
    }

    fn proc_raise(&mut self, _: &mut Memory<'_>, signal: Signal) -> Call {
        Err(stop(Stop::new(Cause::Trap, format!("it raised the signal {signal:?}"))))
    }

    fn fd_prestat_get(&mut self, _: &mut Memory<'_>, fd: Fd) -> Call<Prestat> {
        self.require_preopened(fd).map(|()| Prestat::Dir(PrestatDir { pr_name_len: 1 }))
    }

    fn fd_prestat_dir_name(
        &mut self,
        memory: &mut Memory<'_>,
        fd: Fd,
        name: Ptr<u8>,
        room: Size,
    ) -> Call {
        self.require_preopened(fd)?;
        if room == 0 { Err(Errno::Nametoolong.into()) } else { Ok(memory.write(name, b'/')?) }
    }

    async fn fd_close(&mut self, _: &mut Memory<'_>, fd: Fd) -> Call {
        self.tick()?;
        self.close(fd)
    }

    async fn fd_renumber(&mut self, _: &mut Memory<'_>, from: Fd, to: Fd) -> Call {
        self.accept(from)?;
        if from != to {
            self.close(to)?;
            let moved = self.descriptors.remove(from)?;
            self.descriptors.insert(to, moved);
        }
        Ok(())
    }

    async fn fd_read(
        &mut self,
        memory: &mut Memory<'_>,
        fd: Fd,
        buffers: IovecArray,
    ) -> Call<Size> {
        self.tick()?;
        self.read(memory, fd, buffers, None)
    }

    async fn fd_pread(
        &mut self,
        memory: &mut Memory<'_>,
        fd: Fd,
        buffers: IovecArray,
        at: Filesize,
    ) -> Call<Size> {
        self.tick()?;
        self.read(memory, fd, buffers, Some(at))
    }

    async fn fd_write(
        &mut self,
        memory: &mut Memory<'_>,
        fd: Fd,
        buffers: CiovecArray,
    ) -> Call<Size> {
        self.tick()?;
        self.write(memory, fd, buffers, None)
    }

    async fn fd_pwrite(
        &mut self,
        memory: &mut Memory<'_>,
        fd: Fd,
        buffers: CiovecArray,
        at: Filesize,
    ) -> Call<Size> {
        self.tick()?;
        self.write(memory, fd, buffers, Some(at))
    }

    async fn fd_seek(
        &mut self,
        _: &mut Memory<'_>,
        fd: Fd,
        distance: Filedelta,
        whence: Whence,
    ) -> Call<Filesize> {
        self.tick()?;
        self.seek(fd, distance, whence)
    }

    fn fd_tell(&mut self, _: &mut Memory<'_>, fd: Fd) -> Call<Filesize> {
        self.tick()?;
        self.seek(fd, 0, Whence::Cur)
    }

    async fn fd_readdir(
        &mut self,
        memory: &mut Memory<'_>,
        fd: Fd,
        buffer: Ptr<u8>,
        length: Size,
        cookie: Dircookie,
    ) -> Call<Size> {
        self.tick()?;
        self.list(fd, cookie, memory.as_slice_mut(buffer.as_array(length))?.ok_or(Errno::Notsup)?)
    }

    async fn fd_fdstat_get(&mut self, _: &mut Memory<'_>, fd: Fd) -> Call<Fdstat> {
        self.tick()?;
        let (fs_filetype, fs_flags, fs_rights_base) = match self.descriptors.get(fd)? {
            Descriptor::Stdin => (Filetype::Unknown, Fdflags::empty(), Rights::FD_READ),
            Descriptor::Stdout | Descriptor::Stderr => {
                (Filetype::Unknown, Fdflags::empty(), Rights::FD_WRITE)
            }
            Descriptor::Node(handle) => {
                let mut rights = Rights::all();
                rights.set(Rights::FD_READ | Rights::FD_READDIR, handle.readable);
                rights.set(Rights::FD_WRITE, handle.writable);
                (self.tree.node(handle.inode).filetype(), handle.flags, rights)
            }
        };
        Ok(Fdstat { fs_filetype, fs_flags, fs_rights_base, fs_rights_inheriting: Rights::all() })
    }

    fn fd_fdstat_set_flags(&mut self, _: &mut Memory<'_>, fd: Fd, flags: Fdflags) -> Call {
        self.tick()?;
        if let Descriptor::Node(handle) = self.descriptors.get(fd)? {
            handle.flags = flags;
        }
        Ok(())
    }

    fn fd_fdstat_set_rights(&mut self, _: &mut Memory<'_>, fd: Fd, _: Rights, _: Rights) -> Call {
        self.refuse(fd, Errno::Notsup)
    }

    async fn fd_filestat_get(&mut self, _: &mut Memory<'_>, fd: Fd) -> Call<Filestat> {
        self.tick()?;
        Ok(match self.descriptors.get(fd)? {
            Descriptor::Node(handle) => self.tree.stat(handle.inode),
            _ => Filestat {
                dev: 0,
                filetype: Filetype::Unknown,
                ..self.tree.stat(super::tree::ROOT)
            },
        })
    }

    async fn fd_filestat_set_size(&mut self, _: &mut Memory<'_>, fd: Fd, size: Filesize) -> Call {
        self.tick()?;
        let inode = self.writable(fd)?;
        self.tree.resize(inode, size).map(drop)
    }

    fn fd_allocate(&mut self, _: &mut Memory<'_>, fd: Fd, at: Filesize, length: Filesize) -> Call {
        self.tick()?;
        let inode = self.writable(fd)?;
        let size = self.tree.node(inode).size().max(at.saturating_add(length));
        self.tree.resize(inode, size).map(drop)
    }

    async fn fd_filestat_set_times(
        &mut self,
        _: &mut Memory<'_>,
        fd: Fd,
        _: Timestamp,
        _: Timestamp,
        _: Fstflags,
    ) -> Call {
        self.tick()?;
        self.tree.node(self.descriptors.handle(fd, Errno::Badf)?.inode).require_writable()
    }

    async fn fd_advise(
        &mut self,
        _: &mut Memory<'_>,
        fd: Fd,
        _: Filesize,
        _: Filesize,
        _: Advice,
    ) -> Call {
        self.accept(fd)
    }

    async fn fd_datasync(&mut self, _: &mut Memory<'_>, fd: Fd) -> Call {
        self.accept(fd)
    }

    async fn fd_sync(&mut self, _: &mut Memory<'_>, fd: Fd) -> Call {
        self.accept(fd)
    }

    async fn path_open(
        &mut self,
        memory: &mut Memory<'_>,
        from: Fd,
        _: Lookupflags,
        path: Ptr<str>,
        how: Oflags,
        rights: Rights,
        _: Rights,
        flags: Fdflags,
    ) -> Call<Fd> {
        self.tick()?;
        let place = self.place(memory, from, path)?;
        self.open(&place, how, rights, flags)
    }

    async fn path_create_directory(
        &mut self,
        memory: &mut Memory<'_>,
        from: Fd,
        path: Ptr<str>,
    ) -> Call {
        self.tick()?;
        let place = self.place(memory, from, path)?;
        self.tree.create(&place, Filetype::Directory).map(drop)
    }

    async fn path_remove_directory(
        &mut self,
        memory: &mut Memory<'_>,
        from: Fd,
        path: Ptr<str>,
    ) -> Call {
        self.tick()?;
        let place = self.place(memory, from, path)?;
        self.tree.remove(&place, Filetype::Directory)
    }

    async fn path_unlink_file(
        &mut self,
        memory: &mut Memory<'_>,
        from: Fd,
        path: Ptr<str>,
    ) -> Call {
        self.tick()?;
        let place = self.place(memory, from, path)?;
        self.tree.remove(&place, Filetype::RegularFile)
    }

    async fn path_rename(
        &mut self,
        memory: &mut Memory<'_>,
        from: Fd,
        old: Ptr<str>,
        to: Fd,
        new: Ptr<str>,
    ) -> Call {
        self.tick()?;
        let (old, new) = (self.place(memory, from, old)?, self.place(memory, to, new)?);
        self.tree.rename(&old, &new)
    }

    async fn path_filestat_get(
        &mut self,
        memory: &mut Memory<'_>,
        from: Fd,
        _: Lookupflags,
        path: Ptr<str>,
    ) -> Call<Filestat> {
        self.tick()?;
        let inode = self.place(memory, from, path)?.existing()?;
        Ok(self.tree.stat(inode))
    }

    async fn path_filestat_set_times(
        &mut self,
        memory: &mut Memory<'_>,
        from: Fd,
        _: Lookupflags,
        path: Ptr<str>,
        _: Timestamp,
        _: Timestamp,
        _: Fstflags,
    ) -> Call {
        self.tick()?;
        let inode = self.place(memory, from, path)?.existing()?;
        self.tree.node(inode).require_writable()
    }

    async fn path_readlink(
        &mut self,
        memory: &mut Memory<'_>,
        from: Fd,
        path: Ptr<str>,
        _: Ptr<u8>,
        _: Size,
    ) -> Call<Size> {
        self.tick()?;
        self.place(memory, from, path)?.existing()?;
        // "Not a link", which is what `realpath` needs to hear.
        Err(Errno::Inval.into())
    }

    async fn path_link(
        &mut self,
        _: &mut Memory<'_>,
        fd: Fd,
        _: Lookupflags,
        _: Ptr<str>,
        _: Fd,
        _: Ptr<str>,
    ) -> Call {
        self.refuse(fd, Errno::Notsup)
    }

    async fn path_symlink(&mut self, _: &mut Memory<'_>, _: Ptr<str>, fd: Fd, _: Ptr<str>) -> Call {
        self.refuse(fd, Errno::Notsup)
    }

    fn sock_accept(&mut self, _: &mut Memory<'_>, fd: Fd, _: Fdflags) -> Call<Fd> {
        self.refuse(fd, Errno::Notsock)
    }

    fn sock_recv(
        &mut self,
        _: &mut Memory<'_>,
        fd: Fd,
        _: IovecArray,
        _: Riflags,
    ) -> Call<(Size, Roflags)> {
        self.refuse(fd, Errno::Notsock)
    }

    fn sock_send(&mut self, _: &mut Memory<'_>, fd: Fd, _: CiovecArray, _: Siflags) -> Call<Size> {
        self.refuse(fd, Errno::Notsock)
    }

    fn sock_shutdown(&mut self, _: &mut Memory<'_>, fd: Fd, _: Sdflags) -> Call {
        self.refuse(fd, Errno::Notsock)
    }
}
