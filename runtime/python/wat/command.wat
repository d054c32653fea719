;; Makes a WASI command of the interpreter. What to do is decided in Python, by
;; `dda._engine.step`; this only does what Python cannot, which is to save and load its memory.
;;
;; Between two steps the stack is empty and no file is open, so the writable memory is the whole
;; state. An image is that memory as it lies, from WRITABLE_START to the end.
(module
  (import "python" "_initialize" (func $construct))
  (import "python" "init_interpreter" (func $start_interpreter (param $fixed_hashes i32)))
  (import "python" "run_private" (func $execute (param $source i32)))
  (import "python" "PyImport_ImportModule" (func $import (param i32) (result i32)))
  (import "python" "PyObject_CallMethod" (func $call_method (param i32 i32 i32 i32) (result i32)))
  (import "python" "PyBytes_AsString" (func $bytes_start (param i32) (result i32)))
  (import "python" "PyBytes_Size" (func $bytes_length (param i32) (result i32)))
  (import "python" "PyErr_Print" (func $print_exception))
  (import "python" "__wasi_clock_time_get" (func $clock (param i32 i64 i32) (result i32)))
  (import "python" "__wasi_random_get" (func $random (param i32 i32) (result i32)))
  (import "python" "__wasi_fd_filestat_get" (func $fstat (param i32 i32) (result i32)))
  (import "python" "__wasi_path_filestat_get" (func $stat (param i32 i32 i32 i32) (result i32)))
  (import "python" "__imported_wasi_snapshot_preview1_path_open"
    (func $path_open (param i32 i32 i32 i32 i32 i64 i64 i32 i32) (result i32)))
  (import "python" "__imported_wasi_snapshot_preview1_fd_read"
    (func $fd_read (param i32 i32 i32 i32) (result i32)))
  (import "python" "__imported_wasi_snapshot_preview1_fd_write"
    (func $fd_write (param i32 i32 i32 i32) (result i32)))
  (import "python" "__imported_wasi_snapshot_preview1_fd_close"
    (func $fd_close (param i32) (result i32)))
  (memory 0)

  ;; Scratch space is the far end of the stack, below every image:
  ;;   1024 a descriptor   1028 a count   1032 a buffer's start and length   1040 a filestat
  ;;   1152 $first_image   1216 $find_engine   1280 $engine   1344 $step
  (data $first_image "engine/images/plain")
  (data $find_engine "import sys; sys.path.append('/engine')\00")
  (data $engine "dda._engine\00")
  (data $step "step\00")

  ;; The door to the host stays shut: -1 is "no host is bound".
  (func (export "host_door_call") (param i32 i32 i32 i32) (result i32) (i32.const -1))

  ;; The build hides the clock, randomness and file times until its own entry point is called.
  ;; The kernel's are deterministic as they are.
  (func (export "__wrap___wasi_clock_time_get") (param i32 i64 i32) (result i32)
    (call $clock (local.get 0) (local.get 1) (local.get 2)))
  (func (export "__wrap___wasi_random_get") (param i32 i32) (result i32)
    (call $random (local.get 0) (local.get 1)))
  (func (export "__wrap___wasi_fd_filestat_get") (param i32 i32) (result i32)
    (call $fstat (local.get 0) (local.get 1)))
  (func (export "__wrap___wasi_path_filestat_get") (param i32 i32 i32 i32) (result i32)
    (call $stat (local.get 0) (local.get 1) (local.get 2) (local.get 3)))

  (func $must (param $errno i32)
    (if (local.get $errno) (then unreachable)))

  ;; Opens a path below `/`, and leaves the descriptor at 1024.
  (func $open (param $path i32) (param $length i32) (param $how i32) (param $rights i64) (result i32)
    (call $path_open (i32.const 3) (i32.const 0) (local.get $path) (local.get $length)
      (local.get $how) (local.get $rights) (i64.const 0) (i32.const 0) (i32.const 1024)))

  ;; Points the buffer at the memory from `at` up to `end`.
  (func $aim (param $at i32) (param $end i32)
    (i32.store (i32.const 1032) (local.get $at))
    (i32.store (i32.const 1036) (i32.sub (local.get $end) (local.get $at))))

  ;; The kernel reads and writes in full, so less is a fault.
  (func $finish_transfer (param $errno i32)
    (call $must (local.get $errno))
    (call $must (i32.ne (i32.load (i32.const 1028)) (i32.load (i32.const 1036))))
    (call $must (call $fd_close (i32.load (i32.const 1024)))))

  ;; Returns 0 if there is no such image.
  (func $load (param $path i32) (param $length i32) (result i32)
    (local $end i32) (local $more_pages i32)
    ;; The rights are fd_read and fd_filestat_get.
    (if (call $open (local.get $path) (local.get $length) (i32.const 0) (i64.const 0x200002))
      (then (return (i32.const 0))))
    (call $must (call $fstat (i32.load (i32.const 1024)) (i32.const 1040)))
    (local.set $end (i32.add (i32.const WRITABLE_START) (i32.load offset=32 (i32.const 1040))))
    (local.set $more_pages (i32.sub (i32.shr_u (local.get $end) (i32.const 16)) (memory.size)))
    (if (i32.gt_s (local.get $more_pages) (i32.const 0))
      (then (call $must (i32.eq (memory.grow (local.get $more_pages)) (i32.const -1)))))
    (call $aim (i32.const WRITABLE_START) (local.get $end))
    (call $finish_transfer
      (call $fd_read (i32.load (i32.const 1024)) (i32.const 1032) (i32.const 1) (i32.const 1028)))
    (i32.const 1))

  (func $save (param $path i32) (param $length i32)
    ;; Create it, with the right fd_write.
    (call $must (call $open (local.get $path) (local.get $length) (i32.const 1) (i64.const 0x40)))
    (call $aim (i32.const WRITABLE_START) (i32.shl (memory.size) (i32.const 16)))
    (call $finish_transfer
      (call $fd_write (i32.load (i32.const 1024)) (i32.const 1032) (i32.const 1) (i32.const 1028))))

  (func $or_fail (param $object i32) (result i32)
    (if (i32.eqz (local.get $object)) (then (call $print_exception) unreachable))
    (local.get $object))

  ;; A step ends the process itself, or answers with bytes: `<` and the path of an image to load,
  ;; or `>` and the path to save one at.
  (func (export "_start")
    (local $answer i32) (local $text i32) (local $path i32) (local $length i32)
    (memory.init $first_image (i32.const 1152) (i32.const 0) (i32.const 19))
    (memory.init $find_engine (i32.const 1216) (i32.const 0) (i32.const 39))
    (memory.init $engine (i32.const 1280) (i32.const 0) (i32.const 12))
    (memory.init $step (i32.const 1344) (i32.const 0) (i32.const 5))
    (if (i32.eqz (call $load (i32.const 1152) (i32.const 19)))
      (then
        (call $construct)
        (call $start_interpreter (i32.const 1))
        (call $execute (i32.const 1216))))
    (loop $next_step
      (local.set $answer
        (call $or_fail
          (call $call_method (call $or_fail (call $import (i32.const 1280)))
            (i32.const 1344) (i32.const 0) (i32.const 0))))
      (local.set $text (call $or_fail (call $bytes_start (local.get $answer))))
      (local.set $path (i32.add (local.get $text) (i32.const 1)))
      (local.set $length (i32.sub (call $bytes_length (local.get $answer)) (i32.const 1)))
      (if (i32.eq (i32.load8_u (local.get $text)) (i32.const 0x3c))
        (then
          (call $must (i32.eqz (call $load (local.get $path) (local.get $length))))
          (br $next_step))))
    (call $save (local.get $path) (local.get $length))))
