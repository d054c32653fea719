;; Makes numpy compute as on a 64-bit machine. `dda._engine.mends.integers` gives the design, and holds
;; whatever can be decided in Python.
;;
;; numpy's types by number: 0 bool, 1 to 4 the bytes and shorts, 5 int (`np.int32`), 6 unsigned int,
;; 7 long (`np.intp`), 8 unsigned long, 9 long long (`np.int64`), 10 unsigned long long.
;; An object has its count of references at 0 and its type at 4. An array has its base at 24, its
;; dtype at 28 and its flags at 32. A dtype has its scalar type at 8, its byte order at 14 and its
;; number at 16. A ufunc has its count of inputs at 8, and of all operands at 16.
(module
  (import "python" "_Py_DecRef" (func $release (param i32)))
  (import "python" "Py_GetConstantBorrowed" (func $constant (param i32) (result i32)))
  (import "python" "PySys_GetObject" (func $in_sys (param i32) (result i32)))
  (import "python" "PyObject_Vectorcall" (func $call (param i32 i32 i32 i32) (result i32)))
  (import "python" "_Py_VectorCall_StackRefSteal" (func $interpret_call (param i32 i32 i32 i32) (result i32)))
  (import "python" "_Py_VectorCallInstrumentation_StackRefSteal"
    (func $interpret_first_call (param i32 i32 i32 i32 i32 i32 i32 i32) (result i32)))
  (import "python" "PyObject_VectorcallMethod" (func $call_method (param i32 i32 i32 i32) (result i32)))
  (import "python" "PyObject_GetItem" (func $item (param i32 i32) (result i32)))
  (import "python" "PyMethod_New" (func $bind (param i32 i32) (result i32)))
  (import "python" "PyLong_AsLong" (func $integer (param i32) (result i32)))
  (import "python" "PyUnicode_AsUTF8" (func $text (param i32) (result i32)))
  (import "python" "PyType_IsSubtype" (func $is_subtype (param i32 i32) (result i32)))
  (import "python" "PyTuple_GetItem" (func $tuple_item (param i32 i32) (result i32)))
  (import "python" "PyTuple_SetItem" (func $set_tuple_item (param i32 i32 i32) (result i32)))
  (import "python" "PyBuffer_Release" (func $release_buffer (param i32)))
  (import "python" "PyGILState_Ensure" (func $take_lock (result i32)))
  (import "python" "PyGILState_Release" (func $return_lock (param i32)))
  (import "python" "PyArray_DescrFromType" (func $dtype (param i32) (result i32)))
  (import "python" "PyArray_CastToType" (func $cast (param i32 i32 i32) (result i32)))
  (import "python" "PyArray_FromArray" (func $convert (param i32 i32 i32) (result i32)))
  (import "python" "PyArray_Empty_int" (func $empty (param i32 i32 i32 i32 i32) (result i32)))
  (import "python" "PyArray_Zeros_int" (func $zeros (param i32 i32 i32 i32 i32) (result i32)))
  (import "python" "PyArray_Scalar" (func $scalar (param i32 i32 i32) (result i32)))
  (import "python" "PyArray_DTypeFromObject" (func $common_dtype (param i32 i32 i32) (result i32)))
  (import "python" "_convert_from_any" (func $dtype_named (param i32 i32) (result i32)))
  (import "python" "discover_descriptor_from_pylong" (func $dtype_for (param i32 i32) (result i32)))
  (import "python" "int_common_dtype" (func $class_with_an_int (param i32 i32) (result i32)))
  (import "python" "long_arrtype_new" (func $new_long (param i32 i32 i32) (result i32)))
  (import "python" "longlong_arrtype_new" (func $new_long_long (param i32 i32 i32) (result i32)))
  (import "python" "LONG_fill" (func $fill (param i32 i32 i32) (result i32)))
  (import "python" "promote_and_get_ufuncimpl"
    (func $choose_loop (param i32 i32 i32 i32 i32 i32 i32) (result i32)))
  (import "python" "reducelike_promote_and_resolve"
    (func $choose_reduction (param i32 i32 i32 i32 i32 i32 i32 i32) (result i32)))
  (import "python" "ufunc_generic_fastcall" (func $apply (param i32 i32 i32 i32 i32) (result i32)))
  (import "python" "PyUFunc_GenericReduction" (func $reduce (param i32 i32 i32 i32 i32) (result i32)))
  (import "python" "ufunc_at" (func $apply_at (param i32 i32) (result i32)))
  (import "python" "dispatcher_vectorcall" (func $dispatch (param i32 i32 i32 i32) (result i32)))
  (import "python" "array_argsort" (func $argsort (param i32 i32 i32 i32) (result i32)))
  (import "python" "array_argmax" (func $argmax (param i32 i32 i32 i32) (result i32)))
  (import "python" "array_argmin" (func $argmin (param i32 i32 i32 i32) (result i32)))
  (import "python" "array_searchsorted" (func $searchsorted (param i32 i32 i32 i32) (result i32)))
  (import "python" "array_nonzero" (func $nonzero (param i32 i32) (result i32)))
  (import "python" "array_getbuffer" (func $get_buffer (param i32 i32 i32) (result i32)))
  (import "python" "__Pyx_BufFmt_CheckString*" (func $check_format (param i32 i32) (result i32)))
  (import "python" "double_add" (func $float_add (param i32 i32) (result i32)))
  (import "python" "double_subtract" (func $float_subtract (param i32 i32) (result i32)))
  (import "python" "double_multiply" (func $float_multiply (param i32 i32) (result i32)))
  (import "python" "double_true_divide" (func $float_divide (param i32 i32) (result i32)))
  (import "python" "double_power" (func $float_power (param i32 i32 i32) (result i32)))
  (import "python" "gentype_add" (func $any_add (param i32 i32) (result i32)))
  (import "python" "gentype_subtract" (func $any_subtract (param i32 i32) (result i32)))
  (import "python" "gentype_multiply" (func $any_multiply (param i32 i32) (result i32)))
  (import "python" "gentype_true_divide" (func $any_divide (param i32 i32) (result i32)))
  (import "python" "gentype_power" (func $any_power (param i32 i32 i32) (result i32)))
  (memory 0)

  ;; Scratch space, after that of `command.wat`:
  ;;   1408 the list of hooks   1412 the type that a ufunc's result goes back to, or 0
  ;;   1416 a trial cast: 0 none, 1 it fits so far, 2 it does not
  ;;   1420 the last buffer that an array filled   1424 that request's flags
  ;;   1400 what the interpreter is calling   1404 whose method compiled code is calling
  ;;   1432 a 64-bit integer   1440 two arguments   1456 $hooks   1472 a cast's arguments
  (data $hooks "_dda_hooks\00")

  ;; `dda._engine.hooks.Hook` names the numbers. numpy never runs before the last image is loaded,
  ;; so the list stays where it was found.
  (func $hook (param $number i32) (result i32)
    (if (i32.eqz (i32.load (i32.const 1408)))
      (then
        (memory.init $hooks (i32.const 1456) (i32.const 0) (i32.const 11))
        (i32.store (i32.const 1408) (call $in_sys (i32.const 1456)))))
    (i32.load
      (i32.add (i32.load offset=12 (i32.load (i32.const 1408)))
        (i32.shl (local.get $number) (i32.const 2)))))

  (func $ask (param $number i32) (param $count i32) (param $first i32) (param $second i32) (result i32)
    (i32.store (i32.const 1440) (local.get $first))
    (i32.store (i32.const 1444) (local.get $second))
    (call $call (call $hook (local.get $number)) (i32.const 1440) (local.get $count) (i32.const 0)))

  ;; Gives up `object` for what a hook makes of it.
  (func $exchange (param $number i32) (param $object i32) (result i32)
    (call $ask (local.get $number) (i32.const 1) (local.get $object) (i32.const 0))
    (call $release (local.get $object)))

  ;; These hooks do not raise, unless memory has run out.
  (func $must (param $object i32) (result i32)
    (if (i32.eqz (local.get $object)) (then unreachable))
    (local.get $object))

  (func $is_array (param $object i32) (result i32)
    (call $is_subtype (i32.load offset=4 (local.get $object)) (call $hook (i32.const 0))))

  (func $has_type_flag (param $object i32) (param $bit i32) (result i32)
    (i32.and (i32.const 1)
      (i32.shr_u (i32.load offset=84 (i32.load offset=4 (local.get $object))) (local.get $bit))))

  (func $is_held_once (param $object i32) (result i32)
    (i32.eq (i32.load (local.get $object)) (i32.const 1)))

  (func $number_of (param $array i32) (result i32)
    (i32.load offset=16 (i32.load offset=28 (local.get $array))))

  ;; The built-in dtypes and their classes are never freed, so these need no reference.
  (func $lasting_dtype (param $number i32) (result i32)
    (local $dtype i32)
    (call $release (local.tee $dtype (call $dtype (local.get $number))))
    (local.get $dtype))
  (func $class (param $number i32) (result i32)
    (i32.load offset=4 (call $lasting_dtype (local.get $number))))

  ;; A new reference. From 2^30 on, an object is immortal.
  (func $new_class (param $number i32) (result i32)
    (local $class i32)
    (local.set $class (call $class (local.get $number)))
    (if (i32.lt_u (i32.load (local.get $class)) (i32.const 0x40000000))
      (then (i32.store (local.get $class) (i32.add (i32.load (local.get $class)) (i32.const 1)))))
    (local.get $class))

  ;; 5 for the class of int, 7 for that of long, else 0.
  (func $narrow_number (param $class i32) (result i32)
    (select (i32.const 5)
      (select (i32.const 7) (i32.const 0) (i32.eq (local.get $class) (call $class (i32.const 7))))
      (i32.eq (local.get $class) (call $class (i32.const 5)))))

  (func $is_long (param $dtype i32) (result i32)
    (if (i32.eqz (local.get $dtype)) (then (return (i32.const 0))))
    (i32.and (i32.eq (i32.load offset=16 (local.get $dtype)) (i32.const 7))
      (i32.ne (i32.load8_u offset=14 (local.get $dtype)) (i32.const 0x3e))))

  ;; Gives up a dtype that is long for the one with that number.
  (func $for_long (param $dtype i32) (param $number i32) (result i32)
    (if (i32.eqz (call $is_long (local.get $dtype))) (then (return (local.get $dtype))))
    (call $release (local.get $dtype))
    (call $dtype (local.get $number)))

  ;; The default integer, and every scalar of a long, has 64 bits.

  (func (export "_convert_from_any") (param $name i32) (param $align i32) (result i32)
    (local $dtype i32)
    (local.set $dtype (call $dtype_named (local.get $name) (local.get $align)))
    (if (call $is_long (local.get $dtype))
      (then
        ;; `int` is the type of the constant 0.
        (if (i32.eq (local.get $name) (i32.load offset=4 (call $constant (i32.const 5))))
          (then (return (call $for_long (local.get $dtype) (i32.const 9)))))
        ;; A text that ends in 4, such as "<i4", asks for 32 bits in so many words.
        (if (call $has_type_flag (local.get $name) (i32.const 28))
          (then
            (if (i32.eq (i32.const 0x34)
                  (i32.load8_u
                    (i32.add (call $text (local.get $name))
                      (i32.sub (i32.load offset=8 (local.get $name)) (i32.const 1)))))
              (then (return (call $for_long (local.get $dtype) (i32.const 5)))))))))
    (local.get $dtype))

  (func (export "discover_descriptor_from_pylong") (param i32 i32) (result i32)
    (call $for_long (call $dtype_for (local.get 0) (local.get 1)) (i32.const 9)))

  (func (export "int_default_descriptor") (param i32) (result i32)
    (call $dtype (i32.const 9)))

  (func (export "int_common_dtype") (param $int i32) (param $other i32) (result i32)
    (if (i32.eq (local.get $other) (call $class (i32.const 0)))
      (then (return (call $new_class (i32.const 9)))))
    (call $class_with_an_int (local.get $int) (local.get $other)))

  (func (export "PyArray_Scalar") (param $data i32) (param $dtype i32) (param $base i32) (result i32)
    (if (call $is_long (local.get $dtype))
      (then
        (i64.store (i32.const 1432) (i64.load32_s (local.get $data)))
        (return (call $scalar (i32.const 1432) (call $lasting_dtype (i32.const 9)) (i32.const 0)))))
    (call $scalar (local.get $data) (local.get $dtype) (local.get $base)))

  (func (export "long_arrtype_new") (param $type i32) (param i32 i32) (result i32)
    (if (i32.ne (local.get $type) (i32.load offset=8 (call $lasting_dtype (i32.const 7))))
      (then (return (call $new_long (local.get $type) (local.get 1) (local.get 2)))))
    (call $new_long_long (i32.load offset=8 (call $lasting_dtype (i32.const 9)))
      (local.get 1) (local.get 2)))

  ;; A cast to 32 bits never wraps.

  (func $overflowed
    (local $lock i32)
    (if (i32.load (i32.const 1416)) (then (i32.store (i32.const 1416) (i32.const 2)) (return)))
    (local.set $lock (call $take_lock))
    (call $release (call $must (call $ask (i32.const 3) (i32.const 0) (i32.const 0) (i32.const 0))))
    (call $return_lock (local.get $lock)))

  (func $require_fit (param $value i64)
    (if (i64.ne (local.get $value) (i64.extend32_s (local.get $value))) (then (call $overflowed))))

  ;; A cast gets a pointer for each side, a count, and a step in bytes for each side.
  ;; `from` is 0 for 64-bit integers, 1 for unsigned 32-bit ones, 2 for doubles and 3 for floats.
  (func $narrow (param $sides i32) (param $count i32) (param $steps i32) (param $from i32) (result i32)
    (local $in i32) (local $out i32) (local $in_step i32) (local $out_step i32)
    (local $real f64) (local $value i64) (local $seen i64)
    (local.set $count (i32.load (local.get $count)))
    (local.set $in (i32.load (local.get $sides)))
    (local.set $out (i32.load offset=4 (local.get $sides)))
    (local.set $in_step (i32.load (local.get $steps)))
    (local.set $out_step (i32.load offset=4 (local.get $steps)))
    (loop $rows
      (if (i32.gt_s (local.get $count) (i32.const 0))
        (then
          (block $read
            (if (i32.eqz (local.get $from))
              (then (local.set $value (i64.load (local.get $in))) (br $read)))
            (if (i32.eq (local.get $from) (i32.const 1))
              (then (local.set $value (i64.load32_u (local.get $in))) (br $read)))
            (local.set $real
              (if (result f64) (i32.eq (local.get $from) (i32.const 2))
                (then (f64.load (local.get $in)))
                (else (f64.promote_f32 (f32.load (local.get $in))))))
            ;; What fits no integer has no defined value on any machine, and libraries mask it.
            (local.set $value
              (select (i64.trunc_sat_f64_s (local.get $real))
                (i64.extend_i32_s (i32.trunc_sat_f64_s (local.get $real)))
                (f64.lt (f64.abs (local.get $real)) (f64.const 0x1p63)))))
          (i64.store32 (local.get $out) (local.get $value))
          ;; With 2^31 added, a value that does not fit has a high bit.
          (local.set $seen (i64.or (local.get $seen) (i64.add (local.get $value) (i64.const 0x80000000))))
          (local.set $in (i32.add (local.get $in) (local.get $in_step)))
          (local.set $out (i32.add (local.get $out) (local.get $out_step)))
          (local.set $count (i32.sub (local.get $count) (i32.const 1)))
          (br $rows))))
    (if (i64.gt_u (local.get $seen) (i64.const 0xffffffff)) (then (call $overflowed)))
    (i32.const 0))

  (func (export "*_cast_longlong_to_long") (export "*_cast_longlong_to_int")
    (export "*_cast_ulonglong_to_long") (param i32 i32 i32 i32 i32) (result i32)
    (call $narrow (local.get 1) (local.get 2) (local.get 3) (i32.const 0)))
  (func (export "*_cast_uint_to_long") (export "*_cast_ulong_to_long")
    (param i32 i32 i32 i32 i32) (result i32)
    (call $narrow (local.get 1) (local.get 2) (local.get 3) (i32.const 1)))
  (func (export "*_cast_double_to_long") (export "*_cast_double_to_int")
    (param i32 i32 i32 i32 i32) (result i32)
    (call $narrow (local.get 1) (local.get 2) (local.get 3) (i32.const 2)))
  (func (export "*_cast_float_to_long") (export "*_cast_float_to_int")
    (param i32 i32 i32 i32 i32) (result i32)
    (call $narrow (local.get 1) (local.get 2) (local.get 3) (i32.const 3)))

  ;; These get a start for each side, and a count.
  (func (export "DATETIME_to_LONG") (export "TIMEDELTA_to_LONG") (param i32 i32 i32 i32 i32)
    (i32.store (i32.const 1472) (local.get 0))
    (i32.store (i32.const 1476) (local.get 1))
    (i32.store (i32.const 1480) (local.get 2))
    (i32.store (i32.const 1484) (i32.const 8))
    (i32.store (i32.const 1488) (i32.const 4))
    (drop (call $narrow (i32.const 1472) (i32.const 1480) (i32.const 1484) (i32.const 0))))

  ;; `arange` goes on from the first two values.
  (func (export "LONG_fill") (param $values i32) (param $count i32) (param i32) (result i32)
    (call $require_fit
      (i64.add (i64.load32_s (local.get $values))
        (i64.mul (i64.extend_i32_s (i32.sub (local.get $count) (i32.const 1)))
          (i64.sub (i64.load32_s offset=4 (local.get $values)) (i64.load32_s (local.get $values))))))
    (call $fill (local.get $values) (local.get $count) (local.get 2)))

  ;; numpy refuses 64-bit integers where it wants indices or counts (`bincount`, `repeat`), since
  ;; they might not fit. The cast above tells if they don't, so force it.
  (func (export "PyArray_FromArray") (param $array i32) (param $wanted i32) (param $flags i32) (result i32)
    (if (local.get $wanted)
      (then
        (if (i32.or
              (i32.and (i32.eq (i32.load offset=16 (local.get $wanted)) (i32.const 5))
                (i32.eq (call $number_of (local.get $array)) (i32.const 9)))
              (i32.and (i32.eq (i32.load offset=16 (local.get $wanted)) (i32.const 7))
                (i32.le_u (i32.sub (call $number_of (local.get $array)) (i32.const 6)) (i32.const 3))))
          ;; NPY_ARRAY_FORCECAST
          (then (local.set $flags (i32.or (local.get $flags) (i32.const 0x10)))))))
    (call $convert (local.get $array) (local.get $wanted) (local.get $flags)))

  ;; A ufunc runs its 64-bit loop in place of a 32-bit one.

  ;; `dda._engine.mends.integers.Kind` names the answers.
  (func $kind (param $ufunc i32) (result i32)
    (call $integer (call $must (call $item (call $hook (i32.const 2)) (local.get $ufunc)))))

  (func $slot (param $list i32) (param $index i32) (result i32)
    (i32.add (local.get $list) (i32.shl (local.get $index) (i32.const 2))))

  ;; A bit for the number of each input's type. Python's own numbers take on that of the others.
  (func $input_types (param $ufunc i32) (param $operands i32) (result i32)
    (local $index i32) (local $array i32) (local $types i32)
    (loop $inputs
      (if (i32.lt_u (local.get $index) (i32.load offset=8 (local.get $ufunc)))
        (then
          (local.set $array (i32.load (call $slot (local.get $operands) (local.get $index))))
          (local.set $index (i32.add (local.get $index) (i32.const 1)))
          (br_if $inputs (i32.eqz (local.get $array)))
          ;; NPY_ARRAY_WAS_PYTHON_INT
          (br_if $inputs (i32.and (i32.load offset=32 (local.get $array)) (i32.const 0x40000000)))
          (br_if $inputs (i32.gt_u (call $number_of (local.get $array)) (i32.const 10)))
          (local.set $types
            (i32.or (local.get $types) (i32.shl (i32.const 1) (call $number_of (local.get $array)))))
          (br $inputs))))
    (local.get $types))

  ;; Chooses as if the 64-bit inputs from `index` on were long, which natively they are.
  (func $choose_for_longs (param $ufunc i32) (param $operands i32) (param i32 i32 i32 i32 i32)
    (param $index i32) (result i32)
    (local $place i32) (local $array i32)
    (if (i32.eq (local.get $index) (i32.load offset=8 (local.get $ufunc)))
      (then
        (return
          (call $choose_loop (local.get $ufunc) (local.get $operands)
            (local.get 2) (local.get 3) (local.get 4) (local.get 5) (local.get 6)))))
    (local.set $place (call $slot (local.get $operands) (local.get $index)))
    (local.set $array (i32.load (local.get $place)))
    (if (i32.eq (call $number_of (local.get $array)) (i32.const 9))
      (then (i32.store (local.get $place) (call $hook (i32.const 1)))))
    (call $choose_for_longs (local.get $ufunc) (local.get $operands)
      (local.get 2) (local.get 3) (local.get 4) (local.get 5) (local.get 6)
      (i32.add (local.get $index) (i32.const 1)))
    (i32.store (local.get $place) (local.get $array)))

  ;; `signature` has a class for each operand: at first those that the call asked for, and in the
  ;; end those of the loop.
  (func (export "promote_and_get_ufuncimpl") (param $ufunc i32) (param $operands i32)
    (param $signature i32) (param i32 i32 i32) (param $reduces i32) (result i32)
    (local $types i32) (local $output i32) (local $asked i32) (local $loop i32)
    (local $back_to i32) (local $index i32) (local $place i32)
    (local.set $types (call $input_types (local.get $ufunc) (local.get $operands)))
    (if (i32.and (local.get $types) (i32.const 0x200))
      (then
        (if (i32.eq (call $kind (local.get $ufunc)) (i32.const 1))
          (then
            (return
              (call $choose_for_longs (local.get $ufunc) (local.get $operands) (local.get $signature)
                (local.get 3) (local.get 4) (local.get 5) (local.get $reduces) (i32.const 0)))))))
    (local.set $output (call $slot (local.get $signature) (i32.load offset=8 (local.get $ufunc))))
    (local.set $asked (i32.load (local.get $output)))
    (local.set $loop
      (call $choose_loop (local.get $ufunc) (local.get $operands) (local.get $signature)
        (local.get 3) (local.get 4) (local.get 5) (local.get $reduces)))
    (if (i32.eqz (local.get $loop)) (then (return (i32.const 0))))
    (if (i32.eqz (call $narrow_number (i32.load (local.get $output)))) (then (return (local.get $loop))))

    ;; A long among the inputs; else an int, or an unsigned short, which with a short makes one.
    (local.set $back_to
      (select (call $narrow_number (local.get $asked))
        (select (i32.const 7)
          (select (i32.const 5) (i32.const 0) (i32.and (local.get $types) (i32.const 0x30)))
          (i32.and (local.get $types) (i32.const 0x80)))
        (local.get $asked)))
    ;; What cannot overflow may still meet a large Python integer, as in `indices % 2**32`.
    (if (i32.lt_u (call $kind (local.get $ufunc))
          (select (i32.const 3) (i32.const 2)
            (i32.or (local.get $reduces) (i32.eq (local.get $back_to) (i32.const 5)))))
      (then (return (local.get $loop))))
    (loop $operands
      (local.set $place (call $slot (local.get $signature) (local.get $index)))
      (if (call $narrow_number (i32.load (local.get $place)))
        (then
          (call $release (i32.load (local.get $place)))
          (i32.store (local.get $place) (call $new_class (i32.const 9)))))
      (local.set $index (i32.add (local.get $index) (i32.const 1)))
      (br_if $operands (i32.lt_u (local.get $index) (i32.load offset=16 (local.get $ufunc)))))
    (i32.store (i32.const 1412) (local.get $back_to))
    (call $choose_loop (local.get $ufunc) (local.get $operands) (local.get $signature)
      (local.get 3) (local.get 4) (local.get 5) (local.get $reduces)))

  ;; Sums and products of smaller integers are of the default one.
  (func (export "reducelike_promote_and_resolve") (param $ufunc i32) (param $array i32)
    (param $out i32) (param $signature i32) (param i32 i32 i32 i32) (result i32)
    (local $number i32)
    (local.set $number (call $number_of (local.get $array)))
    (if (i32.and (i32.eqz (i32.or (local.get $out) (i32.load (local.get $signature))))
          (i32.and (i32.le_u (local.get $number) (i32.const 8)) (i32.ne (local.get $number) (i32.const 7))))
      (then
        (if (i32.eq (call $kind (local.get $ufunc)) (i32.const 4))
          (then
            ;; The bits are those of the unsigned types.
            (i32.store (local.get $signature)
              (call $new_class
                (select (i32.const 10) (i32.const 9)
                  (i32.and (i32.shl (i32.const 1) (local.get $number)) (i32.const 0x154)))))))))
    (call $choose_reduction (local.get $ufunc) (local.get $array) (local.get $out)
      (local.get $signature) (local.get 4) (local.get 5) (local.get 6) (local.get 7)))

  ;; Calls nest, so each keeps what the one around it had noted.
  (func $begin (result i32)
    (i32.load (i32.const 1412))
    (i32.store (i32.const 1412) (i32.const 0)))

  ;; A long goes back to 32 bits if it fits, as compiled code expects. An int has to fit.
  (func $finish (param $outer i32) (param $result i32) (result i32)
    (local $back_to i32) (local $narrowed i32) (local $fits i32)
    (local.set $back_to (i32.load (i32.const 1412)))
    (i32.store (i32.const 1412) (local.get $outer))
    (if (i32.or (i32.eqz (local.get $back_to)) (i32.eqz (local.get $result)))
      (then (return (local.get $result))))
    (if (i32.eqz (call $is_array (local.get $result)))
      (then
        (if (i32.eq (local.get $back_to) (i32.const 7)) (then (return (local.get $result))))
        (return (call $exchange (i32.const 6) (local.get $result)))))
    ;; The call's own `out` is held elsewhere too.
    (if (i32.or (i32.eqz (call $is_held_once (local.get $result)))
          (i32.ne (call $number_of (local.get $result)) (i32.const 9)))
      (then (return (local.get $result))))
    (i32.store (i32.const 1416) (i32.eq (local.get $back_to) (i32.const 7)))
    ;; In Fortran's order if that flag alone of the two is set.
    (local.set $narrowed
      (call $cast (local.get $result) (call $dtype (local.get $back_to))
        (i32.eq (i32.and (i32.load offset=32 (local.get $result)) (i32.const 3)) (i32.const 2))))
    (local.set $fits (i32.ne (i32.load (i32.const 1416)) (i32.const 2)))
    (i32.store (i32.const 1416) (i32.const 0))
    (call $release (select (local.get $result) (local.get $narrowed) (local.get $fits)))
    (select (local.get $narrowed) (local.get $result) (local.get $fits)))

  (func $watches_floats (result i32)
    (i32.ne (call $hook (i32.const 7)) (call $constant (i32.const 0))))

  ;; Calls the watcher with the ufunc, its method's number, and the call's arguments.
  (func $watched (param $ufunc i32) (param $method i32) (param i32 i32 i32) (result i32)
    (local $watcher i32)
    (local.set $watcher (call $must (call $item (call $hook (i32.const 7)) (local.get $method))))
    (local.set $ufunc (call $must (call $bind (local.get $watcher) (local.get $ufunc))))
    (call $release (local.get $watcher))
    (call $call (local.get $ufunc) (local.get 2) (local.get 3) (local.get 4))
    (call $release (local.get $ufunc)))

  (func (export "ufunc_generic_fastcall") (param i32 i32 i32 i32) (param $outer i32) (result i32)
    ;; The constants 1 and 2 are False and True.
    (if (call $watches_floats)
      (then
        (return
          (call $watched (local.get 0) (call $constant (i32.add (local.get $outer) (i32.const 1)))
            (local.get 1) (local.get 2) (local.get 3)))))
    (call $finish (call $begin)
      (call $apply (local.get 0) (local.get 1) (local.get 2) (local.get 3) (local.get $outer))))

  (func (export "PyUFunc_GenericReduction") (param i32 i32 i32 i32) (param $operation i32) (result i32)
    ;; `reduce` is the operation 0, and the constant 0 is None.
    (if (i32.and (call $watches_floats) (i32.eqz (local.get $operation)))
      (then
        (return
          (call $watched (local.get 0) (call $constant (i32.const 0))
            (local.get 1) (local.get 2) (local.get 3)))))
    (call $finish (call $begin)
      (call $reduce (local.get 0) (local.get 1) (local.get 2) (local.get 3) (local.get $operation))))

  (func (export "ufunc_at") (param i32 i32) (result i32)
    (local $outer i32)
    (local.set $outer (call $begin))
    (call $apply_at (local.get 0) (local.get 1))
    (i32.store (i32.const 1412) (local.get $outer)))

  ;; While floats are watched, a scalar that is not finite is given up, to be computed by the ufunc.
  (func $is_given_up (param $result i32) (result i32)
    (if (i32.or (i32.eqz (local.get $result)) (i32.eqz (call $watches_floats)))
      (then (return (i32.const 0))))
    ;; The type 12 is double.
    (if (i32.ne (i32.load offset=4 (local.get $result))
          (i32.load offset=8 (call $lasting_dtype (i32.const 12))))
      (then (return (i32.const 0))))
    (if (f64.lt (f64.abs (f64.load offset=8 (local.get $result))) (f64.const inf))
      (then (return (i32.const 0))))
    (call $release (local.get $result))
    (i32.const 1))

  (func (export "double_add") (param i32 i32) (result i32) (local $result i32)
    (local.set $result (call $float_add (local.get 0) (local.get 1)))
    (if (result i32) (call $is_given_up (local.get $result))
      (then (call $any_add (local.get 0) (local.get 1))) (else (local.get $result))))
  (func (export "double_subtract") (param i32 i32) (result i32) (local $result i32)
    (local.set $result (call $float_subtract (local.get 0) (local.get 1)))
    (if (result i32) (call $is_given_up (local.get $result))
      (then (call $any_subtract (local.get 0) (local.get 1))) (else (local.get $result))))
  (func (export "double_multiply") (param i32 i32) (result i32) (local $result i32)
    (local.set $result (call $float_multiply (local.get 0) (local.get 1)))
    (if (result i32) (call $is_given_up (local.get $result))
      (then (call $any_multiply (local.get 0) (local.get 1))) (else (local.get $result))))
  (func (export "double_true_divide") (param i32 i32) (result i32) (local $result i32)
    (local.set $result (call $float_divide (local.get 0) (local.get 1)))
    (if (result i32) (call $is_given_up (local.get $result))
      (then (call $any_divide (local.get 0) (local.get 1))) (else (local.get $result))))
  (func (export "double_power") (param i32 i32 i32) (result i32) (local $result i32)
    (local.set $result (call $float_power (local.get 0) (local.get 1) (local.get 2)))
    (if (result i32) (call $is_given_up (local.get $result))
      (then (call $any_power (local.get 0) (local.get 1) (local.get 2))) (else (local.get $result))))

  ;; `dot`, `inner`, `vdot`, `correlate` and `convolve` are no ufuncs, and take their type from here.
  (func (export "PyArray_DTypeFromObject") (param i32 i32) (param $found i32) (result i32)
    (if (call $common_dtype (local.get 0) (local.get 1) (local.get $found))
      (then (return (i32.const -1))))
    (i32.store (local.get $found) (call $for_long (i32.load (local.get $found)) (i32.const 9)))
    (i32.const 0))

  (func (export "INT_dot") (param $a i32) (param $a_step i32) (param $b i32) (param $b_step i32)
    (param $out i32) (param $count i32) (param i32)
    (local $sum i64)
    (loop $terms
      (if (i32.gt_s (local.get $count) (i32.const 0))
        (then
          (local.set $sum
            (i64.add (local.get $sum)
              (i64.mul (i64.load32_s (local.get $a)) (i64.load32_s (local.get $b)))))
          (local.set $a (i32.add (local.get $a) (local.get $a_step)))
          (local.set $b (i32.add (local.get $b) (local.get $b_step)))
          (local.set $count (i32.sub (local.get $count) (i32.const 1)))
          (br $terms))))
    (i64.store32 (local.get $out) (local.get $sum))
    (call $require_fit (local.get $sum)))

  ;; An array of longs that nothing else can see may be widened on its way to Python code. Compiled
  ;; code gets what it expects.

  (func $is_unshared (param $array i32) (result i32)
    (local $base i32)
    (if (i32.eqz (call $is_held_once (local.get $array))) (then (return (i32.const 0))))
    (if (i32.eqz (call $is_array (local.get $array))) (then (return (i32.const 0))))
    (local.set $base (i32.load offset=24 (local.get $array)))
    (if (i32.eqz (local.get $base)) (then (return (i32.const 1))))
    (call $is_unshared (local.get $base)))

  (func $is_fresh_long (param $object i32) (result i32)
    (if (i32.eqz (call $is_unshared (local.get $object))) (then (return (i32.const 0))))
    (call $is_long (i32.load offset=28 (local.get $object))))

  (func $handed (param $is_for_python i32) (param $result i32) (result i32)
    (local $index i32) (local $item i32)
    (if (i32.or (i32.eqz (local.get $is_for_python)) (i32.eqz (local.get $result)))
      (then (return (local.get $result))))
    (if (call $is_fresh_long (local.get $result))
      (then (return (call $exchange (i32.const 4) (local.get $result)))))
    ;; A tuple has the flag 26, and its length at 8.
    (if (i32.and (call $has_type_flag (local.get $result) (i32.const 26))
          (call $is_held_once (local.get $result)))
      (then
        (loop $items
          (if (i32.lt_u (local.get $index) (i32.load offset=8 (local.get $result)))
            (then
              (local.set $item (call $tuple_item (local.get $result) (local.get $index)))
              (if (call $is_fresh_long (local.get $item))
                (then
                  (local.set $item (call $ask (i32.const 4) (i32.const 1) (local.get $item) (i32.const 0)))
                  (if (i32.eqz (local.get $item))
                    (then (call $release (local.get $result)) (return (i32.const 0))))
                  (drop (call $set_tuple_item (local.get $result) (local.get $index) (local.get $item)))))
              (local.set $index (i32.add (local.get $index) (i32.const 1)))
              (br $items))))))
    (local.get $result))

  ;; The interpreter keeps a tag in a pointer's low bits.
  (func (export "_Py_VectorCall_StackRefSteal") (param i32 i32 i32 i32) (result i32)
    (i32.store (i32.const 1400) (i32.and (local.get 0) (i32.const -4)))
    (call $interpret_call (local.get 0) (local.get 1) (local.get 2) (local.get 3)))
  (func (export "_Py_VectorCallInstrumentation_StackRefSteal")
    (param i32 i32 i32 i32 i32 i32 i32 i32) (result i32)
    (i32.store (i32.const 1400) (i32.and (local.get 0) (i32.const -4)))
    (call $interpret_first_call (local.get 0) (local.get 1) (local.get 2) (local.get 3)
      (local.get 4) (local.get 5) (local.get 6) (local.get 7)))

  (func (export "PyObject_VectorcallMethod") (param i32 i32 i32 i32) (result i32)
    (i32.store (i32.const 1404) (i32.load (local.get 1)))
    (call $call_method (local.get 0) (local.get 1) (local.get 2) (local.get 3))
    (i32.store (i32.const 1404) (i32.const 0)))

  (func $is_for_python (param $array i32) (result i32)
    (i32.ne (i32.load (i32.const 1404)) (local.get $array)))

  ;; All of numpy's functions of arrays come through here.
  (func (export "dispatcher_vectorcall") (param i32 i32 i32 i32) (result i32)
    (i32.eq (i32.load (i32.const 1400)) (local.get 0))
    (i32.store (i32.const 1400) (i32.const 0))
    (call $handed (call $dispatch (local.get 0) (local.get 1) (local.get 2) (local.get 3))))
  (func (export "array_argsort") (param i32 i32 i32 i32) (result i32)
    (call $handed (call $is_for_python (local.get 0))
      (call $argsort (local.get 0) (local.get 1) (local.get 2) (local.get 3))))
  (func (export "array_argmax") (param i32 i32 i32 i32) (result i32)
    (call $handed (call $is_for_python (local.get 0))
      (call $argmax (local.get 0) (local.get 1) (local.get 2) (local.get 3))))
  (func (export "array_argmin") (param i32 i32 i32 i32) (result i32)
    (call $handed (call $is_for_python (local.get 0))
      (call $argmin (local.get 0) (local.get 1) (local.get 2) (local.get 3))))
  (func (export "array_searchsorted") (param i32 i32 i32 i32) (result i32)
    (call $handed (call $is_for_python (local.get 0))
      (call $searchsorted (local.get 0) (local.get 1) (local.get 2) (local.get 3))))
  (func (export "array_nonzero") (param i32 i32) (result i32)
    (call $handed (call $is_for_python (local.get 0))
      (call $nonzero (local.get 0) (local.get 1))))

  ;; Cython asks an array for its buffer, and then checks the format. Where it wants a long and got
  ;; a long long, or the reverse, the buffer is filled again from a copy.

  ;; What happened to lie in an empty array would not fit in its copy.
  (func (export "PyArray_Empty_int") (param i32 i32) (param $dtype i32) (param i32 i32) (result i32)
    (if (result i32) (i32.eq (local.get $dtype) (call $lasting_dtype (i32.const 9)))
      (then (call $zeros (local.get 0) (local.get 1) (local.get $dtype) (local.get 3) (local.get 4)))
      (else (call $empty (local.get 0) (local.get 1) (local.get $dtype) (local.get 3) (local.get 4)))))

  (func (export "array_getbuffer") (param $array i32) (param $buffer i32) (param $flags i32) (result i32)
    (i32.store (i32.const 1420) (local.get $buffer))
    (i32.store (i32.const 1424) (local.get $flags))
    (call $get_buffer (local.get $array) (local.get $buffer) (local.get $flags)))

  ;; A buffer has its owner at 4 and its format at 24. The context begins with the type that is
  ;; wanted, which has its size at 8, and "I" at 48 if it is a signed integer.
  (func (export "__Pyx_BufFmt_CheckString*") (param $context i32) (param $format i32) (result i32)
    (local $buffer i32) (local $flags i32) (local $wanted i32) (local $copy i32) (local $failed i32)
    (local.set $buffer (i32.load (i32.const 1420)))
    (local.set $flags (i32.load (i32.const 1424)))
    (i32.store (i32.const 1420) (i32.const 0))
    (local.set $wanted (i32.load (local.get $context)))
    (block $as_it_is
      (br_if $as_it_is (i32.eqz (local.get $buffer)))
      (br_if $as_it_is (i32.ne (i32.load offset=24 (local.get $buffer)) (local.get $format)))
      (br_if $as_it_is (i32.eqz (i32.load offset=4 (local.get $buffer))))
      (br_if $as_it_is (i32.ne (i32.load8_u offset=48 (local.get $wanted)) (i32.const 0x49)))
      (br_if $as_it_is (i32.lt_u (i32.load offset=8 (local.get $wanted)) (i32.const 4)))
      ;; "q" where 4 bytes are wanted, or "l" where 8 are.
      (br_if $as_it_is
        (i32.ne (i32.load16_u (local.get $format))
          (select (i32.const 0x71) (i32.const 0x6c)
            (i32.eq (i32.load offset=8 (local.get $wanted)) (i32.const 4)))))
      ;; The flag 1 asks to write.
      (local.set $copy
        (call $ask (i32.const 5) (i32.const 2) (i32.load offset=4 (local.get $buffer))
          (call $constant (i32.add (i32.and (local.get $flags) (i32.const 1)) (i32.const 1)))))
      (if (i32.eqz (local.get $copy)) (then (return (i32.const 0))))
      (call $release_buffer (local.get $buffer))
      (local.set $failed (call $get_buffer (local.get $copy) (local.get $buffer) (local.get $flags)))
      (call $release (local.get $copy))
      (if (local.get $failed) (then (return (i32.const 0))))
      (local.set $format (i32.load offset=24 (local.get $buffer))))
    (call $check_format (local.get $context) (local.get $format))))
