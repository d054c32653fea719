"""Makes `np.errstate(...="raise")` and `np.seterr` raise, which code relies on to take another way.

WebAssembly has no flags for a float's overflow, division by zero or invalid result. So while one of
those is to raise, each result is compared with its inputs instead.
"""

import math
from collections.abc import Callable
from contextvars import Token
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np
from numpy._core import _multiarray_umath as core  # type: ignore[attr-defined,unused-ignore]

from dda._engine.hooks import Hook, hooks

_WATCHING = Hook.FLOAT_WATCHERS.value
#: Those of other libraries have their own way with errors.
_NUMPYS = frozenset(each for each in vars(core).values() if type(each) is type(core.add))
_WORDS = {"divide": "divide by zero", "over": "overflow", "invalid": "invalid value"}
#: These have a pole where one of their inputs is zero.
_DIVIDERS = ("divide", "floor_divide", "reciprocal", "power", "float_power", "log", "log2", "log10")
#: And these at 1 or -1.
_SHIFTED = ("log1p", "arctanh")


def install(config: ModuleType) -> None:
    vars(config)["_extobj_contextvar"] = _Settings(config._extobj_contextvar)


class _Settings:
    """Stands in for the variable that holds numpy's settings, to learn of each change."""

    def __init__(self, variable: Any) -> None:
        self._variable = variable

    def set(self, settings: object) -> Any:
        token = self._variable.set(settings)
        _watch_if_asked()
        return token

    def reset(self, token: Token[Any]) -> None:
        self._variable.reset(token)
        _watch_if_asked()


def _watch_if_asked() -> None:
    now = core._get_extobj_dict()
    asked = "raise" in (now["divide"], now["over"], now["invalid"])
    hooks[_WATCHING] = _WATCHERS if asked else None


def _watched(method: str, ufunc: Any, /, *arguments: Any, **options: Any) -> Any:
    hooks[_WATCHING] = None
    try:
        inputs = arguments[: 1 if method == "reduce" else ufunc.nin]
        if "out" in options or len(arguments) > len(inputs):
            # The call may write over them.
            inputs = tuple(each.copy() if type(each) is np.ndarray else each for each in inputs)
        result = getattr(ufunc, method)(*arguments, **options)
        if ufunc in _NUMPYS and _is_not_finite(result) and all(map(_is_plain, inputs)):
            elementwise = method == "__call__" and not ufunc.signature
            _check(ufunc.__name__, list(map(np.asarray, inputs)), result, elementwise, options)
        return result
    finally:
        hooks[_WATCHING] = _WATCHERS


def _is_not_finite(result: Any) -> bool:
    if isinstance(result, float):
        return not math.isfinite(result)
    is_plain = type(result) is np.ndarray or isinstance(result, np.generic)
    return is_plain and result.dtype.kind in "fc" and not np.isfinite(result).all()


def _is_plain(operand: Any) -> bool:
    """Others, such as pandas' own, call the ufunc again as they see fit."""
    if type(operand) is np.ndarray or isinstance(operand, np.generic | list | tuple):
        return np.asarray(operand).dtype.kind in "biufc"
    return isinstance(operand, float | complex) or (
        isinstance(operand, int) and abs(operand) < 2**63
    )


def _check(
    name: str, inputs: list[Any], result: Any, elementwise: bool, options: dict[str, Any]
) -> None:
    def in_an_input(test: Callable[[Any], Any]) -> Any:
        return sum(test(each) if elementwise else test(each).any() for each in inputs) > 0

    computed = options.get("where", True) if elementwise else True
    infinite = np.isinf(result) & ~in_an_input(np.isinf) & computed
    pole = name in _SHIFTED or (name in _DIVIDERS and in_an_input(np.logical_not))
    found = {
        "divide": infinite & pole,
        "over": infinite & np.logical_not(pole),
        "invalid": np.isnan(result) & ~in_an_input(np.isnan) & computed,
    }
    for error, words in _WORDS.items():
        if np.geterr()[error] == "raise" and found[error].any():  # type: ignore[literal-required]
            raise FloatingPointError(f"{words} encountered in {name}")


_WATCHERS = {
    False: partial(_watched, "__call__"),
    True: partial(_watched, "outer"),
    None: partial(_watched, "reduce"),
}
