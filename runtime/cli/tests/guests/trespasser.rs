//! Tries each way out of the sandbox, and prints the error that it meets.

use std::fs::{self, File};

#[link(wasm_import_module = "wasi_snapshot_preview1")]
unsafe extern "C" {
    fn path_open(
        fd: i32,
        lookup: i32,
        path: *const u8,
        length: usize,
        how: i32,
        rights: u64,
        inherited: u64,
        flags: i32,
        out: *mut i32,
    ) -> i32;
    fn path_symlink(
        target: *const u8,
        target_length: usize,
        fd: i32,
        path: *const u8,
        length: usize,
    ) -> i32;
    fn fd_prestat_get(fd: i32, out: *mut u64) -> i32;
    fn sock_accept(fd: i32, flags: i32, out: *mut i32) -> i32;
}

fn show<T>(what: &str, result: std::io::Result<T>) {
    println!("{what}: {:?}", result.map(drop).map_err(|error| error.kind()));
}

fn main() {
    let data = "/data/orders/orders.csv";
    show("host file", fs::read("/etc/passwd"));
    show("live file", fs::read(dda_guest::param::<String>("live")));
    show("overwrite", fs::write(data, "x"));
    show("append", File::options().append(true).open(data));
    show("create", fs::write("/data/orders/new", "x"));
    show("create at the root", fs::create_dir("/new"));
    show("delete", fs::remove_file(data));
    show("move out", fs::rename(data, "/out/stolen"));
    show("move in", fs::write("/tmp/x", "x").and_then(|()| fs::rename("/tmp/x", data)));
    show("remove /out", fs::remove_dir("/out"));
    show("own source", fs::write("/variant/main.rs", "x"));
    show("socket", std::net::TcpListener::bind("127.0.0.1:0"));
    // SAFETY: every pointer is to a live value of the size that WASI gives it.
    unsafe {
        for path in ["..", "../etc/passwd", "data/../../etc", "/etc/passwd"] {
            println!(
                "open {path}: {}",
                path_open(3, 1, path.as_ptr(), path.len(), 0, 2, 0, 0, &mut 0)
            );
        }
        println!("symlink: {}", path_symlink(b"/".as_ptr(), 1, 3, b"tmp/l".as_ptr(), 5));
        println!("second handle: {}", fd_prestat_get(4, &mut 0));
        println!("accept: {}", sock_accept(3, 0, &mut 0));
    }
}
