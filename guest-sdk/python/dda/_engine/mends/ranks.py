"""Mends pandas' average ranks, and with them its Spearman correlation.

Its compiled code adds up the ranks of tied values in a pointer-sized integer, which here wraps in
silence. The mean of the lowest and the highest rank is the same number, and needs no sum.
"""

from collections.abc import Callable
from types import ModuleType
from typing import Any

from pandas._libs import algos, groupby

#: The ranks 1 to this still add up to less than 2**31.
_SAFE_COUNT = 65_535


def _mended(rank: Callable[..., Any]) -> Callable[..., Any]:
    def without_a_sum(values: Any, *more: Any, ties_method: str = "average", **options: Any) -> Any:
        if ties_method != "average" or max(values.shape) <= _SAFE_COUNT:
            return rank(values, *more, ties_method=ties_method, **options)
        lowest = rank(values, *more, ties_method="min", **options)
        return (lowest + rank(values, *more, ties_method="max", **options)) / 2

    return without_a_sum


def install(_: ModuleType) -> None:
    algos.rank_1d = groupby.rank_1d = _mended(algos.rank_1d)
    algos.rank_2d = _mended(algos.rank_2d)
