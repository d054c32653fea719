//! wasmtime-wasi's side of each call. It links the imports, checks the arguments and stores the
//! results; what a call does is decided by [`dda_wasi`].

use dda_wasi::{Failure, MemoryLimit, Sandbox};
use wasmtime_wasi::p1::types::*;
use wasmtime_wasi::p1::wasi_snapshot_preview1::WasiSnapshotPreview1;
use wiggle::{GuestMemory, GuestPtr as Ptr, GuestType};

/// What wasmtime holds for one run.
pub struct Guest {
    pub sandbox: Sandbox,
    pub memory_limit: MemoryLimit,
    /// Those of the present call. Kept, so that a call need not allocate.
    inputs: Vec<u64>,
}

impl Guest {
    pub fn new(job: &dda_core::Job, host: impl dda_wasi::Host + 'static) -> Self {
        let sandbox = Sandbox::new(job, Box::new(host));
        Self { sandbox, memory_limit: MemoryLimit::new(job.limits), inputs: Vec::new() }
    }

    fn answer(
        &mut self,
        name: &str,
        memory: &mut GuestMemory<'_>,
        results: &mut Results,
    ) -> Result<(), Error> {
        let GuestMemory::Unshared(memory) = memory else { return Err(Errno::Notsup.into()) };
        let answered = self.sandbox.answer(name, &self.inputs, memory).and_then(|reply| {
            Ok(reply.store(&mut &mut results.bytes[..], [0, RESULT_BYTES.into()])?)
        });
        match answered {
            Ok(()) => Ok(()),
            Err(Failure::Errno(errno)) => Err(Errno::try_from(errno)?.into()),
            Err(Failure::Stop(stop)) => Err(Error::trap(stop.into())),
        }
    }
}

const RESULT_BYTES: u32 = 64;

/// A call's results as [`dda_wasi`] lays them out, so that this engine and any other get the same.
#[repr(C, align(8))]
struct Results {
    bytes: [u8; 2 * RESULT_BYTES as usize],
    taken: u32,
}

impl Results {
    fn take<T: GuestType>(&mut self) -> Result<T, Error> {
        let at = Ptr::new(self.taken * RESULT_BYTES);
        self.taken += 1;
        Ok(GuestMemory::Unshared(&mut self.bytes).read(at)?)
    }
}

/// An argument, as the integers that the guest passed for it.
trait Argument {
    fn add_to(self, inputs: &mut Vec<u64>);
}

macro_rules! arguments {
    ($($($type:ty),+ => |$value:ident| $integers:expr;)*) => {$($(
        impl Argument for $type {
            fn add_to(self, inputs: &mut Vec<u64>) {
                let $value = self;
                inputs.extend($integers.map(u64::from));
            }
        }
    )+)*};
}

arguments! {
    u16, u32, u64 => |number| [number];
    i64 => |number| [number as u64];
    Fd, Clockid => |number| [u32::from(number)];
    Advice, Signal, Whence => |choice| [u8::from(choice)];
    Fdflags, Fstflags, Lookupflags, Oflags, Riflags, Rights, Sdflags => |flags| [flags.bits()];
    Ptr<u8>, Ptr<Ptr<u8>>, Ptr<Subscription>, Ptr<Event> => |pointer| [pointer.offset()];
    Ptr<str>, IovecArray, CiovecArray => |list| [list.offset_base(), list.len()];
}

/// Each line is a method of the trait: its arguments, its results, and whether it is `async`.
macro_rules! calls {
    ($($name:ident($($argument:ident: $type:ty),*) -> ($($result:ty),*) $($async:ident)?;)*) => {$(
        #[allow(unused_parens)]
        $($async)? fn $name(
            &mut self,
            memory: &mut GuestMemory<'_>,
            $($argument: $type),*
        ) -> Result<($($result),*), Error> {
            self.inputs.clear();
            $($argument.add_to(&mut self.inputs);)*
            let mut results = Results { bytes: [0; _], taken: 0 };
            self.answer(stringify!($name), memory, &mut results)?;
            let taken = ($(results.take::<$result>()?),*);
            Ok(taken)
        }
    )*};
}

impl WasiSnapshotPreview1 for Guest {
    // No call copies a guest's data without a bound of its own.
    fn set_hostcall_fuel(&mut self, _: usize) {}

