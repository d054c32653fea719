"""`dda verify` of SQL variants, against running the queries again in DuckDB and Polars."""

import csv
import json
import math
import os
import shutil
import statistics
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
        ours = list(csv.reader(analysis.result(run["variant"]).splitlines()))[1:]
        cells = (
            pair for rows in zip(ours, theirs, strict=True) for pair in zip(*rows, strict=True)
        )
        if not all(a == b or math.isclose(float(a), float(b), rel_tol=1e-8) for a, b in cells):
            sys.exit(f"{run['variant']} gives {ours}, and its peer {theirs}")


def one_by_one(bench: Bench, data: Path, parquet: Path, queries: list[str]) -> list[str]:
    """Each query is the only one of its analysis. Returns their results."""
    ratios, results, locked = [], [], Analysis(bench, data, {"none.sql": "select 1"})
    locked.dda("lock")
    for number, query in enumerate(queries, 1):
        analysis = locked.with_only(bench, query)
        ours, theirs = best_of(5, analysis.verify, partial(bench.peer, "query", parquet, query))
        require_agreement(analysis, theirs)
        show(f"query {number}: dda {ours}; DuckDB", theirs, ours)
        ratios.append(ours.seconds / theirs.seconds)
        results.append(analysis.result("q"))
        shutil.rmtree(analysis.root)
    spread = f"from {min(ratios):.2f}x to {max(ratios):.2f}x"
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f}x, {spread}")
    return results


def single_queries(bench: Bench) -> None:
    own = bench.own_queries
    text = own.read_text() if own else variant("seven.sql") + variant("others.sql")
    one_by_one(bench, bench.table() / "t.csv", bench.table() / "t.parquet", statements(text))


def larger_than_memory(bench: Bench) -> None:
    for query in statements(variant("large.sql")):
        print(query.splitlines()[0])
        for rows in (ROWS, 10 * ROWS):
            analysis = recorded(bench, [query], rows)
            ours, theirs = (
                analysis.verify(),
                bench.peer("query", bench.table(rows) / "t.parquet", query),
            )
            require_agreement(analysis, theirs)
            show(f"{rows:,} rows: dda {ours}; DuckDB", theirs, ours)
            shutil.rmtree(analysis.root)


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
