//! Conversion with the new checkout less that with the old, with its 95% interval.

use dda_guest::{stats, table};

fn main() {
    let bought = table("visits").group_by("arm").summary("bought");
    stats::two_proportions(&bought["new"], &bought["old"]).record("lift");
}
