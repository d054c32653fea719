"""`dda lock` of a CSV file, against DuckDB's load of it."""

import os
import shutil
from functools import partial

from .analysis import ROWS, Analysis, Bench
from .measure import Cost, best_of, show


def lock(bench: Bench, rows: int) -> Cost:
    analysis = Analysis(bench, bench.table(rows) / "t.csv", {"none.sql": "select 1"})
    os.sync()
    cost = analysis.dda("lock")
    shutil.rmtree(analysis.root)
    return cost


def against_duckdb(bench: Bench) -> None:
    csv = bench.table() / "t.csv"
    ours, theirs = best_of(3, partial(lock, bench, ROWS), partial(bench.peer, "load", csv))
    show(f"dda lock of {csv.stat().st_size / 1e6:.0f} MB", ours)
    show("DuckDB's load", theirs, ours)
    show("dda lock of ten times the rows", lock(bench, 10 * ROWS))


def many_columns(bench: Bench) -> None:
    """Each of them is a file that has to reach the disk."""
    csv = bench.folder() / "t.csv"
    rows = [[f"c{at}" for at in range(2000)]]
    rows += [[str(row * at) for at in range(2000)] for row in range(2000)]
    csv.write_text("".join(",".join(row) + "\n" for row in rows))
    show("dda lock of 2,000 columns", Analysis(bench, csv, {"none.sql": "select 1"}).dda("lock"))
