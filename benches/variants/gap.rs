use dda_guest::{col, figure, param, table};

fn main() {
    let kept = table("t").filter(col("revenue").lt(20.0 + param::<f64>("cap")));
    let by_arm = kept.group_by("arm").summary("revenue");
    figure("gap", by_arm[1].mean() - by_arm[0].mean());
}
