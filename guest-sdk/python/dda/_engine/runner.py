"""Runs the variant as `python main.py` or a fresh Jupyter kernel would, and ends the process."""

import atexit
import builtins
import contextlib
import gc
import io
import json
import os
import sys
import traceback
from types import ModuleType
from typing import NoReturn

from dda._engine import generators, magics, notebook, paths, rows, shown, tracebacks

FOLDER = "/variant"
_MAIN = f"{FOLDER}/main.py"
PACKAGES = "/packages"
_NOTEBOOK = f"{FOLDER}/main.ipynb"
_LIBRARY = f"{FOLDER}/lib"
#: The base of every file. `io.IOBase` would ask each object's class, which is far slower.
_FILE = io.IOBase.__base__ or io.IOBase


def run() -> NoReturn:
    generators.reseed()
    with open(f"{FOLDER}/sources.json", "rb") as file:
        sources = json.load(file)
    paths.enter(sources["paths"])
    rows.in_sources.extend(sources["rows"])
    shown.begin()
    magics.install()
    sys.argv = [_MAIN]
    # Last, so that a file in lib/ hides no library, whichever image this is.
    sys.path += [PACKAGES, FOLDER, _LIBRARY]
    code = _execute()
    atexit._run_exitfuncs()
    _close_files()
    # Tearing down the interpreter would take longer than most variants do.
    os._exit(code)


def fail(error: Exception) -> NoReturn:
    """Ends the run at once. Raised, the error could be caught, and the run go on to another value
    than it natively has."""
    tracebacks.show(error, traceback.extract_stack())
    _close_files()
    os._exit(1)


def _execute() -> int:
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(__builtins__=builtins, print=shown.print_apart)
    is_notebook = os.path.exists(_NOTEBOOK)
    try:
        try:
            notebook.run(_NOTEBOOK, vars(main)) if is_notebook else _run_script(vars(main))
        except SystemExit as request:
            if code := _exit_code(request.code):
                return code
        if is_notebook or not shown.has_results_of_its_own():
            shown.save()
    except BaseException as error:
        tracebacks.show(error)
        return 1
    return 0


def _run_script(names: dict[str, object]) -> None:
    names["__file__"] = _MAIN
    with open(_MAIN, "rb") as file:
        code = compile(file.read(), _MAIN, "exec", dont_inherit=True)
    exec(code, names)


def _exit_code(code: object) -> int:
    if code is None or code == 0:
        return 0
    if isinstance(code, int):
        # A failure stays one, even if it is a multiple of 256.
        return code % 256 or 1
    print(code, file=sys.stderr)
    return 1


def _close_files() -> None:
    """Writes out what the variant left open, the outer layers of each file first."""
    files = [item for item in gc.get_objects() if issubclass(type(item), _FILE)]
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        # The variant may have closed or replaced it.
        with contextlib.suppress(AttributeError, ValueError):
            stream.flush()  # type: ignore[union-attr]
    for file in sorted(files, key=_depth):
        with contextlib.suppress(OSError, ValueError):
            file.close()


def _depth(file: object) -> int:
    if isinstance(file, io.TextIOBase):
        return 0
    if isinstance(file, io.BufferedWriter | io.BufferedRandom):
        return 2
    # Between text and buffer lie the compressors.
    return 3 if isinstance(file, io.RawIOBase | io.BytesIO) else 1
