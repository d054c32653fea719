"""Figures, outputs, parameters and the ends of the sandbox."""

import atexit
import gzip
import sys
from decimal import Decimal

import _host
import dda
import helper
import numpy as np
import pandas as pd
from lib import helper as helper_by_package
from lib.deep import inner


def refusal(action, *arguments):
    try:
        action(*arguments)
    except Exception as error:
        return str(error)
    raise AssertionError(f"{arguments} was accepted")


dda.figure("float", np.float64(0.1) + 0.2)
dda.figure("single", np.float32(0.1))
dda.figure("integer", np.int64(2**53 + 1))
dda.figure("decimal", Decimal("12.50"))
dda.figure("flag", np.True_)
dda.figure('naïve "text"', np.str_("é\n"))
for name, nothing in [("nan", np.nan), ("infinite", -np.inf), ("none", None), ("na", pd.NA)]:
    dda.figure(name, nothing)
dda.figure("shared", helper.total() + helper_by_package.total() + inner.ONE)
dda.figure("raw", pd.read_csv("/data/orders/orders.csv")["total"].sum())

assert "recorded twice" in refusal(dda.figure, "float", 1)
assert "over 200 bytes" in refusal(dda.figure, "é" * 101, 1)
assert "over 200 bytes" in refusal(dda.figure, "long", "é" * 101)
for value in [[1], np.array([1]), pd.Series([1]), 1j, np.timedelta64(1, "ns")]:
    assert "not one number" in refusal(dda.figure, "several", value)
for name in ["../tmp/a", "/tmp/a", "", "figures.json"]:
    assert "cannot be an output" in refusal(dda.output, name, "")
assert "--param days=VALUE" in refusal(dda.params().__getitem__, "days")
assert "the tables are: orders" in refusal(dda.table, "order")
assert "its columns are: arm, total" in refusal(dda.table, "orders", ["totl"])
assert "no host is bound" in refusal(_host.call, b"anything") and not _host.available()

orders = dda.table("orders")
dda.output("rows.csv", orders[orders["total"] > 20])
dda.output("by/arm.csv", orders.groupby("arm")["total"].sum())
left_open = open("/out/open.txt", "w")  # noqa: SIM115
left_open.write("kept")
zipped = gzip.open("/out/open.gz", "wt")  # noqa: SIM115
zipped.write("kept")

assert __name__ == "__main__" and sys.modules["__main__"].orders is orders
atexit.register(print, "goodbye", end="")
sys.exit()
