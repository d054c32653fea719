"""Lets a table's column answer to its lower-case name, in every frame that has it.

A frame holds one spelling. Where pandas is given another spelling of a table's column, and the
frame has no column of just that name, the frame's own is put in its place. pandas is left alone
until a table has a column with two spellings.
"""

import inspect
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, wraps
from typing import Any

import numpy as np
import pandas as pd
from pandas.core import apply, base, indexing
from pandas.core.computation.parsing import clean_column_name
from pandas.core.reshape import merge

#: For each spelling of a column, all of them.
_spellings: dict[str, list[str]] = {}
#: Those that have stood in for another.
_used: set[str] = set()

#: The parameters that name columns, by the method of a frame.
_METHODS = {
    "__getitem__ __delitem__ __contains__": "key",
    "__getattr__": "name",
    "_get_value": "col",
    "groupby sort_values": "by",
    "set_index": "keys",
    "dropna drop_duplicates duplicated value_counts": "subset",
    "nlargest nsmallest reindex to_csv to_string to_html to_latex": "columns",
    "pivot pivot_table": "index columns values",
    "melt": "id_vars value_vars",
    "explode": "column",
    "hist boxplot": "column by",
    "filter": "items",
    "join resample rolling": "on",
}
#: The same, where only the keys of a dict do.
_KEYS = {"astype": "dtype", "fillna": "value", "replace": "to_replace", "round": "decimals"}
#: The same, for pandas' functions of a frame.
_FUNCTIONS = {
    "pivot pivot_table": "index columns values",
    "melt": "id_vars value_vars",
    "get_dummies": "columns",
}


def add(*spellings: str) -> None:
    """These are one column's."""
    known = (other for spelling in spellings for other in _spellings.get(spelling, ()))
    together = list(dict.fromkeys([*known, *spellings]))
    if len(together) > 1:
        _spellings.update(dict.fromkeys(together, together))
        _install()


def spelled(holder: Any, label: Any) -> Any:
    """`label`, or a list of them or a dict by them, as a frame, series or index has it."""
    if isinstance(label, str):
        return _among(_labels(holder), label) if label in _spellings else label
    if type(label) is list and label and isinstance(label[0], str | pd.Grouper | pd.Series):
        return [spelled(holder, each) for each in label]
    if isinstance(label, pd.Grouper) and label.key is not None:
        label.key = spelled(holder, label.key)
    return label


def _labels(holder: Any) -> list[Any]:
    if isinstance(holder, pd.DataFrame):
        return [holder.columns, holder.index.names]
    return [holder.index if isinstance(holder, pd.Series) else holder]


def _among(groups: list[Any], label: str) -> str:
    for spelling in (label, *_spellings[label]):
        if any(spelling in group for group in groups):
            if spelling != label:
                _used.add(label)
            return spelling
    return label


def _keys_spelled(frame: Any, by_label: Any) -> Any:
    if type(by_label) is not dict:
        return by_label
    # A key that is spelled as in the frame wins.
    others = {spelled(frame, key): value for key, value in by_label.items()}
    return others | {key: by_label[key] for key in others if key in by_label}


def _respell(
    owner: Any, name: str, parameters: str, how: Callable[[Any, Any], Any] = spelled
) -> None:
    """From now on, these parameters go through `how` with the first argument."""
    original = getattr(owner, name)
    first, *order = inspect.signature(original).parameters
    places = [(each, order.index(each) + 1) for each in parameters.split()]

    @wraps(original)
    def respelled(*arguments: Any, **options: Any) -> Any:
        given = list(arguments)
        holder = given[0] if given else options.get(first)
        for parameter, place in places:
            if place < len(given):
                given[place] = how(holder, given[place])
            elif parameter in options:
                options[parameter] = how(holder, options[parameter])
        return original(*given, **options)

    setattr(owner, name, respelled)


def _written(frame: Any, label: Any) -> Any:
    """To pandas `frame["age"] = frame["Age"] // 10` makes a new column, and so it stays. A
    spelling replaces the column only once it has been used to read it."""
    return spelled(frame, label) if isinstance(label, str) and label in _used else label


def _columns(frame: Any, columns: Any) -> Any:
    if isinstance(columns, slice):
        return slice(spelled(frame, columns.start), spelled(frame, columns.stop), columns.step)
    is_texts = isinstance(columns, np.ndarray) and columns.dtype.kind == "U"
    return spelled(frame, columns.tolist() if is_texts else columns)


def _cells(indexer: Any, key: Any) -> Any:
    """Rows too can be named for columns, as in a matrix of correlations."""
    holder = indexer.obj
    if indexer.name != "loc":
        return key
    if holder.ndim == 2 and type(key) is tuple and len(key) == 2:
        return spelled(holder.index, key[0]), _columns(holder, key[1])
    return spelled(holder.index, key)


def _written_cells(indexer: Any, key: Any) -> Any:
    if indexer.name != "loc" or indexer.obj.ndim == 1 or type(key) is not tuple or len(key) != 2:
        return key
    is_first, columns = not _used, _columns(indexer.obj, key[1])
    if is_first and _used:
        # Nothing has shown yet that this program uses other spellings.
        _used.clear()
        raise KeyError(
            f"{key[1]!r} could mean a new column or {columns!r}; spell it as the frame does, or "
            "give the new column another name"
        )
    return key[0], columns


