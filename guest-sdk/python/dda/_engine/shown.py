"""What a variant prints, displays and plots, kept in order as `cells/<cell>-<number>.<kind>`."""

import builtins
import io
import numbers
import os
import pprint
import sys
from typing import Any

from dda import _outputs
from dda._engine import rows

_MOST_LINES = 200
_MOST_OUTPUTS = 1000
_MOST_COLUMNS = 25
_LONGEST_NAME = 200
_LARGEST_PICTURE = 2 << 20
#: Objects of these only tell that something was drawn.
_DRAWING = ("matplotlib.", "seaborn.")

_cell = 1
_in_this_cell = 0
_printed: list[str] = []
_printed_has_rows = False
_kept: dict[str, bytes] = {}
#: Those in which nothing points to rows of the data. The host looks too.
_summaries = ["figures.json"]
_streams: list[io.TextIOWrapper] = []


class _Copying(io.TextIOWrapper):
    def write(self, text: str) -> int:
        written = super().write(text)
        _printed.append(text)
        return written


def begin() -> None:
    # By line, so that what was printed survives a run that a limit stops.
    sys.stdout = _Copying(sys.stdout.buffer, "utf-8", sys.stdout.errors, line_buffering=True)
    # Dropped, it would close the buffer.
    _streams.append(sys.stdout)


def next_cell(number: int) -> None:
    global _cell, _in_this_cell
    open_figures()
    rows.take_the_pick()
    _cell, _in_this_cell = number, 0


def _keep(kind: str, contents: bytes, has_rows: bool) -> None:
    global _in_this_cell
    if len(_kept) == _MOST_OUTPUTS:
        return
    _in_this_cell += 1
    name = f"cells/{_cell}-{_in_this_cell}.{kind}"
    _kept[name] = contents
    if not has_rows:
        _summaries.append(name)


def _end_text(next_has_rows: bool = False) -> None:
    global _printed_has_rows
    text = "".join(_printed)
    _printed.clear()
    if text.strip():
        is_long = text.count("\n") > _MOST_LINES or len(text) > _MOST_LINES * _LONGEST_NAME
        _keep("txt", text.encode(errors="replace"), _printed_has_rows or is_long)
    _printed_has_rows = next_has_rows


def print_apart(*values: object, **options: Any) -> None:
    """`print`, but that rows are kept by themselves, so that they hold back nothing else."""
    if options.get("file") in (None, sys.stdout):
        has_rows = rows.are_at_hand() or any(map(rows.in_value, values))
        if has_rows != _printed_has_rows:
            _end_text(has_rows)
    builtins.print(*values, **options)


def display(*values: Any, **_: object) -> None:
    for value in values:
        _end_text()
        module = type(value).__module__
        if module.startswith("plotnine.") and hasattr(value, "draw"):
            picture(value.draw())
        elif module == "matplotlib.figure":
            picture(value)
        elif module == "pandas.io.formats.style":
            display(value.data)
        elif not _only_drew(value):
            has_rows = rows.are_at_hand() or rows.in_value(value)
            _end_text(has_rows)
            builtins.print(_as_text(value))
            if table := _as_table(value):
                _printed.clear()
                _keep("csv", table, has_rows)
            _end_text()


def _only_drew(value: Any) -> bool:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return any(map(_only_drew, value[:3]))
    if getattr(getattr(value, "dtype", None), "kind", None) == "O" and hasattr(value, "ravel"):
        return _only_drew(value.ravel()[:1].tolist())
    return type(value).__module__.startswith(_DRAWING)


def _as_text(value: Any) -> str:
    is_plain = hasattr(value, "as_text") or isinstance(value, numbers.Number)
    return str(value) if is_plain else pprint.pformat(value, sort_dicts=False, compact=True)


def _as_table(value: Any) -> bytes | None:
    pandas = sys.modules.get("pandas")
    if not pandas or not isinstance(value, pandas.DataFrame | pandas.Series):
        return None
    frame = (
        value.to_frame("value" if value.name is None else value.name) if value.ndim == 1 else value
    )
    if frame.empty or len(frame) > _MOST_LINES or frame.shape[1] > _MOST_COLUMNS:
        return None
    names = [" ".join(map(str, name)) if type(name) is tuple else str(name) for name in frame]
    if max(map(len, [*names, *map(str, frame.index.names)])) > _LONGEST_NAME:
        return None
    text = frame.set_axis(names, axis=1).to_csv(index=not rows.are_numbered(frame))
    return str(text).encode(errors="replace")


def picture(figure: Any) -> None:
    from matplotlib import pyplot, text

    _end_text()
    if figure.axes or figure.images or figure.texts:
        # Ticks get their labels in the layout that finds the picture's edges.
        figure.draw_without_rendering()
        edges = figure.get_tightbbox().padded(0.1)
        words = [one.get_text() for one in figure.findobj(text.Text) if one.get_visible()]
        # The host reads these. With a sign outside Latin-1 they are written as UTF-8.
        about = {"Description": "\n".join(["\N{EM DASH}", *filter(None, words)]), "Software": None}
        png = io.BytesIO()
        figure.savefig(png, format="png", dpi=110, bbox_inches=edges, metadata=about)
        _keep("png", png.getvalue(), rows.in_chart(figure) or png.tell() > _LARGEST_PICTURE)
    pyplot.close(figure)


def open_figures() -> None:
    _end_text()
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        for number in pyplot.get_fignums():
            picture(pyplot.figure(number))


def save() -> None:
    open_figures()
    for name, contents in _kept.items():
        _outputs.write(name, contents)
    if _kept:
        _outputs.write(".dda-summaries", "\n".join(_summaries).encode())


def has_results_of_its_own() -> bool:
    return _outputs.were_made() or os.access("/out/figures.json", 0)
