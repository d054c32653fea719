"""Gives numpy the integers that it has on a 64-bit machine. `numbers.wat` does the quick half.

C has two signed types of 32 bits here, and they are kept apart:

- `long` is `np.intp`, which natively has 64 bits. It only stores: ufuncs compute on it in 64 bits,
  and give `intp` again if the result fits and `int64` if not. Its scalars are `int64`.
- `int` is `np.int32`. It stays 32-bit, as natively.

The default integer is `int64`. Compiled code that takes it for `intp` is lent a copy. A value that
must go into 32 bits and does not fit ends the run.
"""

import sys
from collections.abc import Callable
from enum import IntEnum
from functools import partial
from types import FrameType, ModuleType, SimpleNamespace
from typing import Any

from numpy._core import _multiarray_umath as core  # type: ignore[attr-defined,unused-ignore]

from dda._engine import runner
from dda._engine.hooks import Hook, hooks

_INT32, _INTP, _INT64, _UINT64 = (core.dtype(code) for code in "ilqQ")
_NAMES = {"int32": _INT32, "int_": _INT64, "uint": _UINT64, "uintp": _UINT64, "ulong": _UINT64}

#: In pandas, these narrow an array on trial, and then compare it with the original.
_TRIALS = frozenset(
    [
        "maybe_downcast_numeric",
        "trans",
        "np_can_hold_element",
        "_maybe_cast_to_integer_array",
        "maybe_cast_to_integer_array",
        "_safe_cast",
        "convert_dtypes",
        "_maybe_coerce_merge_keys",
    ]
)
#: These hand `intp` on to compiled code, which would only need it copied back.
_KEEP_INTP = ("numpy", "pandas", "scipy", "sklearn", "matplotlib")
#: But these count with it.
_COUNTERS = ("scipy.stats", "sklearn.metrics")


def install(aliases: ModuleType) -> None:
    """`aliases` has the names of numpy's types, and no other module has read them yet."""
    for name, dtype in _NAMES.items():
        aliases.allTypes[name] = aliases.sctypeDict[name] = dtype.type
    aliases.sctypeDict["int"] = _INT64.type
    hooks[Hook.ARRAY_TYPE] = core.ndarray
    hooks[Hook.INTP_SAMPLE] = core.zeros(1, _INTP)
    hooks[Hook.KINDS] = _Kinds()
    hooks[Hook.OVERFLOWED] = _overflowed
    hooks[Hook.HANDED] = _handed
    hooks[Hook.LEND] = _lend
    hooks[Hook.INT32] = _int32


def print_as_default(arrayprint: ModuleType) -> None:
    arrayprint._typelessdata.append(_INTP.type)


def keep_uintp(module: ModuleType) -> None:
    """`ndimage.label` takes an array of `uintp` for one of pointers."""
    vars(module)["np"] = SimpleNamespace(**vars(module.np) | {"uintp": core.dtype("L").type})


def pass_as_long(module: ModuleType) -> None:
    """To these functions of scipy's, `int32` means `long` and nothing else."""

    def call(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        return function(*map(as_long, arguments), **{k: as_long(v) for k, v in options.items()})

    def as_long(value: Any) -> Any:
        is_int = isinstance(value, core.ndarray) and value.dtype is _INT32
        return value.view(_INTP) if is_int else value

    for name in sorted(
        vars(module).keys() & {"dvode", "zvode", "value_indices", "setulb", "slsqp"}
    ):
        # Like the original, it must not become a method where a class holds it.
        setattr(module, name, staticmethod(partial(call, getattr(module, name))))


class Kind(IntEnum):
    """Of a ufunc."""

    OTHER = 0
    #: Has loops for `long` and none for `int64`, like many in `scipy.special`.
    TAKES_LONG = 1
    #: Gives integers that fit wherever its inputs do.
    BOUNDED = 2
    GROWS = 3
    #: Grows, and reduces in the default integer.
    SUMS = 4


_BOUNDED = frozenset(
    """maximum minimum fmax fmin clip remainder fmod floor_divide divmod gcd right_shift bitwise_and
    bitwise_or bitwise_xor invert positive sign conjugate floor ceil trunc reciprocal
    _ones_like""".split()  # noqa: SIM905
)


class _Kinds(dict[Any, Kind]):
    def __missing__(self, ufunc: Any) -> Kind:
        inputs = "".join(loop.partition("->")[0] for loop in ufunc.types)
        if ufunc in (core.add, core.multiply):
            kind = Kind.SUMS
        elif f"{'q' * ufunc.nin}->{'q' * ufunc.nout}" in ufunc.types:
            kind = Kind.BOUNDED if ufunc.__name__ in _BOUNDED else Kind.GROWS
        else:
            kind = Kind.TAKES_LONG if "l" in inputs and "q" not in inputs else Kind.OTHER
        self[ufunc] = kind
        return kind


def _module(frame: FrameType) -> str:
    return f"{frame.f_globals.get('__name__')}."


def _overflowed() -> None:
    frame = sys._getframe(1)
    if not (frame.f_code.co_name in _TRIALS and _module(frame).startswith("pandas.")):
        runner.fail(
            OverflowError(
                "a value does not fit in a 32-bit integer (int32, or intp, which has 32 bits in "
                'dda); convert the array with .astype("int64") first'
            )
        )


def _handed(array: Any) -> Any:
    """Counts and positions are 64-bit for the caller, who may then compute in place."""
    module = _module(sys._getframe(1))
    keeps = module.partition(".")[0] in _KEEP_INTP and not module.startswith(_COUNTERS)
    return array if keeps else array.astype(_INT64)


def _int32(scalar: Any) -> Any:
    return core.asarray(scalar).astype(_INT32)[()] if isinstance(scalar, _INT64.type) else scalar


class _Loan(core.ndarray):  # type: ignore[misc,unused-ignore]
    """A copy that compiled code may write to. It is dropped when that code is done with it."""

    original: Any = None
    as_lent: bytes

    def __del__(self) -> None:
        if self.original is not None and self.tobytes() != self.as_lent:
            if self.original.astype(self.dtype).tobytes() != self.as_lent:
                runner.fail(
                    RuntimeError("a library changed an array and its copy in another width")
                )
            self.original[...] = self


def _lend(array: Any, writes: bool) -> Any:
    original = core.asarray(array)
    copy = original.astype(_INT64 if original.itemsize == 4 else _INTP)
    if not writes:
        return copy
    loan = copy.view(_Loan)
    loan.as_lent, loan.original = copy.tobytes(), original
    return loan
