"""Lets a variant use the paths that it has on the analyst's machine.

It works in /out, so what it writes is kept. A path that leads nowhere is held against those that
the config gives the locked files. Where that is in doubt, it is an error and never a guess.
"""

import builtins
import io
import os
from collections.abc import Callable, Iterator
from functools import update_wrapper
from typing import Any, NamedTuple, Self

_OUT = "/out"
#: Where a script looks beside itself.
_HOMES = (_OUT, "/variant")
_THE_SANDBOXS = ("/in/", "/tables/", "/engine/", "/packages/", "/usr/", "/variant/lib/")

Names = tuple[str, ...]

#: Where each locked file is mounted, with its path in the config.
_locked: dict[str, Names] = {}
#: The path by which each has been opened.
_opened_as: dict[str, Names] = {}
#: The same for each output, which `a.csv` and `../a.csv` would share.
_written_as: dict[str, str] = {}


class _Path(NamedTuple):
    names: Names
    is_absolute: bool

    def means(self, known: Names) -> bool:
        """The analyst's folder is not known, so the ends are compared."""
        return _ends_in(known, self.names) or (self.is_absolute and _ends_in(self.names, known))

    def as_output(self) -> str:
        return "/".join([_OUT, *self.names])


def _ends_in(whole: Names, end: Names) -> bool:
    return whole[-len(end) :] == end if end else not whole


def _parse(path: object) -> _Path | None:
    if not isinstance(path, str | os.PathLike):
        return None
    text = os.path.normpath(os.fsdecode(path).replace("\\", "/"))
    folders = tuple(f"/data/{file.split('/')[2]}/" for file in _locked)
    if text.startswith(_THE_SANDBOXS + folders):
        return None
    for home in _HOMES:
        text = text.removeprefix(home + "/")
    return _Path(_names(text), text.startswith(("/", "~/")) or text[1:3] == ":/")


def _names(path: str) -> Names:
    return tuple(name for name in path.split("/") if name not in ("", ".", "..", "~"))


def _only(found: list[Any], known: list[Names], path: _Path) -> Any:
    if len(found) > 1:
        listed = " and ".join("/".join(names) for names in known)
        raise LookupError(f"`{'/'.join(path.names)}` could mean {listed}; give more of its path")
    return found[0] if found else None


def _file(path: _Path) -> str | None:
    """One file may be locked under two aliases."""
    files = {known: file for file, known in _locked.items() if path.means(known)}
    if path.names in files:
        return files[path.names]
    file: str | None = _only(list(files.values()), list(files), path)
    return file


def _children(path: _Path | None) -> set[str]:
    """What the locked files add to a folder."""
    folders: dict[Names, set[str]] = {}
    for known in _locked.values():
        for depth in range(len(known)):
            if path and path.means(known[:depth]) and (depth or not path.is_absolute):
                folders.setdefault(known[:depth], set()).add(known[depth])
    return (path and _only(list(folders.values()), list(folders), path)) or set()


def _written(path: _Path) -> str | None:
    """`../results/a.csv` was kept as `results/a.csv`."""
    return path.as_output() if not path.is_absolute and os.access(path.as_output(), 0) else None


def _open(original: Callable[..., Any], file: Any, mode: str = "r", *more: Any, **kw: Any) -> Any:
    path = _parse(file)
    if path and set(mode) & set("wax+"):
        file = _place_to_write(file, path)
    elif path:
        file = _place_to_read(file, path)
    return original(file, mode, *more, **kw)


def _place_to_write(file: Any, path: _Path) -> Any:
    is_relative = not os.path.isabs(file)
    if path.is_absolute or (not is_relative and os.access(file, 0)):
        return file
    if is_relative and _file(path):
        raise LookupError(
            f"`{file}` would be written in place of a locked file; give it another name"
        )
    whole = os.path.abspath(file)
    if _written_as.setdefault(path.as_output(), whole) != whole:
        raise LookupError(f"`{file}` and another file would both be {path.as_output()}; rename one")
    os.makedirs(os.path.dirname(path.as_output()), exist_ok=True)
    return path.as_output()


