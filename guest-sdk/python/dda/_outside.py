"""The module outside the sandbox, as in Jupyter: its tables are synthetic, and nothing is kept."""

import atexit
import builtins
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from functools import cache
from typing import Any, NamedTuple

IS_HERE = sys.platform != "wasi"


class Synthetic(NamedTuple):
    tables: str
    params: dict[str, Any]


@cache
def synthetic() -> Synthetic:
    """Of the analysis that the current folder lies in, or of the one in `DDA_WORKDIR`."""
    program = shutil.which("dda", path=sysconfig.get_path("scripts")) or shutil.which("dda")
    if program is None:
        raise FileNotFoundError("the dda program is not on the path; install its wheel")
    folder = tempfile.mkdtemp(prefix="dda-synthetic-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    workdir = f"--workdir={os.environ.get('DDA_WORKDIR', '.')}"
    command = [program, "synthetic", "--json", workdir, folder]
    reply = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
    if error := reply.get("error"):
        raise RuntimeError(
            f"{error['cause']}; {error['remedy']}. From another folder, set DDA_WORKDIR"
        )
    print(
        "dda: the data here is synthetic, so every number is MADE UP. Clear the outputs before "
        "`dda go`: saved ones are disclosed as a sight of the data.",
        file=sys.stderr,
    )
    return Synthetic(reply["tables"], reply["params"])


def show(heading: str, *values: object) -> None:
    print(heading)
    for value in values:
        getattr(builtins, "display", print)(value)
