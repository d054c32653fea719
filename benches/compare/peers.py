"""DuckDB and Polars, in a process of their own. Prints the seconds and the result of each step."""

import json
import os
import runpy
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

Steps = list[Callable[[], Any]]

# Synthetic: revenue is gamma(2, 20) in cents, x is standard normal, and a user has ten rows.
TABLE = """
create macro draw(i, salt) as ((hash(hash(i) // 2 + salt) >> 11) + 1) / 9007199254740993;
create view t as select
    floor(draw(i, 1) * 50)::int as region, floor(draw(i, 2) * 2)::int as arm,
    floor(draw(i, 3) * {rows} / 10)::bigint as user_id,
    round(-20 * ln(draw(i, 4) * draw(i, 5)), 2) as revenue,
    round(sqrt(-2 * ln(draw(i, 6))) * cos(2 * pi() * draw(i, 7)), 4) as x
from range({rows}) as numbers(i)
"""


def connect() -> Any:
    import duckdb

    return duckdb.connect(config={"threads": 2})


def table(folder: str, rows: str) -> Steps:
    database = connect()
    database.execute(TABLE.format(rows=int(rows)))
    database.view("t").write_parquet(f"{folder}/t.parquet")
    database.read_parquet(f"{folder}/t.parquet").write_csv(f"{folder}/t.csv")
    return []


def load(csv: str) -> Steps:
    database = connect()
    return [lambda: database.execute("create table t as from read_csv(?)", [csv]).fetchall()]


def query(file: str, *queries: str) -> Steps:
    database = connect()
    for one in Path(file).glob("*.parquet") if Path(file).is_dir() else [Path(file)]:
        read = database.read_csv if one.suffix == ".csv" else database.read_parquet
        read(str(one)).create_view(one.stem)
    return [partial(lambda one: database.execute(one).fetchall(), one) for one in queries]


def polars(parquet: str) -> Steps:
    """seven.sql, as expressions."""
    os.environ["POLARS_MAX_THREADS"] = "2"
    import polars as pl

    t, revenue, x = pl.scan_parquet(parquet), pl.col("revenue"), pl.col("x")
    slope = (pl.cov(revenue, x) / x.var()).alias("slope")
    peaks = t.group_by("user_id").agg(x.max())
    frames = [
        t.group_by("region").agg(revenue.mean(), pl.len()).sort("region"),
        t.filter(x > 0.5, pl.col("arm") == 1).select(revenue.sum()),
        t.select(slope, pl.corr(revenue, x).alias("r"), revenue.std()),
        t.group_by("user_id").agg(revenue.sum()).select(pl.len(), revenue.mean()),
        t.group_by("arm").agg(revenue.median()).sort("arm"),
        t.join(peaks, on=["user_id", "x"]).select(pl.len(), revenue.mean()),
        t.filter(pl.col("user_id") < 100_000).select(
            revenue.rank("min").over("region").cast(pl.Int64).sum()
        ),
    ]
    return [partial(lambda frame: frame.collect().rows(), frame) for frame in frames]


def cells(csv: str, source: str, count: str) -> Steps:
    """The function of a pandas grid, once this process is warm."""
    names = runpy.run_path(source)
    names["mean"](csv, 0)
    return [partial(names["mean"], csv, cap) for cap in range(int(count))]


def shuffled(csv: str, draws: str, curve: Callable[[Any], list[float]]) -> Steps:
    """The p-value of the first cell, from every cell on each shuffle."""
    import numpy as np
    import pandas as pd

    real, random = pd.read_csv(csv, usecols=["arm", "revenue"]), np.random.default_rng(1)

    def test() -> float:
        shuffles = (real.assign(arm=random.permutation(real["arm"])) for _ in range(int(draws)))
        sizes = np.abs([curve(real), *map(curve, shuffles)])
        return float((sizes[:, 0] >= sizes[0, 0]).mean())

    return [test]


def shuffled_in_duckdb(csv: str, source: str, count: str, draws: str) -> Steps:
    database, text = connect(), Path(source).read_text()

    def curve(frame: Any) -> list[float]:
        database.register("frame", frame).execute("create or replace table t as from frame")
        return [database.execute(text, {"cap": cap}).fetchall()[0][0] for cap in range(int(count))]

    return shuffled(csv, draws, curve)


def shuffled_in_pandas(csv: str, source: str, count: str, draws: str) -> Steps:
    gap = runpy.run_path(source)["gap"]
    return shuffled(csv, draws, lambda frame: [gap(frame, cap) for cap in range(int(count))])


def main() -> None:
    jobs: dict[str, Callable[..., Steps]] = {
        job.__name__: job
        for job in (table, load, query, polars, cells, shuffled_in_duckdb, shuffled_in_pandas)
    }
    seconds, results = [], []
    for step in jobs[sys.argv[1]](*sys.argv[2:]):
        began = time.perf_counter()
        results.append(step())
        seconds.append(time.perf_counter() - began)
    print(json.dumps({"seconds": seconds, "results": results}, default=str))


if __name__ == "__main__":
    main()
