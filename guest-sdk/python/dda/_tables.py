"""Finding a table and its columns, as `/tables/<alias>/table.json` lists them."""

from __future__ import annotations

import json
import os
import unicodedata
from collections.abc import Iterable
from typing import TYPE_CHECKING, NotRequired, TypedDict

from dda import _outside

if TYPE_CHECKING:
    import pandas as pd


class Column(TypedDict):
    name: str
    header: str
    type: str
    scale: NotRequired[int]
    utc: NotRequired[bool]
    file: str
    sizes: list[int]


def table(alias: str, columns: Iterable[str] | None = None, *, exact: bool = False) -> pd.DataFrame:
    """The locked source `alias`. Only `columns` are read, if they are given.

    A column is named as in the file's header, or as it is given in `columns`, which match in any
    case. Its lower-case name works too.

    With `exact`, decimals are `Decimal` objects, and integers and booleans have pandas' nullable
    types whatever they hold.
    """
    import pandas as pd

    if int(pd.__version__.split(".")[0]) < 3:
        raise ImportError("dda.table needs pandas 3, as the sandbox has; upgrade pandas")
    from dda import _columns, _spellings

    tables = _outside.synthetic().tables if _outside.IS_HERE else "/tables"
    aliases = os.listdir(tables) if os.path.isdir(tables) else []
    if alias not in aliases:
        listed = ", ".join(aliases) or "none; a raw source's files are under /data"
        raise LookupError(f"there is no table `{alias}`; the tables are: {listed}")
    folder = f"{tables}/{alias}"
    with open(f"{folder}/table.json", "rb") as file:
        layout = json.load(file)
    chosen = _choose(alias, layout["columns"], columns)
    for label, column in chosen.items():
        _spellings.add(label, _spelling(column), column["name"])
    values = {label: _columns.read(folder, column, exact) for label, column in chosen.items()}
    return pd.DataFrame(values, index=pd.RangeIndex(layout["rows"]), copy=False)


def name_of(header: str) -> str:
    return unicodedata.normalize("NFC", " ".join(header.split()).lower())


def _choose(alias: str, stored: list[Column], labels: Iterable[str] | None) -> dict[str, Column]:
    if labels is None:
        return {_spelling(column): column for column in stored}
    by_name = {column["name"]: column for column in stored}
    chosen = {}
    for label in [labels] if isinstance(labels, str) else labels:
        if name_of(label) not in by_name:
            raise LookupError(
                f"`{alias}` has no column `{label}`; its columns are: {', '.join(by_name)}"
            )
        chosen[label] = by_name[name_of(label)]
    return chosen


def _spelling(column: Column) -> str:
    name, header = column["name"], column["header"]
    # An empty or repeated header got a made-up name, and cannot stand in for it.
    return header if name_of(header) == name else name
