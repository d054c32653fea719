"""The run's parameters, the cells that it needs, and its random numbers."""

from __future__ import annotations

import itertools
import json
import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from dda import _outside

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

_generators_made = itertools.count()


class _Params(dict[str, Any]):
    def __missing__(self, name: str) -> NoReturn:
        raise KeyError(f"the parameter `{name}` is missing; pass it with --param {name}=VALUE")


def params() -> dict[str, Any]:
    """The parameters of this run: numbers, booleans or text, by name."""
    if _outside.IS_HERE:
        return _Params(_outside.synthetic().params)
    with open("/variant/params.json", "rb") as file:
        return _Params(json.load(file))


def cells(variant: str) -> pd.DataFrame:
    """A row for each cell of a grid that this variant needs: its parameters, then its figures."""
    import pandas as pd

    def read(number: int, name: str) -> list[tuple[str, Any]]:
        path = Path(f"/in/{variant}/{number}/{name}.json")
        return [*json.loads(path.read_bytes()).items()] if path.exists() else []

    numbers = [*itertools.takewhile(lambda it: read(it, "params"), itertools.count(1))]
    if not numbers:
        raise KeyError(f"no cells of `{variant}` are here; put `{variant}/*` in the spec's `needs`")
    parts = ([dict(read(number, name)) for number in numbers] for name in ("params", "figures"))
    return pd.concat([pd.DataFrame(part, index=numbers) for part in parts], axis=1)


def rng() -> np.random.Generator:
    """A new generator, independent of those before it. The lock fixes its seed."""
    import numpy as np

    return np.random.default_rng(seed_sequence(0, next(_generators_made)))


def seed_sequence(*key: int) -> np.random.SeedSequence:
    import numpy as np

    return np.random.SeedSequence(seed_of_the_run(), spawn_key=key)


@cache
def seed_of_the_run() -> int:
    """Drawn first and once, so that no import or other draw moves it."""
    return int.from_bytes(os.urandom(32), "little")
