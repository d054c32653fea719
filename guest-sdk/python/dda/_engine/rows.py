"""Whether something that is shown looks like rows of the data, by its shape or its making."""

import linecache
import numbers
import re
import sys
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import wraps
from types import FrameType
from typing import Any

_MOST_ITEMS = 60
_MOST_MARKS = 30
_ANY_FILE = ""
#: A summary has at least this many rows to each of its points.
_ROWS_TO_A_POINT = 5

#: How many rows each source has.
in_sources: list[int] = []


#: The few rows that the variant's own code took, as with `head`, by their ids.
_picked = weakref.WeakValueDictionary[int, Any]()
#: The file and the line of the latest, until something is shown.
_last_pick: tuple[str, int] | None = None
#: How many loops over rows are under way.
_loops = 0


def _caller() -> FrameType | None:
    """The variant's own line, unless a library stands between."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_filename.startswith("/engine/"):
        frame = frame.f_back
    return frame if frame and frame.f_code.co_filename.startswith(("cell ", "/variant/")) else None


def _is_no_summary(length: int) -> bool:
    return length * _ROWS_TO_A_POINT > min(in_sources, default=0)


def picking(original: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(original)
    def pick(whole: Any, *arguments: Any, **options: Any) -> Any:
        global _last_pick
        part = original(whole, *arguments, **options)
        if len(part) <= _MOST_ITEMS and _is_no_summary(len(whole)) and (line := _caller()):
            _picked[id(part)], _last_pick = part, (line.f_code.co_filename, line.f_lineno)
        return part

    return pick


def stepping(original: Callable[..., Any]) -> Callable[..., Any]:
    def counted(steps: Iterator[Any]) -> Iterator[Any]:
        global _loops
        _loops += 1
        try:
            yield from steps
        finally:
            _loops -= 1

    @wraps(original)
    def step(whole: Any, *arguments: Any, **options: Any) -> Any:
        steps = original(whole, *arguments, **options)
        is_picked = id(whole) in _picked
        return counted(steps) if (is_picked or _is_no_summary(len(whole))) and _caller() else steps

    return step


def take_the_pick() -> tuple[str, int] | None:
    """It bears only on the next thing that is shown."""
    global _last_pick
    pick, _last_pick = _last_pick, None
    return pick


def note_names(names: Iterable[str], scope: Mapping[str, Any]) -> None:
    """What is shown next is made of these variables."""
    global _last_pick
    if any(id(scope.get(name)) in _picked for name in names):
        _last_pick = (_ANY_FILE, 0)


def are_at_hand() -> bool:
    """Whether the variant is showing something in a loop over rows, or of rows that it picked."""
    line = _caller()
    if line and _picked:
        words = re.findall(r"\w+", linecache.getline(line.f_code.co_filename, line.f_lineno))
        note_names(words, line.f_locals)
        note_names(words, line.f_globals)
    if not (pick := take_the_pick()) or _loops:
        return _loops > 0
    # With no line it is the value of a cell, and a call begins no later than its arguments.
    return not line or pick[0] == _ANY_FILE or (line.f_code.co_filename, line.f_lineno) <= pick


def _is_many(value: object) -> bool:
    return isinstance(value, list | tuple | set | dict) or getattr(value, "ndim", 0) != 0


def are_numbered(frame: Any) -> bool:
    """Whether its rows have only numbers for labels, as those of a file have."""
    index = frame.index
    return bool(index.nlevels == 1 and index.name is None and index.dtype.kind in "iu")


def in_value(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(value, pandas.DataFrame | pandas.Series):
        if len(value) > _MOST_ITEMS or id(value) in _picked:
            return True
        if value.ndim == 1:
            # One row is named by its number.
            is_a_row = isinstance(value.name, numbers.Integral) and value.index.dtype.kind == "O"
            return is_a_row or are_numbered(value)
        return are_numbered(value) and not value.empty and value.index.max() >= len(value)
    if isinstance(value, list | tuple | set | dict):
        parts = value.values() if isinstance(value, dict) else value
        tables = (part for part in parts if hasattr(part, "ndim"))
        return len(value) > _MOST_ITEMS or any(map(in_value, tables))
    size = getattr(value, "size", 0)
    return isinstance(size, int) and size > _MOST_ITEMS and _is_many(value)


def in_chart(figure: Any) -> bool:
    """A mark for each row, a line through each, or a chart of rows that were picked."""
    if take_the_pick() or _loops:
        return True
    for axes in figure.axes:
        marks = sum(len(one.get_offsets()) for one in axes.collections if _has_marks(one))
        rugs = (one.get_segments() for one in axes.collections if hasattr(one, "get_segments"))
        dots = (line for line in axes.lines if line.get_linestyle() == "None")
        marks += sum(len(line.get_xydata()) for line in dots)
        if max(marks, *map(len, rugs), 0) > _MOST_MARKS or any(map(_joins_rows, axes.lines)):
            return True
    return False


def _has_marks(collection: Any) -> bool:
    return type(collection).__name__.startswith("Path")


def _joins_rows(line: Any) -> bool:
    import numpy as np

    places, heights = line.get_xydata().T
    if len(places) <= _MOST_MARKS or not _is_no_summary(len(places)):
        return False
    steps, rises = np.diff(places), np.diff(heights)
    # A share that only rises or only falls, as in a curve of survival.
    if heights.min() >= 0 and heights.max() <= 1 and (rises.min() >= 0 or rises.max() <= 0):
        return False
    # A density or a fitted curve is drawn on an even grid of its own.
    return not np.allclose(steps, steps[0]) or float(steps[0]).is_integer()
