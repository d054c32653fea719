"""Holds calls in dda against native 64-bit Python, on synthetic data.

Each line of a list is a call, then ` #= `, then a summary of what it natively gives. To write the
summaries, install requirements.txt, and run `python sweep.py quick.txt slow.txt`. As a variant,
this file checks the list that the test puts in `variants/lib/calls.py`.
"""

import ast
import json
import math
import sys
import warnings
import zlib
from pathlib import Path

import numpy as np
import pandas as pd

MARK = " #= "
TOLERANCE = 1e-6

SETTING = """
import io, pickle
import matplotlib.pyplot as plt, numpy as np, pandas as pd, scipy, seaborn as sns
import statsmodels.api as sm, statsmodels.formula.api as smf, statsmodels.stats.api as sms
from numpy import arange as steps
from scipy import sparse, special, stats as st
from sklearn import (
    calibration, cluster, compose, decomposition, ensemble, feature_extraction, feature_selection,
    impute, inspection, linear_model, manifold, metrics as mt, mixture, model_selection,
    naive_bayes, neighbors, preprocessing, svm, tree,
)
from statsmodels.stats import contingency_tables as ct
from statsmodels.stats import inter_rater, nonparametric, proportion, rates
from statsmodels.tsa import stattools as ts

N = 200_000
draw = np.random.default_rng(1)
x, y, u = draw.normal(size=N), draw.normal(size=N), draw.random(N)
y += x / 100
g, h, k = draw.integers(3, size=N), draw.integers(4, size=N), draw.integers(1, 100_000, size=N)
yes, won = u < 0.6, x + y > 0
a, b, c = np.ceil(draw.exponential(3, size=(3, N)))
df = pd.DataFrame({"x": x, "y": y, "g": g, "h": h, "k": k, "a": a, "yes": yes, "won": won})
df["arm"] = np.array(["one", "two", "three"])[g]
df["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(k, "h")
few = df[:600]
X, Y, G = few[["x", "y", "a"]].to_numpy(), won[:600], g[:600]
two = [[600_000, 400_000], [598_000, 402_000]]
vast = [[3_000_000_000, 2_000_000_000], [3_000_100_000, 1_999_900_000]]
three = [[300_000, 200_500, 100_000], [200_000, 133_000, 67_000], [100_500, 67_000, 33_000]]


def intp(values=k):
    return np.array(values, np.intp)


def old():
    return np.random.RandomState(1)


def drawn(axes):
    axes.figure.savefig(io.StringIO(), format="svg")
    plt.close("all")
    return np.round(axes.dataLim.get_points(), 6)
"""


def summary(value):
    """A flat list of texts and numbers. Integers are compared exactly."""
    if hasattr(value, "toarray"):
        value = value.toarray()
    if isinstance(value, pd.DataFrame):
        value = [column for _, column in value.items()] if value.shape[1] < 5 else value.values
    if hasattr(value, "statistic") and not isinstance(value, tuple):
        value = value.statistic, getattr(value, "pvalue", None)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, tuple | list) and len(value) < 20:
        return [each for item in value for each in summary(item)]
    array = np.asarray(value)
    if array.dtype.kind == "O":
        array = np.array(array.tolist())
    if array.dtype.kind == "f":
        flat = array.astype(float).ravel()
        if array.size <= 4:
            return [float(f"{each:.10g}") if math.isfinite(each) else str(each) for each in flat]
        known = np.where(np.isfinite(flat), flat, 0)
        sums = abs(known).sum(), (known * np.linspace(1, 2, len(flat))).sum()
        return [int(np.isfinite(flat).sum()), *summary(sums)]
    if array.dtype.kind in "biu":
        if array.size <= 4:
            return array.ravel().tolist()
        return [array.max().item(), zlib.crc32(array.astype("<i8").tobytes())]
    text = " ".join(map(str, array.ravel().tolist()))
    assert " at 0x" not in text, text
    return [text if len(text) < 80 else zlib.crc32(text.encode())]


def results(lines):
    """Each call with its summary. A call may have statements before its value."""
    warnings.simplefilter("ignore")
    setting = {"__name__": "calls"}
    exec(SETTING, setting)
    for line in lines:
        call = line.partition(MARK)[0]
        if not call or call.startswith("#"):
            yield call, None
            continue
        *statements, last = ast.parse(call).body
        names = dict(setting)
        try:
            exec(compile(ast.Module(statements, []), call, "exec"), names)
            yield call, summary(eval(compile(ast.Expression(last.value), call, "eval"), names))
        except (FloatingPointError, np.linalg.LinAlgError) as error:
            yield call, [type(error).__name__]
        except Exception as error:
            print(f"{call}: {error!r}", file=sys.stderr)
            yield call, None


def same(found, native):
    if isinstance(found, float) and isinstance(native, float):
        return math.isclose(found, native, rel_tol=TOLERANCE, abs_tol=1e-12)
    return found == native


def check(lines):
    equal = 0
    for line, (call, found) in zip(lines, results(lines), strict=True):
        if found is not None:
            native = json.loads(line.partition(MARK)[2])
            if len(found) == len(native) and all(map(same, found, native)):
                equal += 1
            else:
                print(f"{call} gives {found}, and natively {native}")
    return equal


def record(file):
    assert sys.maxsize > 2**32
    found = results(file.read_text().splitlines())
    lines = [call + ("" if value is None else MARK + json.dumps(value)) for call, value in found]
    file.write_text("\n".join(lines) + "\n")


if sys.platform == "wasi":
    import calls
    import dda

    dda.figure("equal", check(calls.TEXT.splitlines()))
else:
    for name in sys.argv[1:]:
        record(Path(name))
