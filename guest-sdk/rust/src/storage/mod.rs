//! A table as it lies under `/tables/<alias>/`: its layout, and its columns chunk by chunk.
//! [`table`](crate::table) and the SQL engine are built on this; a variant rarely needs it.

mod chunk;
mod layout;

pub use chunk::{Chunk, Encoding, HEADER_BYTES, MAX_ROWS, MAX_SCALE, Texts};
pub use layout::{Column, ColumnFile, Layout, Type, aliases};
