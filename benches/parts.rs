//! The inner loops of the guests, built natively. `compare` has what the sandbox adds.

use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use dda_guest::Rng;
use dda_guest::numbering::Numbering;
use dda_guest::stats::{Pairs, Summary, least_squares, median};

const ROWS: usize = 1 << 20;

fn statistics(criterion: &mut Criterion) {
    let mut rng = Rng::from_seed(1);
    let [x, y] = [(); 2].map(|()| Vec::from_iter((0..ROWS).map(|_| rng.normal())));
    let mut group = criterion.benchmark_group("rows");
    group.sample_size(10).throughput(Throughput::Elements(ROWS as u64));
    group.bench_function("summary", |bencher| bencher.iter(|| Summary::from(black_box(&x))));
    group.bench_function("pairs", |bencher| bencher.iter(|| Pairs::of(black_box(&x), &y)));
    group.bench_function("median", |bencher| bencher.iter(|| median(black_box(&x))));
    group.bench_function("least squares", |bencher| {
        bencher.iter(|| least_squares(black_box(&y), &[("x", &x)]))
    });
}

fn keys(criterion: &mut Criterion) {
    let mut rng = Rng::from_seed(2);
    let mut group = criterion.benchmark_group("keys");
    group.sample_size(10).throughput(Throughput::Elements(ROWS as u64));
    for (name, count, step) in
        [("few", 50, 1), ("close", ROWS / 10, 1), ("far", ROWS / 10, 1_000_003)]
    {
        let words: Vec<_> = (0..ROWS).map(|_| rng.below(count) as u64 * step).collect();
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                let mut numbering = Numbering::default();
                for batch in words.chunks(1 << 16) {
                    black_box(numbering.number(batch, [], |row| row as u32));
                }
            })
        });
    }
}

criterion_group!(benches, statistics, keys);
criterion_main!(benches);
