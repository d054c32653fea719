"""What a run leaves under /out."""

from __future__ import annotations

import io
import json
import math
import numbers
import os
import posixpath
import re
import sys
from decimal import Decimal
from typing import TYPE_CHECKING, Any, SupportsFloat

from dda import _outside

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FIGURES = "/out/figures.json"
_NUMBER = re.compile(r"-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
# No text holds this character, and the comma makes the writer quote the field.
_QUOTE_THIS = "\ufffe,"
_MAX_TEXT_BYTES = 200

_recorded: set[str] = set()
_written: set[str] = set()


def were_made() -> bool:
    return bool(_recorded or _written)


def figure(name: str, value: SupportsFloat | str | None) -> None:
    """Records a named number with every digit, a boolean, or a text of at most 200 bytes.

    A missing value, NaN and the infinities are recorded as null. A name can be used once.
    """
    if not isinstance(name, str):
        raise TypeError(f"a figure's name is text, not {type(name).__name__}; put the name first")
    if name in _recorded:
        raise ValueError(f"the figure `{name}` was recorded twice; give each its own name")
    entry = f"{_quoted(name, 'the name of a figure')}:{_as_json(name, value)}}}".encode()
    if _outside.IS_HERE:
        return _outside.show(f"{name} = {_as_json(name, value)} (made up)")
    # The file is whole after every call, so there is nothing to flush at the end.
    with open(_FIGURES, "r+b" if _recorded else "wb") as file:
        if _recorded:
            file.seek(-1, os.SEEK_END)
        file.write((b"," if _recorded else b"{") + entry)
    _recorded.add(name)


def _quoted(text: str, what: str) -> str:
    if len(text.encode()) > _MAX_TEXT_BYTES:
        raise ValueError(
            f"{what} is over {_MAX_TEXT_BYTES} bytes; shorten it, or use dda.output for long text"
        )
    return json.dumps(text, ensure_ascii=False)


def _as_json(name: str, value: Any) -> str:
    numpy, pandas = sys.modules.get("numpy"), sys.modules.get("pandas")
    if value is None or (pandas and (value is pandas.NA or value is pandas.NaT)):
        return "null"
    plain = value
    if numpy and isinstance(value, numpy.generic | numpy.ndarray) and value.ndim == 0:
        # A time would become a count of some unit, which the figure could not name.
        plain = None if value.dtype.kind in "mM" else value.item()
    match plain:
        case bool():
            return json.dumps(plain)
        case str():
            return _quoted(plain, f"the text of the figure `{name}`")
        case numbers.Integral():
            return str(int(plain))
        case Decimal():
            return str(plain) if plain.is_finite() else "null"
        case numbers.Real():
            return repr(float(plain)) if math.isfinite(plain) else "null"
    raise TypeError(
        f"the figure `{name}` is a {type(value).__name__}, not one number, boolean or text; "
        "pick or convert the value, or write it with dda.output"
    )


def output(name: str, contents: str | bytes | pd.DataFrame | pd.Series[Any]) -> None:
    """Writes the file `/out/<name>`, which is kept with the run. `name` may hold folders.

    Text is written as UTF-8. A frame or a series is written as CSV, with its index unless that
    is only unnamed row numbers.
    """
    path = posixpath.normpath(posixpath.join("/out", name))
    if not path.startswith("/out/") or path == _FIGURES:
        raise ValueError(f"`{name}` cannot be an output; give a name such as `result.csv`")
    data = _as_bytes(name, contents)
    if _outside.IS_HERE:
        frames = [contents] if hasattr(contents, "to_csv") else []
        return _outside.show(f"{name}: {len(data):,} bytes (made up, and not kept)", *frames)
    _written.add(path)
    write(name, data)


def write(name: str, data: bytes) -> None:
    path = os.path.normpath(os.path.join("/out", name))
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, "wb") as file:
        file.write(data)


def _as_csv(frame: Any) -> str:
    """Text that spells a number is quoted, or a SQL step would take `1.10` for `1.1`."""

    def spells_number(cell: object) -> bool:
        return isinstance(cell, str) and _NUMBER.fullmatch(cell) is not None

    def marked(cell: Any) -> Any:
        return _QUOTE_THIS + cell if spells_number(cell) else cell

    for place, kind in enumerate(frame.dtypes):
        if kind.kind == "O" and any(map(spells_number, frame.iloc[:, place])):
            frame.isetitem(place, frame.iloc[:, place].astype(object).map(marked))
    row_numbers = frame.index.name is None and frame.index.dtype.kind == "i"
    if frame.index.dtype.kind == "O":
        frame = frame.rename(index=marked)
    return str(frame.to_csv(index=not row_numbers)).replace(_QUOTE_THIS, "")


def _as_bytes(name: str, contents: Any) -> bytes:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(contents, pandas.DataFrame | pandas.Series):
        contents = _as_csv(pandas.DataFrame(contents))
    if isinstance(contents, str):
        return contents.encode()
    if isinstance(contents, bytes | bytearray | memoryview):
        return bytes(contents)
    raise TypeError(
        f"the output `{name}` is a {type(contents).__name__}; give text, bytes or a DataFrame"
    )


def chart(name: str, drawing: Figure | Axes | None = None) -> None:
    """Writes a matplotlib figure as `/out/<name>.svg`, and closes it.

    `drawing` is a figure, anything with a `.figure` such as axes, or else pyplot's current figure.
    The same drawing under the same name gives the same bytes.
    """
    import matplotlib
    from matplotlib import pyplot

    if drawing is None and not pyplot.get_fignums():
        raise ValueError(f"nothing is drawn for the chart `{name}`; draw first, or pass a figure")
    whole: Any = pyplot.gcf() if drawing is None else getattr(drawing, "figure", None)
    if not hasattr(whole, "savefig"):
        raise TypeError(
            f"the chart `{name}` is a {type(drawing).__name__}; pass a matplotlib figure or axes"
        )
    stem = name.removesuffix(".svg")
    if _outside.IS_HERE:
        _outside.show(f"{stem}.svg (made up, and not kept)", whole)
        pyplot.close(whole)
        return
    svg = io.BytesIO()
    # Without a salt the ids are random. The name keeps two charts on one page from sharing any.
    with matplotlib.rc_context({"svg.hashsalt": stem}):
        whole.savefig(svg, format="svg", bbox_inches="tight", metadata={"Date": None})
    output(f"{stem}.svg", svg.getvalue())
    if os.path.exists("/variant/main.ipynb"):
        from dda._engine import shown

        shown.picture(whole)
    pyplot.close(whole)
