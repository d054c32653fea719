"""The libraries' own generators were seeded when the image was made. Left so, they would draw
alike in every analysis."""

import gc
import random
import sys
from typing import Any

from dda._inputs import seed_of_the_run, seed_sequence

_in_the_image: list[Any] = []


def find() -> None:
    if module := sys.modules.get("numpy.random"):
        kinds = (module.RandomState, module.Generator)
        _in_the_image.extend(item for item in gc.get_objects() if type(item) in kinds)
        # The global one first, so that it draws alike in every image.
        _in_the_image.sort(key=lambda generator: generator is not module.mtrand._rand)


def reseed() -> None:
    random.seed(seed_of_the_run())
    for number, generator in enumerate(_in_the_image):
        seed = seed_sequence(1, number)
        if hasattr(generator, "seed"):
            generator.seed(seed.generate_state(8))
        else:
            generator.bit_generator.state = type(generator.bit_generator)(seed).state
