"""usage: python -m compare DDA [PART...]"""

import argparse
import tempfile
from pathlib import Path

from . import history, ingest, notebook, page, rust, shuffle, small, sql, tpch
from .analysis import Bench

PARTS = {
    "single": sql.single_queries,
    "tpch": tpch.all_queries,
    "large": sql.larger_than_memory,
    "sql": sql.seven_queries,
    "others": sql.other_queries,
    "scaling": sql.ten_times_the_rows,
    "sdk": rust.against_native,
    "scan": rust.scan,
    "grid": small.grid,
    "cells": small.pandas_grid,
    "shuffle": shuffle.in_sql_and_rust,
    "shuffle-pandas": shuffle.in_pandas,
    "first": page.first_verify,
    "pandas": small.pandas_variant,
    "notebook": notebook.three_commands,
    "page": page.against_the_command,
    "history": history.many_runs,
    "ingest": ingest.against_duckdb,
    "wide": ingest.many_columns,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="compare")
    parser.add_argument("dda", type=Path)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(PARTS)}; all by default")
    parser.add_argument("--table", type=Path, help="a folder with your own t.csv and t.parquet")
    parser.add_argument(
        "--queries", type=Path, help="your own queries on t, for `single` and `sql`"
    )
    given = parser.parse_args()
    for unknown in set(given.parts) - set(PARTS):
        parser.error(f"there is no part {unknown}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(given.dda.resolve(), Path(scratch).resolve(), given.table, given.queries)
        for part in given.parts or PARTS:
            print(f"\n== {part}", flush=True)
            PARTS[part](bench)


main()
