"""Every type and encoding, against the file's own text. The test writes the file."""

import csv
from decimal import Decimal

import dda
import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from sklearn.linear_model import LogisticRegression

with open("/data/orders/orders.csv") as file:
    header, *rows = csv.reader(file)
cells = dict(zip(header, zip(*rows, strict=True), strict=True))

EXPECTED = {
    # The column: how a cell reads, its dtype, and its dtype and values with `exact`.
    "row": (int, "int64", "Int64", int),
    "constant": (int, "int64", "Int64", int),
    "small": (int, "float64", "Int64", int),
    "huge": (int, "Int64", "Int64", int),
    "price": (float, "float64", "float64", float),
    "ratio": (float, "float64", "float64", float),
    "money": (float, "float64", "object", Decimal),
    "vast": (float, "float64", "object", Decimal),
    "won": ("true".__eq__, "bool", "boolean", "true".__eq__),
    "maybe": ("true".__eq__, "boolean", "boolean", "true".__eq__),
    "Species": (str, "str", "str", str),
    "note": (str, "str", "str", str),
    "day": (pd.Timestamp, "datetime64[us]", "datetime64[us]", pd.Timestamp),
    "local": (pd.Timestamp, "datetime64[us]", "datetime64[us]", pd.Timestamp),
    "moment": (pd.Timestamp, "datetime64[us, UTC]", "datetime64[us, UTC]", pd.Timestamp),
}
frame, exact = dda.table("orders"), dda.table("orders", exact=True)
assert len(frame) == len(rows) > 2**16
for name, (read, dtype, exact_dtype, read_exactly) in EXPECTED.items():
    assert (str(frame[name].dtype), str(exact[name].dtype)) == (dtype, exact_dtype), name
    for column, convert in [(frame[name], read), (exact[name], read_exactly)]:
        assert column.isna().tolist() == [not cell for cell in cells[name]], name
        # A prime stride reaches every pattern of the file, in both of its groups of rows.
        expected = [convert(cell) for cell in cells[name] if cell][::13]
        assert column.dropna()[::13].tolist() == expected, name

assert list(frame) == header
assert list(dda.table("orders", ["PRICE", " Row"])) == ["PRICE", " Row"]
assert dda.table("orders", []).shape == (len(rows), 0)
frame.loc[0, ["row", "ratio", "note"]] = [1, 2.0, "a frame can be changed"]

few = frame[:600]
plain = few.dropna(subset=["maybe", "small", "Species"]).astype({"maybe": bool, "won": int})
offset = 3
for formula in ["won ~ maybe + small + Species", "won ~ C(maybe) + I(small + offset) + Species"]:
    expected = smf.logit(formula, plain).fit(disp=False)
    for table in [few, exact[:600]]:
        fit = smf.logit(formula, table).fit(disp=False)
        assert fit.params.equals(expected.params), (fit.params, expected.params)
        assert np.allclose(fit.predict(table).dropna(), expected.predict(plain))
assert np.isclose(smf.ols("maybe ~ 1", few).fit().params.iloc[0], few["maybe"].mean())
assert len(few[few["maybe"]]) == few["maybe"].sum()
known = few.dropna()
assert LogisticRegression().fit(known[["small", "maybe", "money"]], known["won"]).n_iter_ > 0
