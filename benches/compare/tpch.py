"""The 22 queries of TPC-H at scale factor 1. The data, the queries and the published answers come
from the `tpchgen` project, and none of them is kept here."""

import csv
import math
import os
import re
import sys
from pathlib import Path

from .analysis import Bench
from .sql import one_by_one

VERSION = "4.0.0"
# The standard's values for validation, query by query.
PARAMETERS = [
    "90",
    "15,BRASS,EUROPE",
    "BUILDING,1995-03-15",
    "1993-07-01",
    "ASIA,1994-01-01",
    "1994-01-01,0.06,24",
    "FRANCE,GERMANY",
    "BRAZIL,AMERICA,ECONOMY ANODIZED STEEL",
    "green",
    "1993-10-01",
    "GERMANY,0.0001",
    "MAIL,SHIP,1994-01-01",
    "special,requests",
    "1995-09-01",
    "1996-01-01",
    "Brand#45,MEDIUM POLISHED,49,14,23,45,19,3,36,9",
    "Brand#23,MED BOX",
    "300",
    "Brand#12,Brand#23,Brand#34,1,10,20",
    "forest,1994-01-01,CANADA",
    "SAUDI ARABIA",
    "13,31,23,29,30,18,17",
]
LIMITS = {2: 100, 3: 10, 10: 20, 18: 100, 21: 100}


def texts(bench: Bench, file: str) -> list[str]:
    bench.measure("cargo", "info", f"tpchgen@{VERSION}")
    home = Path(os.getenv("CARGO_HOME") or Path.home() / ".cargo")
    source = next(home.glob(f"registry/src/*/tpchgen-{VERSION}/src/q_and_a/{file}"))
    return re.findall(r'pub const Q\w+: &str = r#"(.*?)"#', source.read_text(), re.DOTALL)


def filled(number: int, template: str) -> str:
    values = PARAMETERS[number - 1].split(",")
    query = re.sub(r":(\d+)", lambda place: values[int(place[1]) - 1], template)
    # DuckDB knows no precision of an interval, and a variant ends with its query.
    query = query.replace("day (3)", "day").replace(":s", "").split("drop view")[0].strip(";\n ")
    return f"{query} limit {LIMITS[number]}" if number in LIMITS else query


def is_published(ours: str, published: str) -> bool:
    """The published numbers have two decimals."""
    rows = list(csv.reader(ours.splitlines()))[1:]
    theirs = [line.split("|") for line in published.strip().splitlines()[1:]]
    return len(rows) == len(theirs) and all(
        a.strip() == b.strip() or math.isclose(float(a), float(b), abs_tol=0.0051)
        for pair in zip(rows, theirs, strict=True)
        for a, b in zip(*pair, strict=True)
    )


def all_queries(bench: Bench) -> None:
    folder = bench.folder()
    bench.measure(Path(sys.executable).with_name("tpchgen-cli"), "parquet", "--output-dir", folder)
    queries = [filled(*numbered) for numbered in enumerate(texts(bench, "queries.rs"), 1)]
    results = one_by_one(bench, folder, folder, queries)
    answers = zip(results, texts(bench, "answers_sf1.rs"), strict=True)
    others = [number for number, pair in enumerate(answers, 1) if not is_published(*pair)]
    print(f"all {len(results)} agree with DuckDB; other than the published answer: {others}")
