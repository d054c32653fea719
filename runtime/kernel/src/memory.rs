//! A guest's memory on this machine: growing it within the limit, and its pages.

use dda_core::{Cause, Stop};
use wasmtime::ResourceLimiter;

use crate::binding::Guest;

impl ResourceLimiter for Guest {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(self.memory_limit.grow_memory(
            current as u64,
            desired as u64,
            maximum.map(|most| most as u64),
        )?)
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        Ok(self.memory_limit.grow_table(
            current as u64,
            desired as u64,
            maximum.map(|most| most as u64),
        )?)
    }

    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        Err(host_is_short(&error))
    }

    fn table_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        Err(host_is_short(&error))
    }
}

/// Asks for huge pages beyond a guest's first few megabytes. Large hash tables then miss the TLB less,
/// and Python's image is copied in with few faults.
#[cfg(target_os = "linux")]
pub fn prefer_huge_pages(memory: &mut [u8]) {
    use dda_core::{Limits, MIB};

    let small = if memory.len() > 32 * MIB as usize { 0 } else { memory.len() + 8 * MIB as usize };
    let rest = ((Limits::MAX_MEMORY_MB * MIB) as usize).saturating_sub(small);
    let (start, advice) =
        (memory.as_mut_ptr().wrapping_add(small), rustix::mm::Advice::LinuxHugepage);
    // SAFETY: this advice changes neither the contents nor the protection of any page, and wasmtime
    // reserves the whole address space of a memory.
    #[allow(unsafe_code)]
    unsafe { rustix::mm::madvise(start.cast(), rest, advice) }.ok();
}

#[cfg(not(target_os = "linux"))]
pub fn prefer_huge_pages(_memory: &mut [u8]) {}

fn host_is_short(error: &wasmtime::Error) -> wasmtime::Error {
    Stop::new(Cause::Host, format!("the host could not provide memory: {error}")).into()
}
