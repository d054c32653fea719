"""Lets statsmodels formulas take a table's columns as they come.

Left alone, they refuse pandas' nullable types, and take a boolean outcome for two outcomes. Only
formulas that would fail, or fit both outcomes at once, are changed by this.
"""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import pandas as pd

from dda._engine.mends.methods import around
from dda._spellings import spelled


def install(module: ModuleType) -> None:
    around(module.FormulaManager, "get_matrices", _with_plain_columns)


def _with_plain_columns(
    get_matrices: Callable[..., Any],
    manager: Any,
    formula: Any,
    data: Any,
    eval_env: Any = 0,
    *more: Any,
    **options: Any,
) -> Any:
    if isinstance(data, pd.DataFrame) and data.columns.is_unique:
        outcome, tilde, _ = formula.partition("~") if isinstance(formula, str) else ("", "", "")
        data = _plain(data, spelled(data, _unquoted(outcome.strip())) if tilde else None)
    if isinstance(eval_env, int):
        # It counts the frames up to the formula's author, and here are two more.
        eval_env += 2
    return get_matrices(manager, formula, data, eval_env, *more, **options)


def _unquoted(term: str) -> str:
    return term[3:-2] if term.startswith(("Q('", 'Q("')) else term


def _plain(frame: pd.DataFrame, outcome: str | None) -> pd.DataFrame:
    plain = frame.copy(deep=False)
    for name, dtype in frame.dtypes.items():
        if dtype.kind == "b" and name == outcome:
            plain[name] = frame[name].astype("float64")
        elif isinstance(dtype, pd.BooleanDtype) and frame[name].hasnans:
            plain[name] = frame[name].to_numpy(object, na_value=None)
        elif isinstance(dtype, pd.BooleanDtype | pd.Int64Dtype):
            plain[name] = frame[name].to_numpy()
    return plain
