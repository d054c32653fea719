"""The variant's own source."""

import ast
import os
import re
import warnings
from collections.abc import Iterator
from functools import cache

FOLDER = "/variant"
MAIN = f"{FOLDER}/main.py"


def files() -> Iterator[bytes]:
    """The main file and the shared code."""
    for folder, _, names in os.walk(FOLDER):
        for name in names:
            if name.endswith(".py"):
                with open(f"{folder}/{name}", "rb") as file:
                    yield file.read()


def mentions(words: str) -> bool:
    """Whether these whole words stand where a column's name could: in a string or after a dot."""
    texts = _strings_and_attributes()
    return words in texts and re.search(rf"(?<!\w){re.escape(words)}(?!\w)", texts) is not None


@cache
def _strings_and_attributes() -> str:
    found: list[str] = []
    for source in files():
        try:
            # The compiler has given its warnings already.
            with warnings.catch_warnings(action="ignore"):
                pending: list[ast.AST] = [ast.parse(source)]
        except SyntaxError:
            # Shared code that this variant does not import.
            continue
        while pending:
            match node := pending.pop():
                case ast.Expr(value=ast.Constant()):
                    continue
                case ast.Call(func=ast.Attribute(attr="figure") | ast.Name(id="figure")):
                    # A figure is often named after its column, in lower case.
                    pending += node.args[1:] + node.keywords
                    continue
                case ast.Constant(value=str(text)) | ast.Attribute(attr=text):
                    found.append(text)
            pending += ast.iter_child_nodes(node)
    return "\n".join(found)
