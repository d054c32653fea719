"""What gives 0 or nonsense with a 32-bit default integer, and must give a desktop's answer."""

import io

import dda
import numpy as np
import pandas as pd
from numpy import arange

BIG = 2**30
narrow = np.array([BIG] * 4, dtype=np.int32)
yes = np.ones(100_000, bool)
column = pd.Series([2**40, 1])

assert np.array([BIG] * 4).sum() == np.sum([BIG] * 4) == 2**32
assert narrow.sum() == narrow.cumsum()[-1] == np.add.reduce(narrow) == np.nansum(narrow) == 2**32
assert np.prod([100_000, 100_000]) == narrow[:2].cumprod()[-1] // 2**60 * 10**10
assert narrow.reshape(2, 2).sum(axis=0).tolist() == [2**31] * 2
assert yes.sum() ** 2 == yes.cumsum()[-1] ** 2 == np.count_nonzero(yes) ** 2 == 10**10
assert (arange(100_000) ** 2)[-1] == 99_999**2
assert (np.full(2, BIG) * 8)[0] == (np.ones(2, dtype=int) * BIG * 8)[0] == 2**33
assert (np.zeros(2, int) + BIG + BIG)[0] == (np.where(yes, BIG, 0) * 2)[0] == 2**31
assert np.bincount(yes)[1] ** 2 == np.unique(yes, return_counts=True)[1][0] ** 2 == 10**10
assert np.array([1e12]).astype(int)[0] == np.array([1e12]).astype(np.int_)[0] == 10**12
assert np.random.randint(1, 2, 3).dtype == np.int64

assert column.dtype == int and column.dtype in (int, float) and np.issubdtype(column.dtype, int)
assert column.astype(int)[0] == column.astype("int")[0] == 2**40
assert column.to_frame("n").astype({"n": int})["n"][0] == 2**40
assert pd.read_csv(io.StringIO("n\n5000000000"), dtype={"n": int})["n"][0] == 5 * 10**9
assert pd.Series(yes).sum() ** 2 == (pd.Series(yes).cumsum() ** 2).iloc[-1] == 10**10
assert pd.Series(narrow).sum() == pd.DataFrame({"n": narrow}).cumsum()["n"][3] == 2**32
assert pd.Series(narrow).groupby([0] * 4).sum()[0] == 2**32
assert pd.Series(yes).value_counts().iloc[0] ** 2 == 10**10

# 64-bit integers serve where numpy wants indices or counts.
counts = np.array([2, 0, 1])
assert np.repeat([7, 8, 9], counts).tolist() == [7, 7, 9] and np.bincount(counts).sum() == 3
assert pd.Series([7, 8, 9]).repeat(counts).tolist() == [7, 7, 9]

# What is asked for in so many words, and what is not numpy's, stays as it is.
assert narrow.dtype == np.array([1], np.int32).dtype == np.array([1], "int32").dtype == np.int32
assert np.asarray(narrow) is narrow and sum([1, 2]) == 3 and dict(dtype=int)["dtype"] is int

# The loops that watch for overflow compute what numpy's own do.
small = np.arange(-12, 12, dtype=np.int32).reshape(2, 3, 4)
for compute in [
    lambda a: a + a[::-1] - 3 * a,
    lambda a: np.square(a) * a**3,
    lambda a: a @ a[0].T,
    lambda a: np.dot(a[0], a[1].T),
    lambda a: np.subtract.accumulate(a, axis=1),
]:
    assert (compute(small) == compute(small.astype(np.float64))).all()
assert small.astype(np.int64)[:, ::2].astype(np.int32).tolist() == small[:, ::2].tolist()

dda.figure("sum", np.array([BIG] * 4).sum())
