"""Images of the interpreter's memory, saved at install with the slow imports done.

Loading one takes time by its size, so a variant gets the smallest that it seems to need. A wrong
guess costs only time: whatever an image lacks is imported as usual.
"""

import gc
import importlib
import os
import re
import sys
from pathlib import Path
from typing import NamedTuple

from dda._engine import generators, mends, paths, runner


class Image(NamedTuple):
    #: What in a variant's source calls for it.
    signs: bytes
    #: What it holds, besides all that the images before it do.
    modules: str


IMAGES = {
    "plain": Image(
        b"",
        "collections csv dataclasses datetime fractions itertools pathlib statistics",
    ),
    "pandas": Image(
        rb"\b(numpy|pandas|table|rng)\b",
        "numpy numpy.random numpy.ma numpy.rec pandas pandas.io.formats.csvs "
        "pandas.io.formats.string pandas.core.reshape.reshape dda._columns dda._spellings",
    ),
    "everything": Image(
        rb"\b(scipy|statsmodels|sklearn|matplotlib|seaborn|chart|plot|hist|boxplot)\b",
        "scipy.stats statsmodels.api statsmodels.formula.api statsmodels.stats.api "
        "sklearn.cluster sklearn.decomposition sklearn.ensemble sklearn.linear_model "
        "sklearn.metrics sklearn.model_selection sklearn.pipeline sklearn.preprocessing "
        "matplotlib.pyplot matplotlib.backends.backend_agg matplotlib.backends.backend_svg "
        "pandas.plotting._matplotlib seaborn PIL.PngImagePlugin",
    ),
}

_ENVIRONMENT = {
    "HOME": "/tmp",
    "TMPDIR": "/tmp",
    "MPLCONFIGDIR": "/tmp",
    "MPLBACKEND": "agg",
    # Time zones come from the tzdata package.
    "PYTHONTZPATH": "",
}
_FIRST_FREE_DESCRIPTOR = 4

#: The image that this memory is; `None` in an interpreter that has only just started.
held: str | None = None


def for_the_variant() -> str:
    if os.path.exists(runner.PACKAGES):
        return "everything"
    folder = Path(runner.FOLDER)
    source = b"\n".join(map(Path.read_bytes, [*folder.rglob("*.py"), *folder.glob("*.ipynb")]))
    return next(name for name, image in reversed(IMAGES.items()) if re.search(image.signs, source))


def prepare() -> None:
    """Makes this memory the image that the installer asks for."""
    global held
    with open("/engine/make-image") as order:
        held = order.read()
    os.environ.update(_ENVIRONMENT)
    paths.install()
    mends.install()
    for image in list(IMAGES.values())[: list(IMAGES).index(held) + 1]:
        for module in image.modules.split():
            importlib.import_module(module)
    # Leaves its patterns compiled.
    for_the_variant()
    generators.find()
    # Frozen objects are left out of every later collection, which would otherwise walk them all.
    gc.collect()
    gc.freeze()
    sys.stdout.flush()
    _require_no_open_file()


def _require_no_open_file() -> None:
    """A descriptor would mean nothing in the run that loads the image."""
    for descriptor in range(_FIRST_FREE_DESCRIPTOR, 64):
        try:
            os.fstat(descriptor)
        except OSError:
            continue
        raise RuntimeError(f"an import left descriptor {descriptor} open; take it out of IMAGES")
