"""Each line that ends in a comment wraps, and must be warned of."""

import warnings

import numpy as np
import pandas as pd

warnings.simplefilter("ignore")
narrow = np.array([2**30] * 4, dtype=np.int32)
print(narrow + narrow)  # add
print(-narrow - narrow - narrow)  # subtract
print(narrow - 1, narrow // 2, -narrow - narrow)
print((narrow > 0) * 100_000 * 100_000)  # a mask times a number is 32-bit
print(pd.Series(narrow) * 4)  # pandas
print(narrow**2)  # square
print((narrow // 2**19) ** 3)  # power
print(narrow @ narrow)  # matmul
print(narrow.dot(narrow))  # dot
print(narrow.sum(dtype=np.int32))  # reduction
print(np.array([2**40]).astype(np.int32))  # cast
print(np.array([1e12]).astype(np.int32))  # cast of floats
print(np.array([2**31 - 1, -(2**31)]).astype(np.int32))
