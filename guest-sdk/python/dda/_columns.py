"""A stored column as pandas holds it. No choice of type here loses a digit of an integer."""

from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dda._chunks import Chunk
from dda._tables import Column

_EXACT_IN_A_FLOAT = 2**53
_EXACT_POWERS_OF_TEN = 22
_MICROSECONDS_A_DAY = 86_400_000_000
_STORED_AS: dict[str, type] = {"float": np.float64, "text": object, "boolean": np.bool_}


def read(folder: str, column: Column, exact: bool) -> Any:
    values, missing = _stored(folder, column)
    match column["type"]:
        case "integer":
            if exact or (missing.any() and not _fit_floats(values)):
                return pd.arrays.IntegerArray(values, missing)
            return _blanked(values.astype(np.float64), missing, np.nan) if missing.any() else values
        case "boolean":
            return pd.arrays.BooleanArray(values, missing) if exact or missing.any() else values
        case "float":
            return _blanked(values, missing, np.nan)
        case "decimal" if exact:
            decimals = [Decimal(f"{units}E-{column['scale']}") for units in values.tolist()]
            return _blanked(np.array(decimals, object), missing, None)
        case "decimal":
            return _blanked(_nearest_floats(values, column["scale"]), missing, np.nan)
        case "text":
            return pd.array(_blanked(values, missing, np.nan), dtype="str", copy=False)
        case "date":
            return _times(values * _MICROSECONDS_A_DAY, missing)
        case "timestamp":
            times = _times(values, missing)
            return times.tz_localize("UTC") if column["utc"] else times
    raise ValueError(
        f"`{column['name']}` has the unknown type {column['type']}; run `dda engine install python`"
    )


def _stored(folder: str, column: Column) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    dtype = _STORED_AS.get(column["type"], np.int64)
    values: list[NDArray[Any]] = [np.empty(0, dtype)]
    missing = [np.empty(0, np.bool_)]
    if column["sizes"]:
        with open(f"{folder}/{column['file']}", "rb", buffering=0) as file:
            for size in column["sizes"]:
                chunk = Chunk(file.read(size))
                values.append(chunk.values != 0 if dtype is np.bool_ else chunk.values)
                missing.append(chunk.missing)
    return np.concatenate(values), np.concatenate(missing)


def _blanked(values: NDArray[Any], missing: NDArray[np.bool_], blank: object) -> NDArray[Any]:
    values[missing] = blank
    return values


def _fit_floats(integers: NDArray[Any]) -> bool:
    lowest, highest = int(integers.min(initial=0)), int(integers.max(initial=0))
    return max(-lowest, highest) <= _EXACT_IN_A_FLOAT


def _nearest_floats(units: NDArray[Any], scale: int) -> NDArray[np.float64]:
    if scale <= _EXACT_POWERS_OF_TEN and _fit_floats(units):
        return units.astype(np.float64) / float(10**scale)
    # Python rounds the quotient of two integers correctly, however long they are.
    return np.array([value / 10**scale for value in units.tolist()], np.float64)


def _times(microseconds: NDArray[Any], missing: NDArray[np.bool_]) -> Any:
    times = _blanked(microseconds.view("datetime64[us]"), missing, np.datetime64("NaT", "us"))
    return pd.array(times, copy=False)
