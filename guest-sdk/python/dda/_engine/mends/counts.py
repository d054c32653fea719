"""Compiled code that adds or multiplies in `intp`, and is no ufunc."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np

from dda._engine import runner
from dda._engine.mends.methods import around

_MOST = 2**31 - 1


def widen_einsum(einsumfunc: ModuleType) -> None:
    around(einsumfunc, "c_einsum", _einsum)


def _einsum(einsum: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    operands = arguments[1:] if isinstance(arguments[0], str | bytes) else arguments[:-1:2]
    out, dtype = options.get("out"), options.get("dtype")
    if dtype is None:
        given = operands if out is None else (*operands, out)
        dtype = np.result_type(*map(np.asarray, given)) if given else None
    if np.dtype(dtype) != np.int32:
        return einsum(*arguments, **options)
    options.pop("out", None)
    # Even so, it gives a view in the operand's type where it only rearranges one operand.
    wide = einsum(*arguments, **options | {"dtype": np.int64})
    if out is not None:
        out[...] = np.asarray(wide)
        return out
    return wide if np.dtype(dtype).char == "l" else np.asarray(wide).astype(dtype, copy=False)[()]


def widen_sparse(module: ModuleType) -> None:
    """A sparse array computes in the type of its values."""

    def assign(matrix: Any, name: str, value: Any) -> None:
        if name == "data" and isinstance(value, np.ndarray) and value.dtype.char == "l":
            value = value.astype(np.int64)
        object.__setattr__(matrix, name, value)

    def multiply(original: Callable[..., Any], matrix: Any, other: Any) -> Any:
        is_intp = isinstance(other, np.ndarray) and other.dtype.char == "l"
        return original(matrix, other.astype(np.int64) if is_intp else other)

    module._data_matrix.__setattr__ = assign
    around(module._spbase, "_matmul_dispatch", multiply)


def count_neighbors_in_floats(module: ModuleType) -> None:
    def count(
        original: Callable[..., Any],
        tree: Any,
        other: Any,
        r: Any,
        p: float = 2.0,
        weights: Any = None,
        cumulative: bool = True,
    ) -> Any:
        unweighted = weights is None or (type(weights) is tuple and all(w is None for w in weights))
        if not unweighted or tree.n * other.n <= _MOST:
            return original(tree, other, r, p, weights, cumulative)
        counts = original(tree, other, r, p, (np.ones(tree.n), np.ones(other.n)), cumulative)
        return counts.astype(np.int64) if np.ndim(counts) else int(counts)

    around(module.cKDTree, "count_neighbors", count)


def count_pairs_in_parts(neighbors: ModuleType) -> None:
    def count(original: Callable[..., Any], tree: Any, X: Any, *more: Any, **options: Any) -> Any:
        rows = _MOST // len(tree.data)
        parts = (X[start : start + rows] for start in range(0, max(len(X), 1), rows))
        return sum(original(tree, part, *more, **options).astype(np.int64) for part in parts)

    for tree in (neighbors.KDTree, neighbors.BallTree):
        around(tree, "two_point_correlation", count)


def accept_peaks(module: ModuleType) -> None:
    """It refuses positions that are wider than `intp`."""

    def check(original: Callable[..., Any], peaks: Any) -> Any:
        peaks = np.asarray(peaks)
        return original(peaks.astype(np.intp) if peaks.dtype == np.int64 else peaks)

    around(module, "_arg_peaks_as_expected", check)


def widen_filters(support: ModuleType) -> None:
    """A filter writes its result in the type of its input."""

    def make(
        original: Callable[..., Any], output: Any, input: Any, *more: Any, **options: Any
    ) -> Any:
        is_intp = output is None and input.dtype.char == "l"
        return original(np.int64 if is_intp else output, input, *more, **options)

    around(support, "_get_output", make)


def widen_columns(construction: ModuleType) -> None:
    """pandas would take a column of `intp` for one of `int32`."""

    def make(original: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        values = original(*arguments, **options)
        is_intp = type(values) is np.ndarray and values.dtype.char == "l"
        return values.astype(np.int64) if is_intp else values

    around(construction, "sanitize_array", make)


def widen_codes(pandas: ModuleType) -> None:
    """Under this name only: pandas' own calls need `intp`."""

    def factorize(original: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        codes, uniques = original(*arguments, **options)
        return codes.astype(np.int64), uniques

    around(pandas, "factorize", factorize)


def limit_discrepancies(module: ModuleType) -> None:
    """They square the number of points."""

    def measure(original: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        sample = next(each for each in arguments if np.ndim(each) == 2)
        if (len(sample) + 1) ** 2 > _MOST:
            runner.fail(OverflowError("in dda a discrepancy can be of at most 46,339 points"))
        return original(*arguments, **options)

    for name in [name for name in vars(module) if name.endswith("_discrepancy")]:
        around(module, name, measure)
