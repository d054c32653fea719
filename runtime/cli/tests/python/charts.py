"""The same drawing twice, with random numbers drawn and time passed in between."""

import time
from pathlib import Path

import dda
import matplotlib.pyplot as plt

orders = dda.table("orders")


def drawn():
    axes = orders.plot.bar(x="arm", y="total", title="Total by arm, in € ($\\mu$)")
    axes.scatter([0, 1], [5, 6])
    dda.chart("totals", axes)
    return Path("/out/totals.svg").read_bytes()


first = drawn()
time.sleep(90_000)
assert drawn() == first and b"<svg" in first and b"dc:date" not in first

plt.hist(dda.rng().normal(size=100))
dda.chart("charts/current.svg")
assert not plt.get_fignums()