def _place_to_read(file: Any, path: _Path) -> Any:
    is_there = os.access(file, 0)
    if is_there and os.path.isabs(file):
        return file
    if not (locked := _file(path)):
        return file if is_there else _written(path) or file
    name = "/".join(path.names)
    steps = os.listdir("/in") if os.access("/in", 0) else []
    for other in [path.as_output(), *(f"/in/{step}/{name}" for step in steps)]:
        if os.access(other, 0):
            raise LookupError(f"`{name}` could mean {locked} or {other}; write one of those")
    if (earlier := _opened_as.setdefault(locked, path.names)) != path.names:
        raise LookupError(
            f"`{'/'.join(earlier)}` and `{name}` would both be the locked {locked}; "
            "if they are two files, name each as a source in the config"
        )
    return locked


def _stat(original: Callable[..., Any], path: Any, **options: Any) -> Any:
    try:
        return original(path, **options)
    except OSError:
        parsed = _parse(path)
        found = parsed and (_written(parsed) or _file(parsed) or (_children(parsed) and "/data"))
        if not found:
            raise
    return original(found, **options)


def _mkdir(original: Callable[..., Any], path: Any, *more: Any, **options: Any) -> None:
    try:
        return original(path, *more, **options)  # type: ignore[no-any-return]
    except OSError:
        parsed = _parse(path)
        if not parsed or parsed.is_absolute or os.path.abspath(path) == parsed.as_output():
            raise
    os.makedirs(parsed.as_output(), exist_ok=True)


class _Entry:
    """As much of `os.DirEntry` as globs and walks use."""

    def __init__(self, folder: Any, name: str) -> None:
        self.name, self.path = name, os.path.join(folder, name)

    def __fspath__(self) -> str:
        return str(self.path)

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return os.path.isdir(self.path)

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return os.path.isfile(self.path)

    def is_symlink(self) -> bool:
        return False

    is_junction = is_symlink

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self.path)


class _Entries:
    def __init__(self, folder: Any) -> None:
        self._entries = (_Entry(folder, name) for name in os.listdir(folder))

    def __iter__(self) -> Iterator[_Entry]:
        return self

    def __next__(self) -> _Entry:
        return next(self._entries)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries.close()


def _listdir(original: Callable[..., Any], path: Any = ".") -> Any:
    if not (locked := _children(_parse(path))):
        return original(path)
    # `../data` is the sandbox's own /data.
    is_output = f"{os.path.abspath(path)}/".startswith(f"{_OUT}/") and os.access(path, 0)
    return sorted(locked.union(original(path) if is_output else ()))


def _scandir(original: Callable[..., Any], path: Any = ".") -> Any:
    return _Entries(path) if _children(_parse(path)) else original(path)


class _Hooked:
    """No function, so that a class which keeps one does not make a method of it."""

    def __init__(self, original: Callable[..., Any], hook: Callable[..., Any]) -> None:
        update_wrapper(self, original)
        self._original, self._hook = original, hook

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._hook(self._original, *arguments, **options)


def install() -> None:
    """Before the libraries are imported, as some keep these functions under names of their own."""
    hooked = _Hooked(open, _open)
    for module in (builtins, io):
        vars(module)["open"] = hooked
    for name in ("stat", "lstat"):
        vars(os)[name] = _Hooked(getattr(os, name), _stat)
    vars(os).update(
        mkdir=_Hooked(os.mkdir, _mkdir),
        listdir=_Hooked(os.listdir, _listdir),
        scandir=_Hooked(os.scandir, _scandir),
    )


def enter(files: dict[str, str]) -> None:
    _locked.update({file: _names(os.path.normpath(path)) for file, path in files.items()})
    os.chdir(_OUT)


def listed() -> str:
    return ", ".join(["/".join(known) for known in _locked.values()][:10]) or "none"
