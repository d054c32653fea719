//! Prints everything that differs from one ordinary process to the next.

use std::collections::HashSet;
use std::hint::black_box;
use std::time::{Duration, Instant, SystemTime};

#[link(wasm_import_module = "wasi_snapshot_preview1")]
unsafe extern "C" {
    fn random_get(buffer: *mut u8, length: usize) -> i32;
    fn path_filestat_get(
        fd: i32,
        flags: i32,
        path: *const u8,
        length: usize,
        stat: *mut u64,
    ) -> i32;
}

fn walk(folder: &str) {
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path().display().to_string();
        let mut stat = [0_u64; 8];
        // SAFETY: the path is valid for its length, and a filestat is 64 bytes.
        let errno = unsafe {
            path_filestat_get(3, 0, path[1..].as_ptr(), path.len() - 1, stat.as_mut_ptr())
        };
        println!("stat {path} {errno} inode {} size {} times {:?}", stat[1], stat[4], &stat[5..]);
        if std::path::Path::new(&path).is_dir() {
            walk(&path);
        }
    }
}

fn main() {
    let mut random = [0_u8; 16];
    // SAFETY: the buffer is valid for its length.
    unsafe { random_get(random.as_mut_ptr(), random.len()) };
    println!("random {random:?}");
    println!("rng {} {}", dda_guest::Rng::new().next_u64(), dda_guest::Rng::new().normal());
    println!("hash order {:?}", (0..20).collect::<HashSet<_>>());

    let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap();
    println!("clock {} s {} ns", now.as_secs(), now.subsec_nanos());
    let before = Instant::now();
    std::thread::sleep(Duration::from_secs(86_400));
    println!("slept {} s", before.elapsed().as_secs());

    let (zero, signalling) = black_box((0.0_f64, f64::from_bits(0xfff0_0000_0000_0001)));
    println!(
        "nan {:x} {:x} {:x}",
        (zero / black_box(zero)).to_bits(),
        (signalling + 1.0).to_bits(),
        black_box(-1.0_f32).sqrt().to_bits()
    );
    println!(
        "args {:?} env {:?}",
        std::env::args().collect::<Vec<_>>(),
        std::env::vars().collect::<Vec<_>>()
    );

    for name in ["b", "é", "Z", "a"] {
        std::fs::write(format!("/tmp/{name}"), name).unwrap();
    }
    walk("/");
}
