"""Synthetic tables with nulls, NaN, both zeros, ties and awkward text."""

import csv
import random
from collections.abc import Callable
from datetime import date, datetime, timedelta
from pathlib import Path

# `big` has three chunks. `none` is a view of no rows.
SIZES = {"t": 30, "u": 9, "big": 135_000}
VIEWS = "CREATE VIEW none AS SELECT * FROM u WHERE id < 0;"

WORDS = ["a", "ab", "Ab", "b", "abc abc", "a_b", "50%", "a,b,,c", "straße", "İı", "Émile ö", "x\\y"]
WORDS += [
    " a ",
    "a rather long text, and 12 more",
    "日本語",
    "$1",
    "it's",
    '"q"',
    "🇫🇷 e\u0323\u0301",
]
SPELLED = [
    "1",
    "-7",
    "2.5",
    "-0.00",
    "1e2",
    ".5",
    "1_000",
    "0x1F",
    "007",
    ".",
    "n/a",
    "12 kg",
    "on",
]
SPELLED += ["true", "N", "nan", "2024-02-29", "2024/1/5", "20240131", "2023-02-30", "05/03/2024"]
SPELLED += ["2024-03-10 23:30:00+02", "2024-03-10T01:02:03.25", "1 day 2 hours", "99999999999"]


def day(rng: random.Random) -> date:
    start = rng.choice(
        [date(2023, 12, 25), date(2024, 1, 26), date(2024, 2, 24), date(1969, 12, 27)]
    )
    return start + timedelta(days=rng.randrange(10))


def moment(rng: random.Random) -> str:
    since = rng.choice([0, 43_200, 86_399.5, rng.randrange(86_400)])
    return str(datetime.fromisoformat(str(day(rng))) + timedelta(seconds=since))


# Floats are multiples of a power of two, so that their sums do not depend on their order.
COLUMNS: dict[str, tuple[str, Callable[[random.Random], object]]] = {
    "g": ("int", lambda rng: rng.randrange(4)),
    "i": ("int", lambda rng: rng.randrange(-20, 40)),
    "x": ("float", lambda rng: rng.randrange(-80, 400) / 8),
    "f": ("float", lambda rng: rng.choice(["nan", "inf", "-inf", "-0.00", "0.0", 1.5, -0.25, 2.0])),
    "d": (
        "decimal",
        lambda rng: f"{rng.choice([0, 50, 125, rng.randrange(-900, 4000)]) / 100:.2f}",
    ),
    "s": ("text", lambda rng: rng.choice(WORDS)),
    "n": ("text", lambda rng: rng.choice(SPELLED)),
    "b": ("bool", lambda rng: rng.choice(["true", "false"])),
    "dt": ("date", day),
    "ts": ("timestamp", moment),
}
KINDS = {"id": "int"} | {name: kind for name, (kind, _) in COLUMNS.items()}
IN_DUCKDB = {"int": "BIGINT", "float": "DOUBLE", "decimal": "DECIMAL(12, 2)"}


def write(path: Path, rows: int, rng: random.Random) -> None:
    def row() -> list[object]:
        return [draw(rng) if rng.random() > 0.15 else None for _, draw in COLUMNS.values()]

    # The first row has every type, and a large table repeats its rows under other ids.
    drawn = [[draw(rng) for _, draw in COLUMNS.values()]] + [row() for _ in range(min(rows, 4000))]
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(KINDS)
        writer.writerow([0, *drawn[0]])
        writer.writerows(
            [number, *rng.choice(drawn)] for number in rng.sample(range(1, rows), rows - 1)
        )
