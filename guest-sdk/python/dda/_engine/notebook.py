"""Runs a notebook's code cells in order, as a fresh kernel would."""

import ast
import json
import linecache
import re
import sys
import textwrap
from types import CodeType
from typing import Any, NamedTuple

from dda._engine import magics, rows, shown

_CELL_MAGIC = re.compile(r"(\s*)%%(\w+).*")


class _Cell(NamedTuple):
    number: int
    statements: CodeType
    #: Its last line, if the value of that is displayed.
    value: CodeType | None


def run(file: str, names: dict[str, Any]) -> None:
    with open(file, "rb") as opened:
        cells = enumerate(json.load(opened)["cells"], 1)
    # All first, so that a slip in the last cell is found before any data is read.
    compiled = [
        _compile(number, "".join(cell["source"]))
        for number, cell in cells
        if cell["cell_type"] == "code"
    ]
    if pandas := sys.modules.get("pandas"):
        pandas.set_option("display.max_columns", 20)
    for cell in compiled:
        shown.next_cell(cell.number)
        exec(cell.statements, names)
        if cell.value:
            rows.note_names(cell.value.co_names, names)
            if (value := eval(cell.value, names)) is not None:
                shown.display(value)


def _compile(number: int, source: str) -> _Cell:
    name = f"cell {number}"
    linecache.cache[name] = (len(source), None, [f"{line}\n" for line in source.split("\n")], name)
    lines = textwrap.dedent(source).split("\n") if source[:1] in " \t" else source.split("\n")
    tree = _parse(name, lines)
    value = None
    if tree.body and isinstance(last := tree.body[-1], ast.Expr):
        after = lines[(last.end_lineno or 1) - 1].encode()[last.end_col_offset :]
        if not after.lstrip().startswith(b";"):
            tree.body.pop()
            value = compile(ast.Expression(last.value), name, "eval", dont_inherit=True)
    return _Cell(number, compile(tree, name, "exec", dont_inherit=True), value)


def _parse(name: str, lines: list[str]) -> ast.Module:
    """Only a line that Python cannot read is taken for a magic, so `%` in a text stays as it is."""
    at = next((at for at, line in enumerate(lines) if line.strip()), 0)
    try:
        if magic := _CELL_MAGIC.fullmatch(lines[at]):
            code = magics.code_of(magic[2], "\n".join(lines[at + 1 :]))
            lines[at:] = ["", *code.split("\n")]
        while True:
            try:
                return ast.parse("\n".join(lines), name)
            except SyntaxError as error:
                at = min(error.lineno or 1, len(lines)) - 1
                if (python := magics.as_python(lines[at])) is None:
                    raise
                lines[at] = python
    except magics.RefusedError as refusal:
        raise SyntaxError(str(refusal), (name, at + 1, 1, lines[at])) from None