    fn proc_exit(&mut self, _: &mut GuestMemory<'_>, code: Exitcode) -> wasmtime::Error {
        dda_core::Stop::exit(code).into()
    }

    calls! {
        args_get(list: Ptr<Ptr<u8>>, text: Ptr<u8>) -> ();
        args_sizes_get() -> (Size, Size);
        clock_res_get(id: Clockid) -> (Timestamp);
        clock_time_get(id: Clockid, precision: Timestamp) -> (Timestamp);
        environ_get(list: Ptr<Ptr<u8>>, text: Ptr<u8>) -> ();
        environ_sizes_get() -> (Size, Size);
        fd_advise(fd: Fd, at: Filesize, length: Filesize, advice: Advice) -> () async;
        fd_allocate(fd: Fd, at: Filesize, length: Filesize) -> ();
        fd_close(fd: Fd) -> () async;
        fd_datasync(fd: Fd) -> () async;
        fd_fdstat_get(fd: Fd) -> (Fdstat) async;
        fd_fdstat_set_flags(fd: Fd, flags: Fdflags) -> ();
        fd_fdstat_set_rights(fd: Fd, rights: Rights, inherited: Rights) -> ();
        fd_filestat_get(fd: Fd) -> (Filestat) async;
        fd_filestat_set_size(fd: Fd, size: Filesize) -> () async;
        fd_filestat_set_times(fd: Fd, read: Timestamp, changed: Timestamp, which: Fstflags) -> () async;
        fd_pread(fd: Fd, buffers: IovecArray, at: Filesize) -> (Size) async;
        fd_prestat_dir_name(fd: Fd, buffer: Ptr<u8>, room: Size) -> ();
        fd_prestat_get(fd: Fd) -> (Prestat);
        fd_pwrite(fd: Fd, buffers: CiovecArray, at: Filesize) -> (Size) async;
        fd_read(fd: Fd, buffers: IovecArray) -> (Size) async;
        fd_readdir(fd: Fd, buffer: Ptr<u8>, room: Size, cookie: Dircookie) -> (Size) async;
        fd_renumber(from: Fd, to: Fd) -> () async;
        fd_seek(fd: Fd, distance: Filedelta, whence: Whence) -> (Filesize) async;
        fd_sync(fd: Fd) -> () async;
        fd_tell(fd: Fd) -> (Filesize);
        fd_write(fd: Fd, buffers: CiovecArray) -> (Size) async;
        path_create_directory(from: Fd, path: Ptr<str>) -> () async;
        path_filestat_get(from: Fd, lookup: Lookupflags, path: Ptr<str>) -> (Filestat) async;
        path_filestat_set_times(from: Fd, lookup: Lookupflags, path: Ptr<str>, read: Timestamp,
            changed: Timestamp, which: Fstflags) -> () async;
        path_link(from: Fd, lookup: Lookupflags, old: Ptr<str>, to: Fd, new: Ptr<str>) -> () async;
        path_open(from: Fd, lookup: Lookupflags, path: Ptr<str>, how: Oflags, rights: Rights,
            inherited: Rights, flags: Fdflags) -> (Fd) async;
        path_readlink(from: Fd, path: Ptr<str>, buffer: Ptr<u8>, room: Size) -> (Size) async;
        path_remove_directory(from: Fd, path: Ptr<str>) -> () async;
        path_rename(from: Fd, old: Ptr<str>, to: Fd, new: Ptr<str>) -> () async;
        path_symlink(old: Ptr<str>, to: Fd, new: Ptr<str>) -> () async;
        path_unlink_file(from: Fd, path: Ptr<str>) -> () async;
        poll_oneoff(awaited: Ptr<Subscription>, events: Ptr<Event>, count: Size) -> (Size) async;
        proc_raise(signal: Signal) -> ();
        random_get(buffer: Ptr<u8>, length: Size) -> ();
        sched_yield() -> ();
        sock_accept(fd: Fd, flags: Fdflags) -> (Fd);
        sock_recv(fd: Fd, buffers: IovecArray, flags: Riflags) -> (Size, Roflags);
        sock_send(fd: Fd, buffers: CiovecArray, flags: Siflags) -> (Size);
        sock_shutdown(fd: Fd, how: Sdflags) -> ();
    }
}

#[cfg(test)]
mod tests;
