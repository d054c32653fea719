#!/usr/bin/env python3
"""Write the synthetic tables here, and expected.txt: what DuckDB makes of queries.sql on them.
expected_large.txt is the same for large.sql.

DuckDB has no t test and no distribution functions, so expected_statistics.txt comes from scipy and
statsmodels, for the queries in statistics.sql.

usage: regenerate.py        (needs duckdb, scipy and statsmodels)
"""

import contextlib
import csv
import random
import tempfile
from collections.abc import Iterable, Sequence
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import duckdb
import pandas as pd
from scipy import stats  # type: ignore[import-untyped]
from statsmodels.formula.api import ols  # type: ignore[import-untyped]
from statsmodels.stats import proportion  # type: ignore[import-untyped]

HERE = Path(__file__).resolve().parent
CUSTOMERS = 40
ORDERS = 300
Row = Sequence[object]


def write_table(name: str, header: str, rows: Iterable[Row]) -> None:
    with (HERE / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header.split(","), *rows])


def write_tables() -> None:
    rng = random.Random(4)

    def sometimes(value: object) -> object:
        return value if rng.random() > 0.1 else None

    def customer(number: int) -> Row:
        first = rng.choice(["Ana", "Björn", "Chen", "Dara", "Émile", "Femi"])
        last = rng.choice(["Ito", "Okafor", "van der Meer", "Silva"])
        return [
            number,
            f"{first} {last}",
            sometimes(f"user{number}@{rng.choice(['example.com', 'example.org'])}"),
            sometimes(rng.choice(["north", "south", "east", "west"])),
            date(2023, 1, 1) + timedelta(days=rng.randrange(365)),
            sometimes(rng.randrange(18, 80)),
            sometimes(rng.randrange(1, number)) if number > 1 else None,
        ]

    def order(number: int) -> Row:
        placed = datetime(2023, 12, 20, tzinfo=UTC) + timedelta(seconds=rng.randrange(10**7))
        shipped = placed + timedelta(minutes=rng.randrange(60, 9000))
        return [
            number,
            rng.randrange(4, CUSTOMERS + 3),
            rng.choice("ab"),
            rng.choice(["book", "game", "garden_tool", "lamp"]),
            rng.randrange(1, 8),
            sometimes(f"{rng.gammavariate(2, 20):.2f}"),
            sometimes(rng.choice(["0.0", "0.05", "0.1", "0.25"])),
            sometimes(rng.choice(["true", "false", "false"])),
            f"{placed:%Y-%m-%d %H:%M:%S}",
            sometimes(f"{shipped:%Y-%m-%d %H:%M:%S}"),
        ]

    header = "id,Name,email,region,joined,age,referrer"
    write_table("customers", header, map(customer, range(1, CUSTOMERS + 1)))
    header = "id,customer_id,arm,product,quantity,Total,discount,won,placed,shipped"
    write_table("orders", header, map(order, range(1, ORDERS + 1)))


def connect() -> duckdb.DuckDBPyConnection:
    database = duckdb.connect()
    database.execute("SET threads = 1; SET TimeZone = 'UTC'")
    for table in ("orders", "customers"):
        database.execute(f"CREATE TABLE {table} AS FROM read_csv(?)", [str(HERE / f"{table}.csv")])
    return database


def query_results(queries: str) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        connect().execute((HERE / queries).read_text(encoding="utf-8"))
        return {path.name: path.read_text(encoding="utf-8") for path in Path().iterdir()}


def statistics_results() -> dict[str, str]:
    database = connect()

    def column(name: str, arm: str) -> list[float]:
        query = f"SELECT {name}::DOUBLE FROM orders WHERE arm = ? AND {name} IS NOT NULL"
        return [value for (value,) in database.execute(query, [arm]).fetchall()]

    def table(header: str, *rows: Row) -> str:
        return "".join(",".join(map(str, row)) + "\n" for row in [[header], *rows])

    def estimates(*rows: Row) -> str:
        return table("e,e_ci_low,e_ci_high,e_p_value", *rows)

    def model(errors: str) -> str:
        orders = pd.read_csv(HERE / "orders.csv").rename(columns=str.lower)
        orders = orders.dropna(subset=["total", "quantity", "won", "product"]).astype({"won": int})
        groups = {"groups": orders["product"].factorize()[0]} if errors == "cluster" else {}
        fit = ols("total ~ quantity + won", orders).fit(
            cov_type=errors, cov_kwds=groups, use_t=True
        )
        numbers = pd.concat([fit.params, fit.conf_int(), fit.pvalues, fit.bse], axis=1)
        terms, endings = (
            ["quantity", "won", "Intercept"],
            ["", "_ci_low", "_ci_high", "_p_value", "_std_error"],
        )
        names = [f"m.{term.lower()}{ending}" for term in terms for ending in endings]
        kinds = [str(errors != "nonrobust").lower(), str(errors == "cluster").lower()]
        return table(
            ",".join(names) + ",m_n,m_r_squared,m_adjusted_r_squared,m_robust,m_clustered",
            [
                *numbers.loc[terms].to_numpy().ravel(),
                len(orders),
                fit.rsquared,
                fit.rsquared_adj,
                *kinds,
            ],
        )

    a, b = column("total", "a"), column("total", "b")
    welch, lift = stats.ttest_ind(b, a, equal_var=False), stats.tmean(b) - stats.tmean(a)
    shifted = stats.ttest_1samp([total - 40 for total in a], 0)
    won_a, won_b = column("won", "a"), column("won", "b")
    counts = sum(won_b), len(won_b), sum(won_a), len(won_a)
    newcombe = proportion.confint_proportions_2indep(*counts, method="newcomb")
    pooled = proportion.proportions_ztest(counts[::2], counts[1::2])[1]
    wilson = proportion.proportion_confint(sum(won_a), len(won_a), method="wilson")
    laws = [(stats.norm, 8.5), (stats.t(7.5), 30), (stats.chi2(3), 90)]
    return {
        "welch.csv": estimates([lift, *welch.confidence_interval(), welch.pvalue]),
        "welch_fields.csv": table(
            "low,t,df", [welch.confidence_interval(0.99).low, welch.statistic, welch.df]
        ),
        "one_sample.csv": estimates(
            [stats.tmean(a) - 40, *shifted.confidence_interval(), shifted.pvalue]
        ),
        "means.csv": estimates(
            *([stats.tmean(x), *stats.ttest_1samp(x, 0).confidence_interval(), ""] for x in (a, b))
        ),
        "proportions.csv": estimates([stats.tmean(won_b) - stats.tmean(won_a), *newcombe, pooled]),
        "proportion.csv": estimates([stats.tmean(won_a), *wilson, ""]),
        "ols.csv": model("nonrobust"),
        "ols_robust.csv": model("HC1"),
        "ols_clustered.csv": model("cluster"),
        "distributions.csv": table(
            "cdf,sf,quantile", *([law.cdf(1.5), law.sf(far), law.ppf(0.975)] for law, far in laws)
        ),
    }


def write_expected(name: str, results: dict[str, str]) -> None:
    text = "".join(f"== {file}\n{rows}" for file, rows in sorted(results.items()))
    (HERE / name).write_text(text, encoding="utf-8", newline="\n")


if __name__ == "__main__":
    write_tables()
    write_expected("expected.txt", query_results("queries.sql"))
    write_expected("expected_large.txt", query_results("large.sql"))
    write_expected("expected_statistics.txt", statistics_results())
