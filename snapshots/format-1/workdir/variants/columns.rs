use dda_guest::{Rng, Value, col, figure, output, param, stats, table};

fn main() {
    let orders = table("orders");
    for column in orders.columns() {
        println!("{:?}", orders.column::<Value>(&column.name).first());
    }
    let arms = orders.filter(col("total").le(param::<f64>("cap"))).group_by("arm").summary("total");
    stats::welch_t(&arms["b"], &arms["a"]).record("gap");
    figure("draw", Rng::new().uniform());
    output("by_arm.csv", format!("arm,mean\na,{}\nb,{}\n", arms["a"].mean(), arms["b"].mean()));
}
