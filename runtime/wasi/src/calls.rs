//! What each call does.

use dda_core::{Cause, Stop};
use rand_chacha::rand_core::Rng;

use crate::abi::Results::{self, Fdstat, Filestat, Nothing, Prestat, Sizes, U32, U64};
use crate::abi::{
    ALL_RIGHTS, Errno, FROM_POSITION, Fd, Filetype, MAY_LIST, MAY_READ, MAY_WRITE, trap,
};
use crate::descriptors::Descriptor;
use crate::tree::ROOT;
use crate::{Call, Failure, Memory, Reply, Sandbox};

/// How far each call moves the clocks, in nanoseconds.
const TICK: u64 = 1_000;
/// The only argument. It is not the variant's id, so renaming a variant changes nothing.
const PROGRAM_NAME: &[u8] = b"variant\0";
const SIGNALS: &str = "None Hup Int Quit Ill Trap Abrt Bus Fpe Kill Usr1 Segv Usr2 Pipe Alrm Term \
                       Chld Cont Stop Tstp Ttin Ttou Urg Xcpu Xfsz Vtalrm Prof Winch Poll Pwr Sys";
/// Whole words, so that random bytes run on from one piece to the next.
const RANDOM_PIECE: usize = 256;

impl Sandbox {
    /// The middle of [`Sandbox::call`], for an engine that checks arguments and stores results by
    /// itself. `inputs` are unsigned, within their bounds, and without the addresses for results.
    #[inline]
    pub fn answer(
        &mut self,
        name: &str,
        inputs: &[u64],
        memory: &mut dyn Memory,
    ) -> Result<Reply, Failure> {
        match (name, inputs) {
            ("proc_exit", &[code]) => Err(Stop::exit(code as u32).into()),
            ("proc_raise", &[signal]) => {
                let signal = SIGNALS.split(' ').nth(signal as usize).unwrap_or_default();
                Err(Stop::new(Cause::Trap, format!("it raised the signal {signal}")).into())
            }
            _ => {
                self.now = self.now.saturating_add(TICK);
                self.host.check()?;
                self.results(name, inputs, memory).map(Reply)
            }
        }
    }

    fn results(&mut self, name: &str, inputs: &[u64], memory: &mut dyn Memory) -> Call<Results> {
        Ok(match (name, inputs) {
            ("args_sizes_get", _) => Sizes(1, PROGRAM_NAME.len() as u64),
            ("environ_sizes_get", _) => Sizes(0, 0),
            ("clock_res_get", _) => U64(TICK),
            ("clock_time_get", _) => U64(self.now),
            ("poll_oneoff", &[awaited, events, count]) => {
                U32(self.poll(memory, awaited, events, count)?)
            }
            ("fd_read", &[fd, list, count]) => U32(self.read(memory, fd, (list, count), None)?),
            ("fd_pread", &[fd, list, count, at]) => {
                U32(self.read(memory, fd, (list, count), Some(at))?)
            }
            ("fd_write", &[fd, list, count]) => U32(self.write(memory, fd, (list, count), None)?),
            ("fd_pwrite", &[fd, list, count, at]) => {
                U32(self.write(memory, fd, (list, count), Some(at))?)
            }
            ("fd_seek", &[fd, distance, whence]) => U64(self.seek(fd, distance as i64, whence)?),
            ("fd_tell", &[fd]) => U64(self.seek(fd, 0, FROM_POSITION)?),
            ("fd_readdir", &[fd, buffer, room, cookie]) => {
                U32(self.list(memory, fd, (buffer, room), cookie)?)
            }
            ("fd_prestat_get", &[fd]) => {
                self.require_preopened(fd).map(|()| Prestat { name_length: 1 })?
            }
            ("fd_fdstat_get", &[fd]) => self.describe(fd)?,
            ("fd_filestat_get", &[fd]) => match self.descriptors.get(fd)? {
                Descriptor::Node(handle) => self.tree.stat(handle.inode),
                _ => Filestat {
                    device: 0,
                    inode: ROOT,
                    filetype: Filetype::Unknown,
                    links: 1,
                    size: 0,
                },
            },
            ("path_filestat_get", &[from, _, path, length]) => {
                let inode = self.place(memory, from, path, length)?.existing()?;
                self.tree.stat(inode)
            }
            ("path_open", &[from, _, path, length, how, rights, _, flags]) => {
                let place = self.place(memory, from, path, length)?;
                U32(self.open(&place, how, rights, flags)?)
            }
            _ => self.act(name, inputs, memory).map(|()| Nothing)?,
        })
    }

