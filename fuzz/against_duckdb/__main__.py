"""usage: python -m against_duckdb DDA SEED COUNT

Fails on any result that differs without a word, and on a crash.
DDA_CACHE_DIR must hold the SQL engine.
"""

import math
import random
import re
import sys
import tempfile
from collections import Counter
from decimal import Decimal
from pathlib import Path

from . import forms, spellings, tables
from .engines import Dda, DuckDb, Rows
from .queries import Maker, Query

QUERIES_A_ROUND = 500
CASTS_A_ROUND = 1000
TOLERANCE = 1e-9
MANUAL = Path(__file__).resolve().parents[2] / "docs/reference/sql.md"
# A refusal is allowed, but an engine that refused much would pass for nothing.
MOST_REFUSED = 0.01
LEAST_COMPARED = 0.9


def undrawn_functions() -> set[str]:
    table = MANUAL.read_text(encoding="utf-8").split("## Functions")[1].split("\n\n")[1]
    documented = set(re.findall(r"`([a-z_0-9]+)[`(]", table))
    drawn = "".join(
        path.read_text(encoding="utf-8") for path in Path(forms.__file__).parent.glob("*.py")
    )
    return documented - set(re.findall(r"\w+", drawn))


def plain(cell: str | None, kind: str) -> str:
    """One spelling for each value."""
    if cell is None:
        return ""
    if kind in ("float", "rough"):
        return repr(float(cell) + 0.0)
    if kind in ("int", "decimal"):
        return f"{Decimal(cell):f}".rstrip("0").rstrip(".") if "." in cell else cell
    return f"'{cell.replace('T', ' ').lstrip('+') if kind == 'timestamp' else cell}"


def difference(query: Query, ours: Rows, theirs: Rows) -> str | None:
    def rank(row: list[str]) -> tuple[list[str], bool, float]:
        if query.kinds[-1] != "rough":
            return row, False, 0
        return row[:-1], row[-1] == "nan", float(row[-1].replace("nan", "0") or "-1e300")

    def is_near(a: str, b: str) -> bool:
        return bool(a and b) and math.isclose(
            float(a), float(b), rel_tol=TOLERANCE, abs_tol=TOLERANCE
        )

    if len(ours) != len(theirs):
        return f"{len(ours)} rows for {len(theirs)}"
    sides = [[list(map(plain, row, query.kinds)) for row in rows] for rows in (ours, theirs)]
    for a, b in zip(
        *(sides if query.is_ordered else [sorted(rows, key=rank) for rows in sides]), strict=True
    ):
        if a != b and not (
            query.kinds[-1] == "rough" and a[:-1] == b[:-1] and is_near(a[-1], b[-1])
        ):
            return f"{a} for {b}"
    return None


def judge(query: Query, ours: Rows | str, reference: DuckDb) -> tuple[str, str | None]:
    """The outcome, and what to say of it."""
    theirs = reference.result(query.sql)
    if isinstance(ours, str):
        if "the engine " in ours:
            return "crashed", ours
        return ("both refuse", None) if isinstance(theirs, str) else ("only dda refuses", ours)
    if isinstance(theirs, str):
        return "only DuckDB refuses", None
    if not (found := difference(query, ours, theirs)):
        return "agree", None
    unoptimized = reference.result(query.sql, is_optimized=False)
    if not isinstance(unoptimized, str) and not difference(query, ours, unoptimized):
        return "agree once DuckDB's optimizer is off", found
    return "differ", found


def edges_that_differ(dda: Dda, reference: DuckDb) -> list[str]:
    """These must run in both, and give the same text in the same order."""
    lines = (Path(__file__).parent / "edges.sql").read_text(encoding="utf-8").splitlines()
    queries = [line.removesuffix(";") for line in lines if line and not line.startswith("--")]
    found = []
    for query, ours in zip(queries, dda.results(queries), strict=True):
        theirs = reference.result(query)
        spelled = [
            re.sub(r"(?<=\d)T(?=\d)", " ", str(rows)).replace("-nan", "nan")
            for rows in (ours, theirs)
        ]
        if spelled[0] != spelled[1]:
            found.append(f"{query}\n  gives {ours}\n  for {theirs}")
    return found


def casts_that_differ(dda: Dda, reference: DuckDb, rng: random.Random) -> list[str]:
    queries = [spellings.cast(rng) for _ in range(CASTS_A_ROUND)]
    given = [
        it for it in zip(queries, dda.results(queries), strict=True) if isinstance(it[1], list)
    ]
    found = [f"only {len(given)} casts ran"] * (len(given) < LEAST_COMPARED * len(queries))
    for query, ours in given:
        theirs = reference.result(query)
        if isinstance(theirs, list) and str(ours) != str(theirs).replace("-nan", "nan"):
            found.append(f"{query}\n  gives {ours}\n  for {theirs}")
    return found


def main(program: str, seed: str, count: str) -> int:
    if missing := undrawn_functions():
        sys.exit(f"no query uses these documented functions: {sorted(missing)}")
    outcomes, total = Counter[str](), int(count)
    for first in range(0, total, QUERIES_A_ROUND):
        with tempfile.TemporaryDirectory() as scratch:
            folder, rng = Path(scratch), random.Random(f"{seed} {first}")
            for name, rows in tables.SIZES.items():
                tables.write(folder / f"{name}.csv", rows, rng)
            queries = [Maker(rng).statement() for _ in range(min(QUERIES_A_ROUND, total - first))]
            reference = DuckDb(folder)
            dda = Dda(Path(program).resolve(), folder)
            if first == 0 and (found := edges_that_differ(dda, reference)):
                sys.exit("\n".join(found))
            if found := casts_that_differ(dda, reference, rng):
                sys.exit("\n".join(found))
            results = dda.results([query.sql for query in queries])
            for number, (query, ours) in enumerate(zip(queries, results, strict=True), first):
                outcome, detail = judge(query, ours, reference)
                outcomes[outcome] += 1
                if detail:
                    print(f"query {number}: {outcome}: {detail}\n  {query.sql}", flush=True)
    print(f"seed {seed}:", "; ".join(f"{outcome}: {n}" for outcome, n in outcomes.most_common()))
    is_telling = outcomes["agree"] >= LEAST_COMPARED * total
    is_willing = outcomes["only dda refuses"] <= MOST_REFUSED * total
    return int(outcomes["differ"] + outcomes["crashed"] > 0 or not is_telling or not is_willing)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 4 else __doc__)
