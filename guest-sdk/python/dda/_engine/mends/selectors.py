"""Lets scikit-learn's column selectors take a column's lower-case name."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import pandas as pd

from dda._engine.mends.methods import around
from dda._spellings import spelled


def install(indexing: ModuleType) -> None:
    around(indexing, "_get_column_indices", _positions)


def _positions(original: Callable[..., Any], frame: Any, key: Any) -> Any:
    return original(frame, spelled(frame, key) if isinstance(frame, pd.DataFrame) else key)
