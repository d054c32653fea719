"""`numpy.random`'s older functions and `RandomState` draw C's `long`, which natively has 64 bits.

Where their own code is exact in 32 bits it still draws. Beyond that, the same method is applied to
the same stream in 64 bits, or else the run fails.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from dda._engine import runner
from dda._engine.mends.methods import around

Draw = Callable[..., Any]

#: The binomial sampler squares a draw's distance from the mode. With at most this variance, that
#: overflows only at 14 standard deviations.
_MOST_VARIANCE = 10**7


def install(mtrand: ModuleType) -> None:
    limited = {name: partial(_within_limits, name) for name in _TOO_LARGE}
    plain = dict.fromkeys(["choice", "permutation"], operator.call)
    for name, wrapper in (limited | plain | _REPLACED).items():
        around(mtrand.RandomState, name, _widened(wrapper))
        if hasattr(mtrand, name):
            setattr(mtrand, name, getattr(mtrand._rand, name))


def _widened(wrapper: Draw) -> Draw:
    def draw(*arguments: Any, **options: Any) -> Any:
        drawn = wrapper(*arguments, **options)
        is_long = isinstance(drawn, np.ndarray) and drawn.dtype.char == "l"
        return drawn.astype(np.int64) if is_long else drawn

    return draw


def _tomaxint(original: Draw, state: Any, size: Any = None) -> Any:
    drawn = (state.randint(2**64, size=size, dtype=np.uint64) >> 1).astype(np.int64)
    return int(drawn) if size is None else drawn


def _randint(
    original: Draw, state: Any, low: Any, high: Any = None, size: Any = None, dtype: Any = int
) -> Any:
    drawn = original(state, low, high, size, np.int64 if dtype is int else dtype)
    return int(drawn) if dtype is int and isinstance(drawn, np.integer) else drawn


def _poisson(original: Draw, state: Any, lam: Any = 1.0, size: Any = None) -> Any:
    return np.random.Generator(state._bit_generator).poisson(lam, size)


def _negative_binomial(original: Draw, state: Any, n: Any, p: Any, size: Any = None) -> Any:
    def one(n: float, p: float) -> Any:
        return state.poisson(state.gamma(n, (1 - p) / p))

    # Fifty times the mean and the scale together is out of a gamma's reach.
    if np.all(50 * np.add(n, 1) * np.subtract(1, p) < 2**31 * np.asarray(p)):
        return original(state, n, p, size)
    return _each(one, original, state, size, n, p)


def _geometric(original: Draw, state: Any, p: Any, size: Any = None) -> Any:
    def one(p: float) -> Any:
        if p >= 1 / 3:
            return original(state, p)
        return math.ceil(math.log1p(-state.random_sample()) / math.log(1 - p))

    # The least of the uniform draws has the logarithm -37.
    if np.all(np.asarray(p) > 37 / 2**31):
        return original(state, p, size)
    return _each(one, original, state, size, p)


def _zipf(original: Draw, state: Any, a: Any, size: Any = None) -> Any:
    def one(a: float) -> int:
        # Devroye's rejection method, cut off at the largest long.
        bound = 2 ** (a - 1)
        while True:
            u, v = 1 - state.random_sample(), state.random_sample()
            if math.log2(u) / (1 - a) < 63:
                x = math.floor(u ** (-1 / (a - 1)))
                t = (1 + 1 / x) ** (a - 1)
                if v * x * (t - 1) / (bound - 1) <= t / bound:
                    return int(x)

    # A uniform draw has 53 bits, so these stay below 2**31.
    if np.all(np.asarray(a) > 1 + 53 / 31):
        return original(state, a, size)
    return _each(one, original, state, size, a)


def _each(one: Draw, original: Draw, state: Any, size: Any, *parameters: Any) -> Any:
    # For its errors alone, on a generator of no account.
    original(type(state)(0), *parameters, size)
    shape = np.broadcast(*parameters).shape if size is None else size
    columns = [np.broadcast_to(each, shape).astype(float).ravel().tolist() for each in parameters]
    drawn = np.array(list(map(one, *columns)), np.int64).reshape(shape)
    return int(drawn) if size is None and not drawn.ndim else drawn


def _within_limits(name: str, original: Draw, state: Any, *arguments: Any, **options: Any) -> Any:
    too_large = _TOO_LARGE[name]
    count = too_large.__code__.co_argcount
    named = {key: value for key, value in options.items() if key != "size"}
    if too_large(*arguments[:count], **named):
        runner.fail(
            OverflowError(
                f"numpy.random.{name} counts in 32 bits in dda, too few for these parameters; "
                f"use dda.rng().{name}"
            )
        )
    return original(state, *arguments, **options)


def _too_many_trials(n: Any, p: Any) -> Any:
    if isinstance(n, int) and n <= 4 * _MOST_VARIANCE:
        return False
    n, p = np.asarray(n, float), np.asarray(p, float)
    return np.any((n >= 2**31) | (n * p * (1 - p) > _MOST_VARIANCE))


def _too_far_out(df: Any, nonc: Any) -> Any:
    return np.any(np.less_equal(df, 1) & np.greater(nonc, 2**30))


_TOO_LARGE: dict[str, Draw] = {
    "binomial": _too_many_trials,
    "multinomial": lambda n, pvals: _too_many_trials(n, pvals),
    "hypergeometric": lambda ngood, nbad, nsample: np.any(np.add(ngood, nbad) > 2**31 - 3),
    "logseries": lambda p: np.any(np.greater(p, 1 - 37 / 2**31)),
    "noncentral_chisquare": _too_far_out,
    "noncentral_f": lambda dfnum, dfden, nonc: _too_far_out(dfnum, nonc),
}
_REPLACED: dict[str, Draw] = {
    "randint": _randint,
    "poisson": _poisson,
    "negative_binomial": _negative_binomial,
    "geometric": _geometric,
    "zipf": _zipf,
    "tomaxint": _tomaxint,
}
