//! The checker for a browser: `dda-verify` and the sealed WASI, over the browser's own WebAssembly
//! engine. `page/` has the page and its glue, which decide nothing.
//!
//! A browser counts no fuel, and cannot build Rust. What rests on those is left `incomplete`.
//! Built for any other target, this crate is only [`rewrite`].
//!
//! ```
//! let empty = b"\0asm\x01\0\0\0";
//! assert_eq!(dda_web::rewrite(empty, true)?, empty);
//! # Ok::<(), String>(())
//! ```
#![warn(missing_docs)]

#[cfg(target_family = "wasm")]
mod browser;
mod rewrite;

pub use rewrite::rewrite;
