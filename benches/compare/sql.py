"""`dda verify` of SQL variants, against running the queries again in DuckDB and Polars."""

import csv
import json
import math
import os
import sys
from functools import partial
from pathlib import Path

from .analysis import ROWS, Analysis, Bench, variant
from .measure import Cost, best_of, forget, show


def statements(text: str) -> list[str]:
    return [query.strip() for query in text.split(";") if query.strip()]


def recorded(bench: Bench, queries: list[str], rows: int = ROWS) -> Analysis:
    files = {f"q{number}.sql": query for number, query in enumerate(queries, 1)}
    return Analysis(bench, bench.table(rows) / "t.csv", files).recorded()


def require_agreement(analysis: Analysis, peer: Cost) -> None:
    for run, theirs in zip(analysis.runs, json.loads(peer.stdout)["results"], strict=True):
        if run["figures"]:
            figures = analysis.dda(f"show {run['variant']} figures.json").stdout
            ours = [list(json.loads(figures).values())]
        else:
            result = analysis.dda(f"show {run['variant']} result.csv").stdout
            ours = list(csv.reader(result.splitlines()))[1:]
        cells = (
            pair for rows in zip(ours, theirs, strict=True) for pair in zip(*rows, strict=True)
        )
        if not all(a == b or math.isclose(float(a), float(b), rel_tol=1e-8) for a, b in cells):
            sys.exit(f"{run['variant']} gives {ours}, and its peer {theirs}")


def side_by_side(bench: Bench, queries: list[str], with_polars: bool) -> None:
    table, analysis = bench.table(), recorded(bench, queries)
    peers = {
        "DuckDB on Parquet": partial(bench.peer, "query", table / "t.parquet", *queries),
        "DuckDB on CSV": partial(bench.peer, "query", table / "t.csv", *queries),
    }
    if with_polars:
        peers["Polars on Parquet"] = partial(bench.peer, "polars", table / "t.parquet")
    caches = [Path(cache, "compiled") for cache in [os.getenv("DDA_CACHE_DIR")] if cache]

    def cold(name: str) -> Cost:
        forget(analysis.store, table, *caches)
        return peers.get(name, analysis.verify)()

    warm = best_of(5, analysis.verify, *peers.values())
    from_disk = best_of(2, *(partial(cold, name) for name in ["dda", *peers]))
    for state, (ours, *theirs) in {"warm": warm, "cold": from_disk}.items():
        show(f"{state}, dda verify of {len(queries)} queries", ours)
        for name, cost in zip(peers, theirs, strict=True):
            require_agreement(analysis, cost)
            show(f"{state}, {name}", cost, ours)

    for run, seconds in zip(analysis.runs, json.loads(warm[1].stdout)["seconds"], strict=True):
        print(f"{run['variant']}: {run['fuel'] / 1e9:.2f} billion fuel; DuckDB {seconds:.3f} s")


def seven_queries(bench: Bench) -> None:
    own = bench.own_queries
    side_by_side(bench, statements(own.read_text() if own else variant("seven.sql")), not own)


def other_queries(bench: Bench) -> None:
    side_by_side(bench, statements(variant("others.sql")), with_polars=False)


def ten_times_the_rows(bench: Bench) -> None:
    streaming = statements(variant("seven.sql"))[:1]
    small, large = (recorded(bench, streaming, rows) for rows in (ROWS, 10 * ROWS))
    once, tenfold = best_of(3, small.verify, large.verify)
    show(f"a grouped mean of {ROWS:,} rows", once)
    show(f"of {10 * ROWS:,}", tenfold)
    print(f"{tenfold.seconds / once.seconds:.1f}x the time")
