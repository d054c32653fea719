//! Memory that one run leaves to the next, wiped. For a short run, mapping it and faulting its pages
//! in is most of the cost.

use wasmparser::{Parser, Payload};
use wasmtime::{Enabled, PoolingAllocationConfig};

const TABLE_ELEMENTS: usize = 1 << 18;
/// Pages that a run has touched are wiped by hand up to this size, and beyond it given back.
const KEPT_RESIDENT: usize = 16 << 20;

pub fn config() -> PoolingAllocationConfig {
    let slots = u32::try_from(rayon::current_num_threads() + 1).unwrap_or(u32::MAX);
    // Without a scan for touched pages, all of the kept part is wiped after each run.
    let can_scan = PoolingAllocationConfig::is_pagemap_scan_available();
    let kept = if can_scan { KEPT_RESIDENT } else { 0 };
    let mut pool = PoolingAllocationConfig::new();
    pool.total_core_instances(slots)
        // A module that names `externref` gets a heap, which stays empty but takes a memory's slot.
        .total_memories(slots.saturating_mul(2))
        .total_tables(slots)
        .total_stacks(slots)
        .total_gc_heaps(slots)
        .max_core_instance_size(1 << 30)
        .table_elements(TABLE_ELEMENTS)
        .pagemap_scan(Enabled::Auto)
        .linear_memory_keep_resident(kept)
        .table_keep_resident(kept);
    pool
}

/// Whether the module could never meet a limit of the pool, which would change what it computes.
pub fn fits(wasm: &[u8]) -> bool {
    let is_bounded = |table: wasmparser::Result<wasmparser::Table>| {
        table.is_ok_and(|table| table.ty.maximum.is_some_and(|most| most <= TABLE_ELEMENTS as u64))
    };
    for section in Parser::new(0).parse_all(wasm) {
        match section {
            Ok(Payload::TableSection(tables)) => {
                if tables.count() > 1 || !tables.into_iter().all(is_bounded) {
                    return false;
                }
            }
            // Only exceptions put anything on a guest's heap.
            Ok(Payload::TagSection(_)) | Err(_) => return false,
            Ok(Payload::CodeSectionStart { .. }) => break,
            Ok(_) => {}
        }
    }
    true
}
