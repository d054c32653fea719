use dda_guest::{col, figure, param, table};

fn main() {
    let kept =
        col("user_id").ge(param::<i64>("from")).and(col("revenue").lt(20.0 + param::<f64>("cap")));
    figure("mean", table("t").filter(kept).summary("revenue").mean());
    figure("cell", 100 * param::<i64>("from") + param::<i64>("cap"));
}