def _merging(original: Callable[..., None]) -> Callable[..., None]:
    """Two tables may spell a key differently. The result has the left one's spelling."""
    signature = inspect.signature(original)

    @wraps(original)
    def begin(*arguments: Any, **options: Any) -> None:
        call = signature.bind(*arguments, **options)
        given = call.arguments
        left, right = given["left"], given["right"]
        if all(given.get(name) is None for name in ("on", "left_on", "right_on")):
            given["right"] = right = _alike(left, right)
        for name in given.keys() & {"on", "by"}:
            given[name] = keys = spelled(left, given[name])
            if isinstance(right, pd.DataFrame):
                names = [
                    key for key in pd.core.common.maybe_make_list(keys) or () if type(key) is str
                ]
                if renamed := {own: key for key in names if (own := spelled(right, key)) != key}:
                    given["right"] = right = right.rename(columns=renamed)
        for name in given.keys() & {"left_on", "left_by", "right_on", "right_by"}:
            given[name] = spelled(left if name.startswith("left") else right, given[name])
        original(*call.args, **call.kwargs)

    return begin


def _alike(frame: Any, other: Any) -> Any:
    """`other` with the frame's spellings, so that pandas lines their columns up."""
    if not isinstance(frame, pd.DataFrame) or not isinstance(other, pd.DataFrame | pd.Series):
        return other
    labels = other.axes[-1]
    known = (label for label in _spellings if label in labels)
    renamed = {label: own for label in known if (own := spelled(frame, label)) not in labels}
    return other.rename(renamed, axis=other.ndim - 1) if renamed else other


def _stacking(original: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(original)
    def concat(objs: Any, **options: Any) -> Any:
        if options.get("axis", 0) in (0, "index") and isinstance(objs, Mapping | list | tuple):
            tables = list(objs.values() if isinstance(objs, Mapping) else objs)
            tables = [_alike(tables[0], one) if np.ndim(one) == 2 else one for one in tables]
            objs = dict(zip(objs, tables, strict=True)) if isinstance(objs, Mapping) else tables
        return original(objs, **options)

    return concat


def _building(original: Callable[..., None]) -> Callable[..., None]:
    @wraps(original)
    def begin(self: Any, data: Any = None, *arguments: Any, **options: Any) -> None:
        if isinstance(data, pd.DataFrame) and "columns" in options:
            options["columns"] = spelled(data, options["columns"])
        original(self, data, *arguments, **options)

    return begin


def _others(labels: Iterable[Any]) -> Iterator[tuple[str, str]]:
    """Each further spelling, with the label that it stands for."""
    labels = list(labels)
    for label in labels:
        yield from ((other, label) for other in _spellings.get(label, ()) if other not in labels)


@cache
def _install() -> None:
    frame = pd.DataFrame
    for owner, table in [(frame, _METHODS), (pd, _FUNCTIONS)]:
        for names, parameters in table.items():
            for name in names.split():
                _respell(owner, name, parameters)
    for name, parameter in _KEYS.items():
        _respell(frame, name, parameter, _keys_spelled)
    _respell(frame, "rename", "columns", _keys_spelled)
    _respell(frame, "_set_item", "key", _written)
    _respell(frame, "__setattr__", "name")
    for name in ("update", "combine_first", "_align_for_op"):
        _respell(frame, name, "other", _alike)
    frame.__init__, pd.concat = _building(frame.__init__), _stacking(pd.concat)
    _respell(pd.Index, "drop", "labels")
    _respell(pd.Index, "difference", "other")
    _respell(pd.Series, "__getitem__", "key")
    _respell(pd.Series, "__getattr__", "name")
    _respell(indexing._LocationIndexer, "__getitem__", "key", _cells)
    _respell(indexing._LocationIndexer, "_get_setitem_indexer", "key", _written_cells)
    _respell(base.SelectionMixin, "__getitem__", "key", lambda by, key: spelled(by.obj, key))
    _respell(apply.Apply, "normalize_dictlike_arg", "func", _in_selection)
    for index in (pd.Index, pd.MultiIndex):
        _respell(index, "_get_level_number", "level", lambda own, key: spelled(own.names, key))
    for operation in (merge._MergeOperation, merge._OrderedMerge, merge._AsOfMerge):
        operation.__init__ = _merging(operation.__init__)

    resolvers, rows, plot = (
        frame._get_cleaned_column_resolvers,
        frame.itertuples,
        pd.plotting.PlotAccessor.__call__,
    )

    def in_expressions(self: Any) -> Any:
        found = resolvers(self)
        more = {other: found[clean_column_name(own)] for other, own in _others(self.columns)}
        return {clean_column_name(other): column for other, column in more.items()} | found

    @wraps(rows)
    def itertuples(self: Any, *arguments: Any, **options: Any) -> Iterator[Any]:
        remaining = rows(self, *arguments, **options)
        for first in remaining:
            for other, own in _others(getattr(first, "_fields", ())):
                setattr(type(first), other, getattr(type(first), own))
            yield first
            yield from remaining

    @wraps(plot)
    def draw(self: Any, *arguments: Any, **options: Any) -> Any:
        named = options.keys() & {"x", "y", "c", "s", "C", "by", "column"}
        options |= {name: spelled(self._parent, options[name]) for name in named}
        return plot(self, *(spelled(self._parent, each) for each in arguments), **options)

    frame._get_cleaned_column_resolvers = in_expressions
    frame.itertuples = itertuples
    pd.plotting.PlotAccessor.__call__ = draw


def _in_selection(applied: Any, functions: Any) -> Any:
    source = applied.obj if isinstance(applied.obj, pd.DataFrame | pd.Series) else applied.obj.obj
    return _keys_spelled(source, dict(functions)) if source.ndim == 2 else functions
