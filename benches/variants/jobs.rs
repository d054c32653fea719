//! One source for the sandbox, where the benchmark fills in the job, and for a native build, which
//! takes the job and the table's folder as arguments.

use dda_guest::stats::{LeastSquares, Resampling, mean, quantiles};
use dda_guest::{Rng, Table, col, table};

fn main() {
    let arguments: Vec<String> = std::env::args().collect();
    let (job, t) = match &arguments[..] {
        [_, job, folder] => (job.as_str(), Table::in_folder(folder).expect("a table lies there")),
        _ => ("JOB", table("t")),
    };
    match job {
        "group_by" => {
            let regions = t.group_by("region").summary("revenue");
            let users =
                t.group_by("user_id").fold(["revenue"], 0.0, |sum, [more]: [f64; 1]| *sum += more);
            println!("{} {}", regions[7].sd(), users[7]);
        }
        "regression" => {
            let mut model = LeastSquares::new(["x", "arm", "region"]);
            for [revenue, x, arm, region] in
                t.rows::<[f64; 4], 4>(["revenue", "x", "arm", "region"])
            {
                model.push(revenue, &[x, arm, region]);
            }
            println!("{}", model.fit().term("x").estimate);
        }
        "bootstrap" => {
            let sample = t.filter(col("user_id").lt(2000)).numbers("revenue");
            let mut rng = Rng::from_seed(1);
            println!(
                "{}",
                Resampling::new(&mut rng).resamples(4999).bootstrap(&sample, mean).std_error
            );
        }
        "quantiles" => {
            println!("{:?}", quantiles(&t.numbers("revenue"), &[0.05, 0.25, 0.5, 0.75, 0.95]))
        }
        _ => {
            let mut files: Vec<_> = t.columns().iter().map(|column| column.open()).collect();
            let mut rows = 0;
            for file in &mut files {
                rows +=
                    (0..).map_while(|group| Some(file.chunk(group).ok()?.rows())).sum::<usize>();
            }
            println!("{rows}");
        }
    }
}
