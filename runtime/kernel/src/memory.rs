//! The memory limit. A guest never sees a refused allocation: the run stops instead.

use dda_core::{Cause, Limits, MIB, Stop};
use wasmtime::ResourceLimiter;

/// What a table element counts as, whatever it takes on this machine.
const TABLE_ELEMENT_BYTES: u64 = 8;

pub struct MemoryLimit {
    limits: Limits,
    used: u64,
}

impl MemoryLimit {
    pub fn new(limits: Limits) -> Self {
        Self { limits, used: 0 }
    }

    fn grow(
        &mut self,
        (current, desired): (usize, usize),
        maximum: Option<usize>,
        unit: u64,
    ) -> wasmtime::Result<bool> {
        let more = (desired.saturating_sub(current) as u64).saturating_mul(unit);
        let used = self.used.saturating_add(more);
        let address_space = Limits::MAX_MEMORY_MB * MIB;
        // A maximum that the module declares is its own doing, and the same under any limit.
        if maximum.is_some_and(|maximum| desired > maximum && (maximum as u64) < address_space) {
            return Ok(false);
        }
        if used > self.limits.memory_mb.saturating_mul(MIB).min(address_space) {
            return Err(Stop::at_limit(Cause::Memory, &self.limits).into());
        }
        self.used = used;
        Ok(true)
    }
}

impl ResourceLimiter for MemoryLimit {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow((current, desired), maximum, 1)
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        maximum: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow((current, desired), maximum, TABLE_ELEMENT_BYTES)
    }

    fn memory_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        Err(host_is_short(&error))
    }

    fn table_grow_failed(&mut self, error: wasmtime::Error) -> wasmtime::Result<()> {
        Err(host_is_short(&error))
    }
}

/// Asks for huge pages beyond a guest's first few megabytes. Large hash tables then miss the TLB less.
#[cfg(target_os = "linux")]
pub fn prefer_huge_pages(memory: &mut [u8]) {
    let small = memory.len() + 8 * MIB as usize;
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
