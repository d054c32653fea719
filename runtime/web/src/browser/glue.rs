//! What the page's worker offers, as `page/worker.ts` implements it.

// Only these declarations, and the calls that hand the worker a buffer.
#![allow(unsafe_code)]

use dda_core::{Error, Result};
use dda_snapshot::ReadAt;
use dda_wasi::Memory;
use serde_json::Value;

// SAFETY: the worker only reads what those that are `safe` point to, and traps outside the memory.
#[link(wasm_import_module = "page")]
unsafe extern "C" {
    safe fn tell_page(json: *const u8, length: usize);
    pub safe fn file_count() -> u32;
    safe fn file_size(file: u32) -> f64;
    /// Returns the whole length of a file's name, or with -1 of the browser's last complaint.
    fn read_text(file: i32, buffer: *mut u8, room: usize) -> usize;
    fn read_file(file: u32, offset: f64, buffer: *mut u8, length: usize) -> bool;
    pub safe fn fuses() -> bool;
    /// Returns a handle, or -1.
    safe fn compile_module(module: *const u8, length: usize) -> i32;
    /// Returns 0 if `_start` did, 1 for a trap, and 2 for a failure of the browser's.
    pub safe fn start_guest(module: i32) -> u32;
    safe fn guest_size() -> f64;
    fn read_guest(at: f64, buffer: *mut u8, length: usize);
    safe fn write_guest(at: f64, bytes: *const u8, length: usize);
}

pub fn tell(message: &Value) {
    let json = message.to_string();
    tell_page(json.as_ptr(), json.len());
}

fn text(of: i32) -> String {
    let mut buffer = [0; 1024];
    // SAFETY: the worker writes no more than the room that it is given.
    let length = unsafe { read_text(of, buffer.as_mut_ptr(), buffer.len()) };
    String::from_utf8_lossy(&buffer[..length.min(buffer.len())]).into()
}

/// What the browser said when it last failed.
pub fn complaint() -> String {
    text(-1)
}

pub fn compile(module: &[u8]) -> Result<i32, String> {
    Some(compile_module(module.as_ptr(), module.len())).filter(|it| *it >= 0).ok_or_else(complaint)
}

/// One that the reader chose. The first is the bundle.
pub struct File(pub u32);

impl File {
    pub fn name(&self) -> String {
        text(self.0 as i32)
    }
}

impl ReadAt for File {
    fn size(&self) -> u64 {
        file_size(self.0) as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<usize> {
        let length = self.size().saturating_sub(offset).min(buffer.len() as u64) as usize;
        // SAFETY: the worker writes `length` bytes, which the buffer has.
        let is_read = unsafe { read_file(self.0, offset as f64, buffer.as_mut_ptr(), length) };
        let failed = || {
            Error::input(format!("cannot read {}: {}", self.name(), complaint()), "choose it again")
        };
        is_read.then_some(length).ok_or_else(failed)
    }
}

/// That of the guest that is running.
pub struct GuestMemory;

impl Memory for GuestMemory {
    fn size(&self) -> u64 {
        guest_size() as u64
    }

    fn read(&self, at: u64, bytes: &mut [u8]) {
        // SAFETY: the worker fills just these bytes.
        unsafe { read_guest(at as f64, bytes.as_mut_ptr(), bytes.len()) }
    }

    fn write(&mut self, at: u64, bytes: &[u8]) {
        write_guest(at as f64, bytes.as_ptr(), bytes.len());
    }
}

// SAFETY: nothing else has this name, or the next.
#[unsafe(no_mangle)]
extern "C" fn check() {
    super::check();
}

/// The guest makes the call of that place in `CALLS`, with the first `count` of these arguments.
#[unsafe(no_mangle)]
extern "C" fn call(
    place: usize,
    count: usize,
    a: i64,
    b: i64,
    c: i64,
    d: i64,
    e: i64,
    f: i64,
    g: i64,
    h: i64,
    i: i64,
) -> i32 {
    super::kernel::call(place, [a, b, c, d, e, f, g, h, i].get(..count).unwrap_or_default())
}
