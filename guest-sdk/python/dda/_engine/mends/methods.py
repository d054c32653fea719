"""Replacing a method, even of a compiled class."""

import gc
import sys
from collections.abc import Callable
from functools import wraps
from typing import Any


def around(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """From now on `wrapper` is called instead, with the original as its first argument."""
    original = getattr(owner, name)

    @wraps(original)
    def replacement(*arguments: Any, **options: Any) -> Any:
        return wrapper(original, *arguments, **options)

    try:
        setattr(owner, name, replacement)
    except TypeError:
        # A compiled class refuses, and shows its own dictionary only to the collector.
        gc.get_referents(vars(owner))[0][name] = replacement
        sys._clear_internal_caches()  # type: ignore[attr-defined,unused-ignore]
