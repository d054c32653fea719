"""Warns when a 32-bit integer wraps. The engine's numpy loops raise SIGFPE when one does."""

import signal
import sys
from types import FrameType

from dda import _source

#: These narrow an array on trial, and then compare it with the original.
_TRIALS = frozenset(
    [
        "maybe_downcast_numeric",
        "maybe_downcast_numeric.<locals>.trans",
        "np_can_hold_element",
        "_maybe_cast_to_integer_array",
        "maybe_cast_to_integer_array",
        "_safe_cast",
        "convert_dtypes",
    ]
)

_warned: set[str] = set()


def watch() -> None:
    signal.signal(signal.SIGFPE, _warn)


def _warn(_signal: int, frame: FrameType | None) -> None:
    if frame and frame.f_code.co_qualname in _TRIALS:
        return
    while frame and not frame.f_code.co_filename.startswith(f"{_source.FOLDER}/"):
        frame = frame.f_back
    # Python takes a signal at the next call or loop, which may be on a later line.
    place = f"{frame.f_code.co_filename}, line {frame.f_lineno}" if frame else "the variant's end"
    if place not in _warned:
        _warned.add(place)
        # Not through `warnings`, which many scripts silence.
        print(
            f"warning: a 32-bit integer overflowed at or just before {place}, so a result may be "
            'wrong; convert the operands with .astype("int64") first',
            file=sys.__stderr__,
        )