    /// The calls that have no results, or never succeed.
    fn act(&mut self, name: &str, inputs: &[u64], memory: &mut dyn Memory) -> Call {
        match (name, inputs) {
            ("environ_get" | "sched_yield", _) => {}
            ("args_get", &[list, text]) => {
                memory.store(list, &[(4, text)])?;
                memory.require(text, PROGRAM_NAME.len() as u64)?;
                memory.write(text, PROGRAM_NAME);
            }
            ("random_get", &[buffer, length]) => {
                memory.require(buffer, length)?;
                let mut piece = [0; RANDOM_PIECE];
                for done in (0..length).step_by(RANDOM_PIECE) {
                    let piece = &mut piece[..RANDOM_PIECE.min((length - done) as usize)];
                    self.random.fill_bytes(piece);
                    memory.write(buffer + done, piece);
                }
            }
            ("fd_prestat_dir_name", &[fd, buffer, room]) => {
                self.require_preopened(fd)?;
                if room == 0 {
                    return Err(Errno::Nametoolong.into());
                }
                memory.store(buffer, &[(1, b'/'.into())])?;
            }
            ("fd_close", &[fd]) => self.close(fd)?,
            ("fd_renumber", &[from, to]) => {
                self.descriptors.get(from)?;
                if from != to {
                    self.close(to)?;
                    let moved = self.descriptors.remove(from)?;
                    self.descriptors.insert(to, moved);
                }
            }
            ("fd_fdstat_set_flags", &[fd, flags]) => {
                if let Descriptor::Node(handle) = self.descriptors.get(fd)? {
                    handle.flags = flags;
                }
            }
            ("fd_filestat_set_size", &[fd, size]) => {
                let inode = self.writable(fd)?;
                self.tree.resize(inode, size)?;
            }
            ("fd_allocate", &[fd, at, length]) => {
                let inode = self.writable(fd)?;
                let size = self.tree.node(inode).size().max(at.saturating_add(length));
                self.tree.resize(inode, size)?;
            }
            ("fd_filestat_set_times", &[fd, ..]) => {
                self.tree
                    .node(self.descriptors.handle(fd, Errno::Badf)?.inode)
                    .require_writable()?;
            }
            ("fd_advise" | "fd_datasync" | "fd_sync", &[fd, ..]) => {
                self.descriptors.get(fd).map(drop)?
            }
            ("path_create_directory", &[from, path, length]) => {
                let place = self.place(memory, from, path, length)?;
                self.tree.create(&place, Filetype::Directory)?;
            }
            ("path_remove_directory", &[from, path, length]) => {
                let place = self.place(memory, from, path, length)?;
                self.tree.remove(&place, Filetype::Directory)?;
            }
            ("path_unlink_file", &[from, path, length]) => {
                let place = self.place(memory, from, path, length)?;
                self.tree.remove(&place, Filetype::RegularFile)?;
            }
            ("path_rename", &[from, old, old_length, to, new, new_length]) => {
                let old = self.place(memory, from, old, old_length)?;
                let new = self.place(memory, to, new, new_length)?;
                self.tree.rename(&old, &new)?;
            }
            ("path_filestat_set_times", &[from, _, path, length, ..]) => {
                let inode = self.place(memory, from, path, length)?.existing()?;
                self.tree.node(inode).require_writable()?;
            }
            ("path_readlink", &[from, path, length, ..]) => {
                self.place(memory, from, path, length)?.existing()?;
                // "Not a link", which is what `realpath` needs to hear.
                return Err(Errno::Inval.into());
            }
            ("fd_fdstat_set_rights" | "path_link", &[fd, ..])
            | ("path_symlink", &[_, _, fd, ..]) => {
                self.descriptors.get(fd).and(Err(Errno::Notsup.into()))?
            }
            ("sock_accept" | "sock_recv" | "sock_send" | "sock_shutdown", &[fd, ..]) => {
                self.descriptors.get(fd).and(Err(Errno::Notsock.into()))?
            }
            _ => return Err(trap("it made a call that WASI does not have").into()),
        }
        Ok(())
    }

    fn require_preopened(&mut self, fd: Fd) -> Call {
        let preopened = self.descriptors.handle(fd, Errno::Badf)?.preopened;
        if preopened { Ok(()) } else { Err(Errno::Badf.into()) }
    }

    fn describe(&mut self, fd: Fd) -> Call<Results> {
        let (filetype, flags, rights) = match self.descriptors.get(fd)? {
            Descriptor::Stdin => (Filetype::Unknown, 0, MAY_READ),
            Descriptor::Stdout | Descriptor::Stderr => (Filetype::Unknown, 0, MAY_WRITE),
            Descriptor::Node(handle) => {
                let unreadable = if handle.readable { 0 } else { MAY_READ | MAY_LIST };
                let unwritable = if handle.writable { 0 } else { MAY_WRITE };
                let rights = ALL_RIGHTS & !(unreadable | unwritable);
                (self.tree.node(handle.inode).filetype(), handle.flags, rights)
            }
        };
        Ok(Fdstat { filetype, flags, rights })
    }
}
