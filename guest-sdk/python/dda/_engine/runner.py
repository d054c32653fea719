"""Runs the variant as `python main.py` would, and ends the process."""

import atexit
import builtins
import contextlib
import gc
import io
import os
import sys
from importlib.machinery import FileFinder, SourceFileLoader
from types import CodeType, ModuleType
from typing import NoReturn

from dda import _source
from dda._engine import generators, overflow, tracebacks, widening

_LIBRARY = f"{_source.FOLDER}/lib"
#: The base of every file. `io.IOBase` would ask each object's class, which is far slower.
_FILE = io.IOBase.__base__ or io.IOBase


def run() -> NoReturn:
    generators.reseed()
    overflow.watch()
    widening.install()
    if isinstance(sys.stdout, io.TextIOWrapper):
        # So that what was printed survives a run that a limit stops.
        sys.stdout.reconfigure(line_buffering=True)
    sys.argv = [_source.MAIN]
    # Last, so that a file in lib/ hides no library, whichever image this is.
    sys.path += [_source.FOLDER, _LIBRARY]
    sys.path_hooks.insert(0, _find_in_variant)
    code = _execute()
    atexit._run_exitfuncs()
    _close_files()
    # Tearing down the interpreter would take longer than most variants do.
    os._exit(code)


class _Loader(SourceFileLoader):
    def get_code(self, fullname: str) -> CodeType:
        return widening.compiled(self.get_data(self.path), self.path)


def _find_in_variant(folder: str) -> FileFinder:
    if not f"{folder}/".startswith(f"{_source.FOLDER}/"):
        raise ImportError(f"{folder} is no part of the variant")
    return FileFinder(folder, (_Loader, [".py"]))


def _execute() -> int:
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(main).update(__file__=_source.MAIN, __builtins__=builtins)
    try:
        exec(_Loader("__main__", _source.MAIN).get_code("__main__"), vars(main))
    except SystemExit as request:
        return _exit_code(request.code)
    except BaseException as error:
        tracebacks.show(error)
        return 1
    return 0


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
