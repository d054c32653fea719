//! The same kind of work through the C library, as a C program does it.

use std::ffi::{CStr, c_char, c_int, c_long, c_void};

#[repr(C)]
struct PollFd(c_int, i16, i16);

unsafe extern "C" {
    fn fopen(path: *const c_char, mode: *const c_char) -> *mut c_void;
    fn fgets(line: *mut c_char, size: c_int, file: *mut c_void) -> *mut c_char;
    fn fprintf(file: *mut c_void, format: *const c_char, ...) -> c_int;
    fn fseek(file: *mut c_void, offset: c_long, whence: c_int) -> c_int;
    fn ftell(file: *mut c_void) -> c_long;
    fn fileno(file: *mut c_void) -> c_int;
    fn fclose(file: *mut c_void) -> c_int;
    fn pread(fd: c_int, buffer: *mut u8, length: usize, offset: i64) -> isize;
    fn pwrite(fd: c_int, buffer: *const u8, length: usize, offset: i64) -> isize;
    fn fflush(file: *mut c_void) -> c_int;
    fn rename(from: *const c_char, to: *const c_char) -> c_int;
    fn access(path: *const c_char, mode: c_int) -> c_int;
    fn isatty(fd: c_int) -> c_int;
    fn poll(fds: *mut PollFd, count: u32, milliseconds: c_int) -> c_int;
    fn sleep(seconds: u32) -> u32;
    fn time(out: *mut i64) -> i64;
}

fn main() {
    const SEEK_END: c_int = 2;
    const POLLIN: i16 = 1;
    // SAFETY: every pointer is to a live buffer of the stated size, or to a file that is open.
    unsafe {
        let data = fopen(c"/data/orders/orders.csv".as_ptr(), c"r".as_ptr());
        let mut line = [0; 64];
        assert_eq!(CStr::from_ptr(fgets(line.as_mut_ptr(), 64, data)), c"arm,total\n");
        let mut piece = [0; 4];
        assert_eq!((pread(fileno(data), piece.as_mut_ptr(), 4, 10), &piece), (4, b"a,10"));
        assert_eq!((fseek(data, 0, SEEK_END), ftell(data)), (0, 20));
        assert_eq!(poll(&mut PollFd(fileno(data), POLLIN, 0), 1, 5000), 1);

        let draft = fopen(c"/tmp/draft".as_ptr(), c"w+".as_ptr());
        fprintf(draft, c"mean %.2f\n".as_ptr(), 21.0);
        assert_eq!(
            (fflush(draft), pwrite(fileno(draft), b"M".as_ptr(), 1, 0), fclose(draft)),
            (0, 1, 0)
        );
        assert_eq!(rename(c"/tmp/draft".as_ptr(), c"/out/final.txt".as_ptr()), 0);
        assert_eq!(
            (access(c"/out/final.txt".as_ptr(), 0), access(c"/tmp/draft".as_ptr(), 0)),
            (0, -1)
        );

        let before = time(std::ptr::null_mut());
        assert_eq!((sleep(3600), time(std::ptr::null_mut()) - before, isatty(1)), (0, 3600, 0));
    }
}
