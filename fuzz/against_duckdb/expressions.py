"""Fills the holes of the forms with columns, literals, subqueries and other forms."""

import random
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from . import forms

FAMILIES = {"number": ["int", "float", "decimal"], "moment": ["date", "timestamp"]}
HOLE = re.compile(r"<(!|[A-Za-z]+)>")
CHOICE = re.compile(r"\[\[(.*?)\]\](?!\])")


@dataclass(frozen=True)
class Column:
    sql: str
    kind: str


@dataclass(frozen=True)
class Scope:
    """What an expression may use."""

    rng: random.Random
    columns: list[Column]
    # Values that together tell all rows apart, or leave only copies alike.
    keys: list[str] = field(default_factory=list)
    # The columns of the queries round this one.
    outer: list[Column] = field(default_factory=list)
    # Makes a subquery of the kind that is asked for, if any may stand here.
    subquery: Callable[["Scope", str], str] | None = None

    def choose(self, form: str) -> str:
        return CHOICE.sub(lambda choice: self.rng.choice(choice[1].split("|")), form)

    def pick(self, table: dict[str, list[str]], kind: str) -> str | None:
        known = table.get(kind, []) + (table.get("any", []) if kind != "rough" else [])
        return self.rng.choice(known) if known else None

    def fill(self, form: str, kind: str, depth: int) -> str:
        some = self.rng.choice(forms.EXACT)
        special: dict[str, Callable[[], str]] = {
            "!": lambda: self.choose("[[||DISTINCT ]]"),
            "T": lambda: self.value(kind, depth),
            "A": lambda: self.value(some, depth),
            "tidy": lambda: " + 0" if kind == "float" else "",
            "order": self.order,
            "unique": lambda: f"row({', '.join(self.keys)})",
            "finite": lambda: self.stored("x", "(<int> % 50 / 4)"),
            "special": lambda: self.stored("f", "(<small> / <small>)"),
        }

        def hole(found: re.Match[str]) -> str:
            return special[found[1]]() if found[1] in special else self.value(found[1], depth)

        filled = HOLE.sub(hole, self.choose(form))
        return f"({filled})" if "<tidy>" in form else filled

    def stored(self, name: str, otherwise: str) -> str:
        found = [column.sql for column in self.columns if column.sql.endswith(f".{name}")]
        if found and self.rng.random() < 0.7:
            return self.rng.choice(found)
        return self.fill(otherwise, "float", 0)

    def value(self, kind: str, depth: int = 2) -> str:
        rng = self.rng
        kind = rng.choice(FAMILIES.get(kind, [kind]))
        if kind == "rough":
            return self.fill(rng.choice(forms.SCALARS[kind]), kind, depth - 1)
        if self.subquery and kind in forms.EXACT and rng.random() < 0.07:
            return self.subquery(self, kind)
        if depth > 0 and rng.random() < 0.7:
            is_general = kind != "small" and rng.random() < 0.2
            return self.fill(
                rng.choice(forms.ANY_KIND if is_general else forms.SCALARS[kind]), kind, depth - 1
            )
        among = self.outer if self.outer and rng.random() < 0.25 else self.columns
        columns = [column.sql for column in among if column.kind == kind]
        if columns and rng.random() < 0.8:
            return rng.choice(columns)
        if rng.random() < 0.05:
            return f"NULL::{forms.SQL_TYPES.get(kind, kind)}"
        return f"({self.choose(forms.LITERALS[kind])})"

    def varying(self, depth: int = 1) -> Column:
        """A value that is no constant, and so is not taken for a position."""
        column = self.rng.choice(self.columns)
        made = self.value(column.kind, depth) if self.rng.random() < 0.4 else column.sql
        return Column(made, column.kind) if any(one.sql in made for one in self.columns) else column

    def direction(self) -> str:
        return self.choose("[[|| DESC]][[||| NULLS FIRST| NULLS LAST]]")

    def order(self) -> str:
        first = [self.varying().sql for _ in range(self.rng.randrange(3))]
        return ", ".join(key + self.direction() for key in first + self.keys)

    def aggregate(self, kind: str, is_over_frame: bool = False) -> str:
        # An aggregate of outer columns alone would belong to the outer query.
        own = replace(self, outer=[], subquery=None)
        form = (
            None
            if is_over_frame or self.rng.random() > 0.1
            else own.pick(forms.NOT_OVER_FRAMES, kind)
        )
        call = own.fill(form or own.pick(forms.AGGREGATES, kind) or "", kind, 1)
        may_filter = not (is_over_frame and call.startswith(("first", "last")))
        return call + f" FILTER (WHERE {own.value('bool', 1)})" * (
            may_filter and self.rng.random() < 0.2
        )

    def window(self, kind: str, may_count_rows: bool, is_large: bool) -> str:
        rng = self.rng
        partition = ", ".join(self.varying().sql for _ in range(rng.randrange(3)))
        partition = f"PARTITION BY {partition} " if partition else ""
        peers = f"ORDER BY {self.varying().sql}{self.direction()}"
        aggregate = self.aggregate(kind, is_over_frame=True)
        # These take time in proportion to the frame.
        is_slow = is_large and re.search("DISTINCT|ORDER|median|quantile|string_agg", aggregate)
        rank, neighbour = self.pick(forms.RANKS, kind), self.pick(forms.NEIGHBOURS, kind)
        way = rng.random()
        if rank and way < 0.2:
            return f"{self.choose(rank)} OVER ({partition}{peers})"
        if is_slow or (may_count_rows and way < 0.65):
            call = self.fill(neighbour, kind, 1) if neighbour and way < 0.45 else aggregate
            frame = self.frame("ROWS", "[[0|1|2|5]]", is_near=is_large)
            return f"{call} OVER ({partition}ORDER BY {self.order()} {frame})"
        if way < 0.8:
            return f"{aggregate} OVER ({partition}{rng.choice(['', peers])})"
        key = self.varying()
        offsets = {"int": "[[0|2|2.5]]", "float": "[[1|2.5]]", "decimal": "[[0.75|10]]"}
        offsets |= dict.fromkeys(FAMILIES["moment"], "INTERVAL [[2 DAY|12 HOUR|1 MONTH]]")
        is_range = key.kind in offsets and way < 0.93
        frame = (
            self.frame("RANGE", offsets[key.kind])
            if is_range
            else self.frame("GROUPS", "[[0|1|2]]")
        )
        return f"{aggregate} OVER ({partition}ORDER BY {key.sql}{self.direction()} {frame})"

    def frame(self, units: str, offset: str, is_near: bool = False) -> str:
        edges = [f"{offset} PRECEDING", f"{offset} PRECEDING", "CURRENT ROW", f"{offset} FOLLOWING"]
        edges += [f"{offset} FOLLOWING"]
        edges = edges if is_near else ["UNBOUNDED PRECEDING", *edges, "UNBOUNDED FOLLOWING"]
        start, end = sorted(self.rng.sample(range(len(edges)), 2))
        return self.choose(f"{units} BETWEEN {edges[start]} AND {edges[end]}")
