;; numpy's default integer has 32 bits on this target, and wraps in silence. These loops stand in
;; for its own: they give the same results, and raise SIGFPE when one did not fit, which
;; `dda._engine.overflow` turns into a warning. numpy's own flags would not do: pandas masks them.
;;
;; A loop gets `args` (a pointer an operand, the result last), `sizes` and `steps` (in bytes).
(module
  (import "python" "PyErr_SetInterruptEx" (func $raise_signal (param i32) (result i32)))
  (import "python" "PyArray_FromArray" (func $convert (param i32 i32 i32) (result i32)))
  (import "python" "LONG_power" (func $long_power (param i32 i32 i32 i32)))
  (import "python" "INT_power" (func $int_power (param i32 i32 i32 i32)))
  (memory 0)

  ;; `seen` is the OR of results, each plus 2^31: one that did not fit leaves a high bit.
  (func $report (param $seen i64)
    (if (i64.gt_u (local.get $seen) (i64.const 0xffffffff))
      (then (drop (call $raise_signal (i32.const 8))))))

  ;; Row by row, so that it serves reductions and accumulations too, whose operands overlap.
  ;; The operation is 0 to add, 1 to subtract, 2 to multiply, 3 to square.
  (func $arithmetic (param $args i32) (param $sizes i32) (param $steps i32) (param $operation i32)
    (local $a i32) (local $b i32) (local $out i32) (local $left i32)
    (local $a_step i32) (local $b_step i32) (local $out_step i32)
    (local $x i64) (local $y i64) (local $seen i64)
    (local.set $left (i32.load (local.get $sizes)))
    (local.set $a (i32.load (local.get $args)))
    (local.set $a_step (i32.load (local.get $steps)))
    ;; A square has one operand, which is then read twice.
    (if (i32.ne (local.get $operation) (i32.const 3))
      (then
        (local.set $args (i32.add (local.get $args) (i32.const 4)))
        (local.set $steps (i32.add (local.get $steps) (i32.const 4)))))
    (local.set $b (i32.load (local.get $args)))
    (local.set $b_step (i32.load (local.get $steps)))
    (local.set $out (i32.load offset=4 (local.get $args)))
    (local.set $out_step (i32.load offset=4 (local.get $steps)))
    (loop $rows
      (if (i32.gt_s (local.get $left) (i32.const 0))
        (then
          (local.set $x (i64.load32_s (local.get $a)))
          (local.set $y (i64.load32_s (local.get $b)))
          (local.set $x
            (select (i64.mul (local.get $x) (local.get $y))
              (select (i64.sub (local.get $x) (local.get $y))
                (i64.add (local.get $x) (local.get $y)) (local.get $operation))
              (i32.ge_u (local.get $operation) (i32.const 2))))
          (i64.store32 (local.get $out) (local.get $x))
          (local.set $seen (i64.or (local.get $seen) (i64.add (local.get $x) (i64.const 0x80000000))))
          (local.set $a (i32.add (local.get $a) (local.get $a_step)))
          (local.set $b (i32.add (local.get $b) (local.get $b_step)))
          (local.set $out (i32.add (local.get $out) (local.get $out_step)))
          (local.set $left (i32.sub (local.get $left) (i32.const 1)))
          (br $rows))))
    (call $report (local.get $seen)))

  (func (export "LONG_add") (export "INT_add") (param i32 i32 i32 i32)
    (call $arithmetic (local.get 0) (local.get 1) (local.get 2) (i32.const 0)))
  (func (export "LONG_subtract") (export "INT_subtract") (param i32 i32 i32 i32)
    (call $arithmetic (local.get 0) (local.get 1) (local.get 2) (i32.const 1)))
  (func (export "LONG_multiply") (export "INT_multiply") (param i32 i32 i32 i32)
    (call $arithmetic (local.get 0) (local.get 1) (local.get 2) (i32.const 2)))
  (func (export "LONG_square") (export "INT_square") (param i32 i32 i32 i32)
    (call $arithmetic (local.get 0) (local.get 1) (local.get 2) (i32.const 3)))

  ;; Only looks: numpy's own loop computes, and refuses negative exponents.
  (func $check_powers (param $args i32) (param $sizes i32) (param $steps i32)
    (local $a i32) (local $b i32) (local $left i32) (local $exponent i32)
    (local $base i64) (local $power i64) (local $seen i64)
    (local.set $left (i32.load (local.get $sizes)))
    (local.set $a (i32.load (local.get $args)))
    (local.set $b (i32.load offset=4 (local.get $args)))
    (loop $rows
      (if (i32.gt_s (local.get $left) (i32.const 0))
        (then
          (local.set $base (i64.load32_s (local.get $a)))
          (local.set $exponent (i32.load (local.get $b)))
          ;; Whatever overflows at all has done so by the 32nd factor.
          (if (i32.gt_s (local.get $exponent) (i32.const 32)) (then (local.set $exponent (i32.const 32))))
          (local.set $power (i64.const 1))
          (loop $factors
            (if (i32.gt_s (local.get $exponent) (i32.const 0))
              (then
                (local.set $power (i64.mul (local.get $power) (local.get $base)))
                (local.set $seen
                  (i64.or (local.get $seen) (i64.add (local.get $power) (i64.const 0x80000000))))
                (local.set $exponent (i32.sub (local.get $exponent) (i32.const 1)))
                (br $factors))))
          (local.set $a (i32.add (local.get $a) (i32.load (local.get $steps))))
          (local.set $b (i32.add (local.get $b) (i32.load offset=4 (local.get $steps))))
          (local.set $left (i32.sub (local.get $left) (i32.const 1)))
          (br $rows))))
    (call $report (local.get $seen)))

  (func (export "LONG_power") (param i32 i32 i32 i32)
    (call $check_powers (local.get 0) (local.get 1) (local.get 2))
    (call $long_power (local.get 0) (local.get 1) (local.get 2) (local.get 3)))
  (func (export "INT_power") (param i32 i32 i32 i32)
    (call $check_powers (local.get 0) (local.get 1) (local.get 2))
    (call $int_power (local.get 0) (local.get 1) (local.get 2) (local.get 3)))

  (func $dot (export "LONG_dot") (export "INT_dot")
    (param $a i32) (param $a_step i32) (param $b i32) (param $b_step i32)
    (param $out i32) (param $left i32) (param i32)
    (local $sum i64) (local $seen i64)
    (loop $terms
      (if (i32.gt_s (local.get $left) (i32.const 0))
        (then
          (local.set $sum
            (i64.add (local.get $sum)
              (i64.mul (i64.load32_s (local.get $a)) (i64.load32_s (local.get $b)))))
          (local.set $seen (i64.or (local.get $seen) (i64.add (local.get $sum) (i64.const 0x80000000))))
          (local.set $a (i32.add (local.get $a) (local.get $a_step)))
          (local.set $b (i32.add (local.get $b) (local.get $b_step)))
          (local.set $left (i32.sub (local.get $left) (i32.const 1)))
          (br $terms))))
    (i64.store32 (local.get $out) (local.get $sum))
    (call $report (local.get $seen)))

  ;; Where an operand of a stack of matrices begins, for the matrix `which`.
  (func $matrix (param $args i32) (param $steps i32) (param $operand i32) (param $which i32) (result i32)
    (local.set $operand (i32.shl (local.get $operand) (i32.const 2)))
    (i32.add (i32.load (i32.add (local.get $args) (local.get $operand)))
      (i32.mul (local.get $which) (i32.load (i32.add (local.get $steps) (local.get $operand))))))

  ;; The sizes are: matrices, rows, terms, columns. The steps are three from matrix to matrix, and
  ;; then two for each operand.
  (func (export "LONG_matmul") (export "INT_matmul")
    (param $args i32) (param $sizes i32) (param $steps i32) (param i32)
    (local $cell i32) (local $which i32) (local $row i32) (local $column i32)
    (local $rows i32) (local $columns i32)
    (local.set $rows (i32.load offset=4 (local.get $sizes)))
    (local.set $columns (i32.load offset=12 (local.get $sizes)))
    (local.set $cell
      (i32.mul (i32.load (local.get $sizes)) (i32.mul (local.get $rows) (local.get $columns))))
    (loop $cells
      (if (local.get $cell)
        (then
          (local.set $cell (i32.sub (local.get $cell) (i32.const 1)))
          (local.set $column (i32.rem_u (local.get $cell) (local.get $columns)))
          (local.set $row (i32.div_u (local.get $cell) (local.get $columns)))
          (local.set $which (i32.div_u (local.get $row) (local.get $rows)))
          (local.set $row (i32.rem_u (local.get $row) (local.get $rows)))
          (call $dot
            (i32.add (call $matrix (local.get $args) (local.get $steps) (i32.const 0) (local.get $which))
              (i32.mul (local.get $row) (i32.load offset=12 (local.get $steps))))
            (i32.load offset=16 (local.get $steps))
            (i32.add (call $matrix (local.get $args) (local.get $steps) (i32.const 1) (local.get $which))
              (i32.mul (local.get $column) (i32.load offset=24 (local.get $steps))))
            (i32.load offset=20 (local.get $steps))
            (i32.add (call $matrix (local.get $args) (local.get $steps) (i32.const 2) (local.get $which))
              (i32.add (i32.mul (local.get $row) (i32.load offset=28 (local.get $steps)))
                (i32.mul (local.get $column) (i32.load offset=32 (local.get $steps)))))
            (i32.load offset=8 (local.get $sizes))
            (i32.const 0))
          (br $cells)))))

  ;; A cast to 32 bits, from 64-bit integers or floats. A float that is too large saturates.
  (func $narrow (param $args i32) (param $sizes i32) (param $a_step i32) (param $out_step i32)
    (param $from_floats i32) (result i32)
    (local $a i32) (local $out i32) (local $left i32) (local $wide i64) (local $seen i64)
    (local.set $left (i32.load (local.get $sizes)))
    (local.set $a (i32.load (local.get $args)))
    (local.set $out (i32.load offset=4 (local.get $args)))
    (loop $rows
      (if (i32.gt_s (local.get $left) (i32.const 0))
        (then
          (if (local.get $from_floats)
            (then
              (local.set $wide (i64.trunc_sat_f64_s (f64.load (local.get $a))))
              (i32.store (local.get $out) (i32.trunc_sat_f64_s (f64.load (local.get $a)))))
            (else
              (local.set $wide (i64.load (local.get $a)))
              (i64.store32 (local.get $out) (local.get $wide))))
          (local.set $seen (i64.or (local.get $seen) (i64.add (local.get $wide) (i64.const 0x80000000))))
          (local.set $a (i32.add (local.get $a) (local.get $a_step)))
          (local.set $out (i32.add (local.get $out) (local.get $out_step)))
          (local.set $left (i32.sub (local.get $left) (i32.const 1)))
          (br $rows))))
    (call $report (local.get $seen))
    (i32.const 0))

  (func (export "_aligned_contig_cast_longlong_to_long") (export "_aligned_contig_cast_longlong_to_int")
    (export "_contig_cast_longlong_to_long") (export "_contig_cast_longlong_to_int")
    (param i32) (param $args i32) (param $sizes i32) (param i32 i32) (result i32)
    (call $narrow (local.get $args) (local.get $sizes) (i32.const 8) (i32.const 4) (i32.const 0)))
  (func (export "_aligned_cast_longlong_to_long") (export "_aligned_cast_longlong_to_int")
    (export "_cast_longlong_to_long") (export "_cast_longlong_to_int")
    (param i32) (param $args i32) (param $sizes i32) (param $steps i32) (param i32) (result i32)
    (call $narrow (local.get $args) (local.get $sizes)
      (i32.load (local.get $steps)) (i32.load offset=4 (local.get $steps)) (i32.const 0)))
  (func (export "_aligned_contig_cast_double_to_long") (export "_aligned_contig_cast_double_to_int")
    (export "_contig_cast_double_to_long") (export "_contig_cast_double_to_int")
    (param i32) (param $args i32) (param $sizes i32) (param i32 i32) (result i32)
    (call $narrow (local.get $args) (local.get $sizes) (i32.const 8) (i32.const 4) (i32.const 1)))
  (func (export "_aligned_cast_double_to_long") (export "_aligned_cast_double_to_int")
    (export "_cast_double_to_long") (export "_cast_double_to_int")
    (param i32) (param $args i32) (param $sizes i32) (param $steps i32) (param i32) (result i32)
    (call $narrow (local.get $args) (local.get $sizes)
      (i32.load (local.get $steps)) (i32.load offset=4 (local.get $steps)) (i32.const 1)))

  ;; numpy refuses 64-bit integers where it wants indices or counts (`bincount`, `repeat`), since
  ;; they might not fit. Tables are 64-bit, and the cast above tells if they don't, so force it.
  ;; An array has its dtype at 28, and a dtype its number at 16: 5 is int, 7 long, 9 long long.
  (func (export "PyArray_FromArray") (param $array i32) (param $wanted i32) (param $flags i32) (result i32)
    (if (local.get $wanted)
      (then
        (if (i32.and
              (i32.eq (i32.load offset=16 (i32.load offset=28 (local.get $array))) (i32.const 9))
              (i32.or (i32.eq (i32.load offset=16 (local.get $wanted)) (i32.const 5))
                (i32.eq (i32.load offset=16 (local.get $wanted)) (i32.const 7))))
          ;; NPY_ARRAY_FORCECAST
          (then (local.set $flags (i32.or (local.get $flags) (i32.const 0x10)))))))
    (call $convert (local.get $array) (local.get $wanted) (local.get $flags))))
