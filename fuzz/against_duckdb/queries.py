"""Random queries, each of which has one right result."""

import itertools
import random
from dataclasses import dataclass, replace

from . import forms
from .expressions import Column, Scope
from .tables import KINDS


@dataclass(frozen=True)
class Query:
    sql: str
    kinds: list[str]
    is_ordered: bool = False


def tidy(sql: str, kind: str) -> str:
    """Of values that are equal and can be told apart, any may stand for all."""
    if kind == "interval":
        return f"(INTERVAL (epoch({sql}) % 86400) SECOND)"
    if kind in ("int", "decimal"):
        # A sum has 38 digits, and DuckDB rounds what meets one to its decimals. dda keeps them all.
        return f"({sql})::{'BIGINT' if kind == 'int' else 'DECIMAL(20, 6)'}"
    return f"({sql} + 0)" if kind == "float" else sql


class Maker:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        self.names = (f"r{number}" for number in itertools.count())
        # One query in fifty reads the large table, once, and so stays quick.
        self.is_large = rng.random() < 0.02
        self.large_is_due = self.is_large
        self.common: dict[str, list[str]] = {}

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def kinds(self, most: int) -> list[str]:
        return self.rng.choices(forms.EXACT, [5, 4, 2, 4, 3, 1, 2, 1], k=self.rng.randint(1, most))

    def statement(self) -> Query:
        tables = []
        while self.chance(0.15) and not self.is_large:
            name, query = next(self.names), self.query(self.kinds(3), 1, [])
            tables.append(f"{name} AS ({query.sql})")
            self.common[name] = query.kinds
        if self.chance(0.03):
            name, union = next(self.names), self.rng.choice(["UNION", "UNION ALL"])
            tables.append(
                f"{name} AS (SELECT g AS c0, 0 AS c1 FROM u {union} SELECT u.g, c1 + 1 FROM {name} "
                f"JOIN u ON u.id = c0 + {self.rng.randrange(3)} WHERE c1 < 4)"
            )
            self.common[name] = ["int", "int"]
        query = self.query(self.kinds(3) + ["rough"] * self.chance(0.4), 2, [], is_top=True)
        return (
            replace(query, sql=f"WITH RECURSIVE {', '.join(tables)} {query.sql}")
            if tables
            else query
        )

    def query(
        self, kinds: list[str], depth: int, outer: list[Column], is_top: bool = False
    ) -> Query:
        is_exact = "rough" not in kinds
        if depth > 0 and is_exact and self.chance(0.1):
            operator = self.rng.choice(["UNION", "UNION ALL", "INTERSECT", "EXCEPT"])
            operator += " ALL" if "UNION" not in operator and self.chance(0.3) else ""
            left, right = (self.query(kinds, depth - 1, outer).sql for _ in range(2))
            sql = self.tidied(f"({left}) {operator} ({right})", kinds)
        else:
            sql = self.select(kinds, depth, outer)
        if not is_exact or not self.chance(0.5 if is_top else 0.15):
            return Query(sql, kinds)
        scope, places = Scope(self.rng, []), self.rng.sample(range(len(kinds)), len(kinds))
        order = ", ".join(scope.choose(f"[[c{at}|{at + 1}]]") + scope.direction() for at in places)
        order = "ALL" + scope.direction() if self.chance(0.2) else order
        limit = scope.choose(
            "[[||| LIMIT 0| LIMIT 1| LIMIT 1| LIMIT 9| LIMIT 4| LIMIT 3 OFFSET 2| OFFSET 1]]"
        )
        return Query(f"{self.tidied(sql, kinds)} ORDER BY {order}{limit}", kinds, is_ordered=True)

    def tidied(self, sql: str, kinds: list[str]) -> str:
        if "float" not in kinds and "interval" not in kinds:
            return sql
        columns = (f"{tidy(f'c{at}', kind)} AS c{at}" for at, kind in enumerate(kinds))
        return f"SELECT {', '.join(columns)} FROM ({sql})"

    def table(self, depth: int, outer: list[Column]) -> tuple[str, Scope]:
        name = next(self.names)
        if self.common and self.chance(0.5):
            sql, kinds = self.rng.choice(list(self.common.items()))
        elif depth > 0 and self.chance(0.25):
            kinds = self.kinds(4)
            sql = f"({self.query(kinds, depth - 1, outer).sql})"
        elif self.chance(0.06):
            kinds, scope = self.kinds(3), Scope(self.rng, outer)
            rows = (", ".join(scope.value(kind, 1) for kind in kinds) for _ in range(3))
            sql = f"(VALUES {', '.join(f'({row})' for row in rows)})"
        elif self.chance(0.03):
            kinds = ["int"]
            sql = Scope(self.rng, []).choose("[[range|generate_series]]([[4|-2, 5|9, 0, -3|3, 3]])")
        else:
            sql = (
                "big" if self.large_is_due else self.rng.choices(["t", "u", "none"], [14, 8, 1])[0]
            )
            self.large_is_due = False
            columns = [Column(f"{name}.{column}", kind) for column, kind in KINDS.items()]
            return f"{sql} {name}", Scope(self.rng, columns, [f"{name}.id"])
        return self.derived(sql, name, kinds)

    def derived(self, sql: str, name: str, kinds: list[str]) -> tuple[str, Scope]:
        columns = [Column(f"{name}.c{at}", kind) for at, kind in enumerate(kinds)]
        names = ", ".join(f"c{at}" for at in range(len(kinds)))
        # Rows that are equal but for the sign of a zero are told apart by their text.
        keys = [f"replace({one.sql}::VARCHAR, '-nan', 'nan')" for one in columns]
        return f"{sql} {name}({names})", Scope(self.rng, columns, keys)

    def tie(self, ours: list[Column], theirs: list[Column]) -> str:
        """A comparison of a column of each."""
        pairs = [(a, b) for a in ours for b in theirs if a.kind == b.kind]
        if not pairs:
            return "true"
        a, b = self.rng.choice(pairs)
        operators = ["="] * 5 + ["IS NOT DISTINCT FROM"] + ["<", ">=", "<>"] * (not self.is_large)
        return f"{a.sql} {self.rng.choice(operators)} {b.sql}"

    def source(self, depth: int, outer: list[Column]) -> tuple[str, Scope, list[str]]:
        """The FROM clause, its columns, and what WHERE must hold."""
        sql, scope = self.table(depth, outer)
        conditions: list[str] = []
        for _ in range(self.rng.choices([0, 1, 2], [6, 3, 0 if self.is_large or outer else 1])[0]):
            is_lateral = depth > 0 and self.chance(0.2) and not self.is_large
            table, new = self.table(0 if self.is_large else depth, outer)
            if is_lateral:
                query = self.query(self.kinds(2), depth - 1, outer + scope.columns)
                table, new = self.derived(f"({query.sql})", next(self.names), query.kinds)
            both = Scope(self.rng, scope.columns + new.columns, scope.keys + new.keys)
            on = [self.tie(scope.columns, new.columns) for _ in range(self.rng.choice([1, 1, 2]))]
            on += [both.value("bool", 1)] * self.chance(0.3)
            if self.is_large:
                # Few partners, or a result would have millions of rows.
                on.append(self.tie(scope.columns[:3:2], new.columns).replace("true", "false"))
            kind = scope.choose("[[|LEFT]]" if is_lateral else "[[||LEFT|LEFT|RIGHT|FULL]]")
            if is_lateral:
                sql += f" {kind} JOIN LATERAL {table} ON true"
            elif kind == "" and self.chance(0.3):
                sql, conditions = f"{sql} CROSS JOIN {table}", conditions + on
            elif (
                len(scope.keys) == len(new.keys) == 1
                and ".id" in scope.keys[0]
                and ".id" in new.keys[0]
                and self.chance(0.3)
            ):
                key = self.rng.choice(["g", "i", "s", "d", "dt"])
                both.columns.extend([Column(key, KINDS[key])] * 4 if not outer else [])
                return (
                    f"{sql} {kind} JOIN {table} USING ({key})",
                    replace(both, subquery=None),
                    conditions,
                )
            else:
                sql += f" {kind} JOIN {table} ON {' AND '.join(on)}"
            scope = both
        subquery = (
            (lambda scope, kind: self.subquery(scope, kind, depth - 1)) if depth > 0 else None
        )
        return (
            sql,
            replace(scope, outer=outer, subquery=None if self.is_large else subquery),
            conditions,
        )

    def subquery(self, scope: Scope, kind: str, depth: int) -> str:
        outer = scope.columns + scope.outer if self.chance(0.75) else []
        plain = replace(scope, subquery=None)
        if kind == "bool" and self.chance(0.8):
            # DuckDB compares only one column with a correlated subquery.
            kinds = self.kinds(1 if outer else 2)
            query = self.query(kinds, depth, outer).sql
            sought = ", ".join(plain.value(kind, 1) for kind in kinds)
            ways = ["IN", "NOT IN"] + ["= ANY", "< ANY", ">= ALL", "<> ALL", "= ALL"] * (
                len(kinds) == 1
            )
            if self.chance(0.35):
                return scope.choose("([[|NOT ]]EXISTS ") + f"({query}))"
            return f"(({sought}) {self.rng.choice(ways)} ({query}))"
        sql, inner, conditions = self.source(depth, outer)
        sql = f"FROM {sql}{self.where(inner, conditions)}"
        if self.chance(0.5):
            return f"(SELECT {tidy(inner.aggregate(kind), kind)} {sql})"
        return f"(SELECT {inner.value(kind, 1)} {sql} ORDER BY {inner.order()} LIMIT 1)"

    def where(self, scope: Scope, conditions: list[str]) -> str:
        conditions = conditions + [scope.value("bool")] * self.chance(0.3)
        if scope.outer:
            conditions += [
                self.tie(scope.columns, scope.outer) for _ in range(self.rng.randrange(3))
            ]
        spelled = [column.sql for column in scope.columns if column.sql.endswith(".n")]
        if spelled and self.chance(0.05):
            conditions += [
                f"regexp_full_match({spelled[0]}, '-?[.0-9]*[0-9]')",
                f"{spelled[0]}::DOUBLE < 5",
            ]
        return f" WHERE {' AND '.join(conditions)}" if conditions else ""

    def select(self, kinds: list[str], depth: int, outer: list[Column]) -> str:
        source, scope, conditions = self.source(depth, outer)
        rest, start, way = (
            f"FROM {source}{self.where(scope, conditions)}",
            "SELECT",
            self.rng.random(),
        )
        if way < (0.6 if self.is_large else 0.3):
            values, clauses = self.grouped(kinds, scope)
            rest += clauses
        elif way < 0.36 and len(kinds) == 1 and kinds[0] != "rough":
            # The order of a subquery reaches an aggregate outside it.
            inner = f"SELECT {scope.value(kinds[0])} AS v {rest} ORDER BY {scope.order()}"
            calls = "[[first|last|any_value" + "|string_agg" * (kinds == ["text"]) + "]](v)"
            values, rest = [scope.choose(calls)], f"FROM ({inner})"
        elif way < (0.85 if self.is_large else 0.55):
            counted = self.rng.randrange(len(kinds))
            scope = replace(scope, subquery=None)
            values = [
                tidy(scope.window(kind, at == counted, self.is_large), kind)
                if at == counted or self.chance(0.3)
                else scope.value(kind, 1)
                for at, kind in enumerate(kinds)
            ]
            rest += f" QUALIFY rank() OVER (ORDER BY {scope.varying().sql}) <= 5" * self.chance(
                0.15
            )
        else:
            values = [scope.value(kind, self.rng.randint(1, 3)) for kind in kinds]
            if self.chance(0.06):
                key = scope.varying().sql
                start, rest = (
                    f"SELECT DISTINCT ON ({key})",
                    f"{rest} ORDER BY {key}, {scope.order()}",
                )
            elif self.chance(0.06):
                rest += f" ORDER BY {scope.order()} LIMIT {self.rng.choice([1, 3, 20])}"
            elif self.chance(0.15) and "rough" not in kinds:
                return self.tidied(f"SELECT DISTINCT {named(values)} {rest}", kinds)
        sql = f"{start} {named(values)} {rest}"
        return f"SELECT * FROM ({sql})" if "ORDER BY" in rest else sql

    def grouped(self, kinds: list[str], scope: Scope) -> tuple[list[str], str]:
        plain = replace(scope, outer=[], subquery=None)
        keys = list(
            {
                key.sql: key for key in (plain.varying() for _ in range(self.rng.randrange(3)))
            }.values()
        )
        listed = ", ".join(key.sql for key in keys)
        columns = [Column(tidy(key.sql, key.kind), key.kind) for key in keys]
        clauses = f" GROUP BY {listed}" if keys else ""
        if keys and self.chance(0.2) and not scope.outer:
            sets = f"GROUPING SETS (({listed}), ({keys[-1].sql}), ())"
            clauses = (
                f" GROUP BY {self.rng.choice([f'ROLLUP ({listed})', f'CUBE ({listed})', sets])}"
            )
            columns.append(Column(f"grouping({listed})", "int"))
        columns += [
            Column(tidy(scope.aggregate(kind), kind), kind) for kind in kinds if kind != "rough"
        ]
        groups = Scope(self.rng, columns + [Column("count(*)", "int")])
        own = iter(columns[-sum(kind != "rough" for kind in kinds) :])
        values = [
            scope.aggregate(kind)
            if kind == "rough"
            else self.rng.choice([next(own).sql, groups.value(kind, 1)])
            for kind in kinds
        ]
        values[0] = f"CASE WHEN count(*) >= 0 THEN {values[0]} END" if not keys else values[0]
        return values, clauses + f" HAVING {groups.value('bool', 1)}" * self.chance(0.2)


def named(values: list[str]) -> str:
    return ", ".join(f"{value} AS c{at}" for at, value in enumerate(values))
