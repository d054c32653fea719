"""As much of IPython as a notebook needs: its harmless magics, `get_ipython` and `display`."""

import builtins
import re
import sys
from importlib.machinery import ModuleSpec
from importlib.util import module_from_spec
from typing import Any, NoReturn

from dda._engine import shown

#: These set up a session or tell about it, and change no result.
_IDLE = re.compile(
    "aimport|autoreload|config|html|javascript|latex|(re)?load_ext|lsmagic|markdown|matplotlib|pdb|"
    "pinfo2?|precision|pwd|timeit|whos?|xmode"
)
#: These run their code once.
_RUNNING = ("time", "capture", "prun")
_ESCAPE = re.compile(r"(\s*(?:[\w.,\s]+=\s*)?)(!|%+)(\w*)(.*)")
_HELP = re.compile(r"(\s*)(\?+[\w.]+|[\w.]+\?+)\s*")


class RefusedError(Exception):
    pass


def _refuse(name: str, rest: str) -> NoReturn:
    if re.match(r"\s*(pip|conda|mamba|uv)\d?\b", f"{name} {rest}".removeprefix("!")):
        raise RefusedError(
            "nothing can be installed in a run; delete this line, and list what the engine lacks "
            "under `packages` in .analysis/spec.md"
        )
    if name in ("!", "bash", "sh", "sx", "system", "script"):
        raise RefusedError(
            "a shell escape is refused: the sandbox has no shell, and what another program did "
            "could not be replayed; delete it, or do the same in Python"
        )
    raise RefusedError(f"the magic %{name} is not supported; delete it, or do the same in Python")


def code_of(name: str, code: str) -> str:
    """What a magic runs of the code that it is given."""
    if name in _RUNNING:
        return code
    return "" if _IDLE.fullmatch(name) else _refuse(name, code)


def as_python(line: str) -> str | None:
    """A line that Python cannot read, if it is IPython's."""
    if asked := _HELP.fullmatch(line):
        return f"{asked[1]}None"
    if not (escape := _ESCAPE.fullmatch(line)):
        return None
    before, mark, name, rest = escape.groups()
    if mark == "!":
        _refuse("!", name + rest)
    return before + (code_of(name, rest).strip() or "None")


class _Shell:
    """What a script that was exported from a notebook calls."""

    def __bool__(self) -> bool:
        """Libraries then take it that there is no IPython."""
        return False

    def run_line_magic(self, name: str, line: str = "") -> None:
        exec(code_of(name, line).strip(), vars(sys.modules["__main__"]))

    def run_cell_magic(self, name: str, line: str, cell: str) -> None:
        exec(code_of(name, cell), vars(sys.modules["__main__"]))

    def magic(self, line: str) -> None:
        self.run_line_magic(*line.lstrip("%").split(maxsplit=1))

    def system(self, command: str) -> NoReturn:
        _refuse("!", command)

    getoutput = system


class _Markup:
    """It is shown as the text that it is."""

    def __init__(self, data: object = "", **_: Any) -> None:
        self.as_text = str(data)

    def __str__(self) -> str:
        return self.as_text


def install() -> None:
    shell = _Shell()
    everywhere = {"display": shown.display, "get_ipython": lambda: shell}
    vars(builtins).update(everywhere)
    markup = dict.fromkeys(["HTML", "Latex", "Markdown", "Math", "Pretty"], _Markup)
    idle = dict.fromkeys(["clear_output", "set_matplotlib_formats"], lambda *_, **__: None)
    for name in ("IPython", "IPython.core", "IPython.display", "IPython.core.display"):
        module = sys.modules[name] = module_from_spec(ModuleSpec(name, None, is_package=True))
        vars(module).update({**everywhere, **markup, **idle, "version_info": (9, 0, 0)})
        if parent := name.rpartition(".")[0]:
            setattr(sys.modules[parent], name.rpartition(".")[2], module)
