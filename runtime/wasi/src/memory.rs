//! The guest's memory: reaching into it, and its limit.

use dda_core::{Cause, Limits, MIB, Stop};

use crate::abi::trap;

/// What a table element counts as, whatever it takes on this machine.
const TABLE_ELEMENT_BYTES: u64 = 8;

/// The memory that the guest exports. Every range that is passed in lies within its size.
pub trait Memory {
    /// In bytes.
    fn size(&self) -> u64;
    /// Fills `bytes` from the address `at`.
    fn read(&self, at: u64, bytes: &mut [u8]);
    /// Copies `bytes` to the address `at`.
    fn write(&mut self, at: u64, bytes: &[u8]);
}

impl Memory for &mut [u8] {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read(&self, at: u64, bytes: &mut [u8]) {
        bytes.copy_from_slice(&self[at as usize..][..bytes.len()]);
    }

    fn write(&mut self, at: u64, bytes: &[u8]) {
        self[at as usize..][..bytes.len()].copy_from_slice(bytes);
    }
}

impl dyn Memory + '_ {
    #[inline]
    pub(crate) fn require(&self, at: u64, length: u64) -> Result<(), Stop> {
        if at + length > self.size() {
            return Err(trap("it gave a call an address outside its memory"));
        }
        Ok(())
    }

    /// A width is a power of two, so masks stand in for divisions here and below.
    #[inline]
    fn require_number(&self, at: u64, width: u64) -> Result<(), Stop> {
        if at & (width - 1) != 0 {
            return Err(trap("it gave a call an address that is not aligned"));
        }
        self.require(at, width)
    }

    /// The number of `width` bytes at `at`.
    pub(crate) fn load(&self, at: u64, width: u64) -> Result<u64, Stop> {
        self.require_number(at, width)?;
        let mut bytes = [0; 8];
        self.read(at, &mut bytes[..width as usize]);
        Ok(u64::from_le_bytes(bytes))
    }

    /// Writes a record, given the width and value of each field. Its padding is left as it was.
    #[inline(always)]
    pub(crate) fn store(&mut self, at: u64, fields: &[(u64, u64)]) -> Result<(), Stop> {
        let mut offset = 0;
        for &(width, value) in fields {
            offset = (offset + width - 1) & !(width - 1);
            self.require_number(at + offset, width)?;
            self.write(at + offset, &value.to_le_bytes()[..width as usize]);
            offset += width;
        }
        Ok(())
    }
}

/// The limit on a run's memory and tables together. A guest never sees it refuse: the run stops.
pub struct MemoryLimit {
    limits: Limits,
    used: u64,
}

impl MemoryLimit {
    /// Nothing is counted yet: what a module starts with is growth from 0.
    pub fn new(limits: Limits) -> Self {
        Self { limits, used: 0 }
    }

    /// Whether a memory may grow between two sizes in bytes, given the maximum that it declares.
    pub fn grow_memory(&mut self, from: u64, to: u64, maximum: Option<u64>) -> Result<bool, Stop> {
        self.grow(from, to, maximum, 1)
    }

    /// The same for a table, in elements.
    pub fn grow_table(&mut self, from: u64, to: u64, maximum: Option<u64>) -> Result<bool, Stop> {
        self.grow(from, to, maximum, TABLE_ELEMENT_BYTES)
    }

    fn grow(&mut self, from: u64, to: u64, maximum: Option<u64>, unit: u64) -> Result<bool, Stop> {
        let used = self.used.saturating_add(to.saturating_sub(from).saturating_mul(unit));
        let address_space = Limits::MAX_MEMORY_MB * MIB;
        // A maximum that the module declares is its own doing, and the same under any limit.
        if maximum.is_some_and(|maximum| to > maximum && maximum < address_space) {
            return Ok(false);
        }
        if used > self.limits.memory_mb.saturating_mul(MIB).min(address_space) {
            return Err(Stop::at_limit(Cause::Memory, &self.limits));
        }
        self.used = used;
        Ok(true)
    }
}
