"""The shuffle test, beside the same loop in DuckDB and in pandas."""

import json
import os

from .analysis import BENCHES, Analysis, Bench, variant
from .measure import Cost, show

ROWS = 10_000
CELLS = 100
# Python takes half an hour over 999, and each draw costs the same.
DRAWS = int(os.environ.get("DRAWS", "999"))


def ours(bench: Bench, name: str) -> Cost:
    grid = {"gap": {"cap": list(range(CELLS))}}
    analysis = Analysis(bench, bench.table(ROWS) / "t.csv", {name: variant(name)}, grid)
    spec = analysis.root / ".analysis/spec.md"
    shuffle = f"shuffle: {{source: t, column: arm, figure: gap, draws: {DRAWS}}}"
    spec.write_text(spec.read_text().replace("grid:", f"{shuffle}\ngrid:"))
    cost = analysis.recorded().dda("test --json")
    p = json.loads(cost.stdout)["primary_p"]
    show(f"dda test of {name}, {DRAWS} draws of {CELLS} cells, with p = {p}", cost)
    return cost


def theirs(bench: Bench, peer: str, name: str, costs: list[Cost]) -> None:
    source = BENCHES / "variants" / name
    cost = bench.peer(peer, bench.table(ROWS) / "t.csv", source, str(CELLS), str(DRAWS))
    for own in costs:
        show(f"the same loop, {peer}, with p = {json.loads(cost.stdout)['results'][0]}", cost, own)


def in_sql_and_rust(bench: Bench) -> None:
    theirs(bench, "shuffled_in_duckdb", "gap.sql", [ours(bench, "gap.sql"), ours(bench, "gap.rs")])


def in_pandas(bench: Bench) -> None:
    theirs(bench, "shuffled_in_pandas", "gap.py", [ours(bench, "gap.py")])
