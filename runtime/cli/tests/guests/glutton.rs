//! Takes ever more of whatever the parameter `of` names.

use std::hint::black_box;
use std::io::Write;

fn main() {
    let what: String = dda_guest::param("of");
    let mut hoard = Vec::new();
    let mut file = std::fs::File::create("/tmp/hoard").unwrap();
    for round in 0_u64..dda_guest::param_or("rounds", u64::MAX) {
        match what.as_str() {
            "fuel" => drop(black_box(Vec::<u8>::new())),
            "calls" => drop(black_box(std::fs::metadata("/"))),
            "memory" => hoard.push(black_box(vec![1_u8; 1 << 20])),
            "stdout" => println!("{round:0100}"),
            "output" => file.write_all(&[0; 1 << 16]).unwrap(),
            "hole" => file.set_len(1 << 60).unwrap(),
            "files" => std::fs::write(format!("/out/{round}"), "").unwrap(),
            "churn" => std::fs::write("/out/x", [0; 1 << 16])
                .and_then(|()| std::fs::remove_file("/out/x"))
                .unwrap(),
            _ => unreachable!(),
        }
    }
}
