;; Writes the same bytes to a file many times. With no path it writes them to stdout.
(module
  (import "wasi_snapshot_preview1" "path_open" (func $path_open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
  (import "wasi_snapshot_preview1" "fd_write" (func $fd_write (param i32 i32 i32 i32) (result i32)))
  (memory (export "memory") 4)
  (data (i32.const 100) "{path}")
  (data (i32.const 400) "{bytes}")
  (func (export "_start") (local $done i32)
    (i32.store (i32.const 16) (i32.const 1))
    (drop (call $path_open (i32.const 3) (i32.const 0) (i32.const 100) (i32.const {path_length})
      (i32.const 1) (i64.const 64) (i64.const 0) (i32.const 0) (i32.const 16)))
    (i32.store (i32.const 0) (i32.const 400))
    (i32.store (i32.const 4) (i32.const {length}))
    (loop $again
      (drop (call $fd_write (i32.load (i32.const 16)) (i32.const 0) (i32.const 1) (i32.const 8)))
      (br_if $again (i32.lt_u (local.tee $done (i32.add (local.get $done) (i32.const 1))) (i32.const {times}))))))
