"""A draw from every source of randomness."""

import os
import random
import uuid

import dda
import numpy as np
import pandas as pd
from scipy import stats

dda.figure("first", dda.rng().random())
dda.figure("second", dda.rng().random())
dda.figure("random", random.random())
dda.figure("global", np.random.random())
dda.figure("unseeded", np.random.default_rng().random())
dda.figure("scipy", stats.norm.rvs())
dda.figure("pandas", pd.Series(range(10**6)).sample(3).sum())
dda.figure("system", os.urandom(8).hex())
dda.figure("uuid", str(uuid.uuid4()))
