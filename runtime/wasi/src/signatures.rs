//! Calls as a guest makes them: by name, with integers.

use dda_core::Stop;

use crate::abi::{ALL_RIGHTS, CLOCKS, trap};
use crate::{Failure, Memory, Sandbox};
use Parameter::{Below, I32, I64, Out, Rights};

/// What a call takes in one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// Any `i32`.
    I32,
    /// Any `i64`.
    I64,
    /// An `i32` that is a choice or a set of flags, and so less than this.
    Below(u64),
    /// An `i64` that is a set of rights.
    Rights,
    /// An `i32` that is the address for a result. These come last.
    Out,
}

const FD_FLAGS: Parameter = Below(1 << 5);
const TIME_FLAGS: Parameter = Below(1 << 4);
const LOOKUP: Parameter = Below(1 << 1);

/// All that a guest may import from `wasi_snapshot_preview1`. Each returns an `i32`, but `proc_exit`.
pub const CALLS: [(&str, &[Parameter]); 46] = [
    ("args_get", &[I32, I32]),
    ("args_sizes_get", &[Out, Out]),
    ("clock_res_get", &[Below(CLOCKS), Out]),
    ("clock_time_get", &[Below(CLOCKS), I64, Out]),
    ("environ_get", &[I32, I32]),
    ("environ_sizes_get", &[Out, Out]),
    ("fd_advise", &[I32, I64, I64, Below(6)]),
    ("fd_allocate", &[I32, I64, I64]),
    ("fd_close", &[I32]),
    ("fd_datasync", &[I32]),
    ("fd_fdstat_get", &[I32, Out]),
    ("fd_fdstat_set_flags", &[I32, FD_FLAGS]),
    ("fd_fdstat_set_rights", &[I32, Rights, Rights]),
    ("fd_filestat_get", &[I32, Out]),
    ("fd_filestat_set_size", &[I32, I64]),
    ("fd_filestat_set_times", &[I32, I64, I64, TIME_FLAGS]),
    ("fd_pread", &[I32, I32, I32, I64, Out]),
    ("fd_prestat_dir_name", &[I32, I32, I32]),
    ("fd_prestat_get", &[I32, Out]),
    ("fd_pwrite", &[I32, I32, I32, I64, Out]),
    ("fd_read", &[I32, I32, I32, Out]),
    ("fd_readdir", &[I32, I32, I32, I64, Out]),
    ("fd_renumber", &[I32, I32]),
    ("fd_seek", &[I32, I64, Below(3), Out]),
    ("fd_sync", &[I32]),
    ("fd_tell", &[I32, Out]),
    ("fd_write", &[I32, I32, I32, Out]),
    ("path_create_directory", &[I32, I32, I32]),
    ("path_filestat_get", &[I32, LOOKUP, I32, I32, Out]),
    ("path_filestat_set_times", &[I32, LOOKUP, I32, I32, I64, I64, TIME_FLAGS]),
    ("path_link", &[I32, LOOKUP, I32, I32, I32, I32, I32]),
    ("path_open", &[I32, LOOKUP, I32, I32, Below(1 << 4), Rights, Rights, FD_FLAGS, Out]),
    ("path_readlink", &[I32, I32, I32, I32, I32, Out]),
    ("path_remove_directory", &[I32, I32, I32]),
    ("path_rename", &[I32, I32, I32, I32, I32, I32]),
    ("path_symlink", &[I32, I32, I32, I32, I32]),
    ("path_unlink_file", &[I32, I32, I32]),
    ("poll_oneoff", &[I32, I32, I32, Out]),
    ("proc_exit", &[I32]),
    ("proc_raise", &[Below(31)]),
    ("random_get", &[I32, I32]),
    ("sched_yield", &[]),
    ("sock_accept", &[I32, FD_FLAGS, Out]),
    ("sock_recv", &[I32, I32, I32, Below(1 << 2), Out, Out]),
    ("sock_send", &[I32, I32, I32, Below(1 << 16), Out]),
    ("sock_shutdown", &[I32, Below(1 << 2)]),
];

impl Sandbox {
    /// Makes one of [`CALLS`], and returns its error number, which is 0 for success. An `i32` may be
    /// widened with or without its sign.
    pub fn call(
        &mut self,
        name: &str,
        arguments: &[i64],
        memory: &mut dyn Memory,
    ) -> Result<u16, Stop> {
        let known = CALLS.iter().find(|call| call.0 == name && call.1.len() == arguments.len());
        let (_, parameters) =
            known.ok_or_else(|| trap("it made a call that WASI does not have"))?;
        let (mut inputs, mut addresses) = (Vec::new(), Vec::new());
        for (parameter, &argument) in parameters.iter().zip(arguments) {
            let (wide, narrow) = (argument as u64, u64::from(argument as u32));
            match *parameter {
                I32 => inputs.push(narrow),
                I64 => inputs.push(wide),
                Below(bound) if narrow < bound => inputs.push(narrow),
                Rights if wide <= ALL_RIGHTS => inputs.push(wide),
                Below(_) | Rights => return Err(trap("it gave a call an unknown flag or choice")),
                Out => addresses.push(narrow),
            }
        }
        addresses.resize(2, 0);
        match self.answer(name, &inputs, memory) {
            Ok(reply) => reply.store(memory, [addresses[0], addresses[1]]).map(|()| 0),
            Err(Failure::Errno(errno)) => Ok(errno),
            Err(Failure::Stop(stop)) => Err(stop),
        }
    }
}
