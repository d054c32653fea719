"""What a process costs."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    # A child starts from its parent's peak, which is why this package imports no peer itself.
    megabytes: float
    stdout: str

    def __str__(self) -> str:
        return f"{self.seconds:.4g} s, {self.cpu_seconds:.3g} CPU s, peak {self.megabytes:.0f} MB"


def measure(
    command: Sequence[str | Path],
    folder: Path,
    environment: Mapping[str, str],
    stdin: str = "",
    code: int = 0,
) -> Cost:
    with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+") as out:
        given.write(stdin)
        given.seek(0)
        with tempfile.TemporaryFile("w+") as errors:
            began = time.perf_counter()
            process = subprocess.Popen(
                command, cwd=folder, env=environment, stdin=given, stdout=out, stderr=errors
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - began
            process.returncode = os.waitstatus_to_exitcode(status)
            out.seek(0)
            errors.seek(0)
            if process.returncode != code:
                sys.exit(f"{command} exited {process.returncode}:\n{out.read()}{errors.read()}")
        cpu_seconds = usage.ru_utime + usage.ru_stime
        return Cost(seconds, cpu_seconds, usage.ru_maxrss * 1024 / 1e6, out.read())


def best_of(rounds: int, *contenders: Callable[[], Cost]) -> list[Cost]:
    """They take turns, so that a slow spell of the machine falls on all of them."""
    turns = [[contender() for contender in contenders] for _ in range(rounds)]
    return [min(costs) for costs in zip(*turns, strict=True)]


def show(name: str, cost: Cost, ours: Cost | None = None) -> None:
    ratio = f"; dda takes {ours.seconds / cost.seconds:.2f}x" if ours else ""
    print(f"{name}: {cost}{ratio}", flush=True)


def forget(*paths: Path) -> None:
    """Drops files, and those below folders, from the page cache."""
    os.sync()
    for file in (file for path in paths for file in [path, *path.rglob("*")] if file.is_file()):
        with file.open("rb") as opened:
            os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
