"""What the engine's `numbers.wat` asks of Python. It finds each thing by its place in a list."""

import sys
from enum import IntEnum


class Hook(IntEnum):
    #: `numpy.ndarray`.
    ARRAY_TYPE = 0
    #: Any array of `intp`.
    INTP_SAMPLE = 1
    #: The `Kind` of a ufunc, by the ufunc.
    KINDS = 2
    #: Called when a value does not fit in 32 bits. If it returns, the value wraps.
    OVERFLOWED = 3
    #: Gets a new array of `intp` that numpy is about to return, and gives what it returns instead.
    HANDED = 4
    #: Gets an array that compiled code wants in the other width, and whether that code may write.
    LEND = 5
    #: Gets a scalar that was computed in 64 bits, and gives the `int32`.
    INT32 = 6
    #: `None`; or what to call in place of a ufunc (`False`), its `outer` (`True`) and its `reduce`
    #: (`None`), with the ufunc first.
    FLOAT_WATCHERS = 7


hooks: list[object] = [None] * len(Hook)
vars(sys)["_dda_hooks"] = hooks
