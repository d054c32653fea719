"""Whether something that is shown looks like rows of the data, by its shape alone."""

import numbers
import sys
from typing import Any

_MOST_ITEMS = 60
_MOST_MARKS = 30
#: A summary has at least this many rows to each of its points.
_ROWS_TO_A_POINT = 5

#: How many rows each source has.
in_sources: list[int] = []


def is_many(value: object) -> bool:
    return isinstance(value, list | tuple | set | dict) or getattr(value, "ndim", 0) != 0


def are_numbered(frame: Any) -> bool:
    """Whether its rows have only numbers for labels, as those of a file have."""
    index = frame.index
    return bool(index.nlevels == 1 and index.name is None and index.dtype.kind in "iu")


def in_value(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(value, pandas.DataFrame | pandas.Series):
        if len(value) > _MOST_ITEMS:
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
    return isinstance(size, int) and size > _MOST_ITEMS and is_many(value)


def in_chart(figure: Any) -> bool:
    """A mark for each row, or a line through each."""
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

    places = line.get_xydata()[:, 0]
    if len(places) <= _MOST_MARKS or len(places) * _ROWS_TO_A_POINT <= min(in_sources, default=0):
        return False
    steps = np.diff(places)
    # A density or a fitted curve is drawn on an even grid of its own.
    return not np.allclose(steps, steps[0]) or float(steps[0]).is_integer()
