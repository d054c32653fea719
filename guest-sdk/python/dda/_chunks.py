"""Decoding one chunk of a column. The Rust SDK's `storage/chunk.rs` describes the format."""

import struct
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

_HEADER = struct.Struct("<IIBBBB4xq")
_INTEGERS, _FLOATS, _SCALED_FLOATS, _TEXT, _DICTIONARY = range(5)


class Chunk:
    """`values` are 64-bit integers or floats, or objects: texts, and integers of 128 bits.

    A row that is `missing` holds some value, to be ignored.
    """

    def __init__(self, data: bytes) -> None:
        rows, entries, encoding, bits, scale, has_nulls, base = _HEADER.unpack_from(data)
        self._rest = memoryview(data)[_HEADER.size :]
        self.missing = self._unsigned(rows, 1) == 0 if has_nulls else np.zeros(rows, np.bool_)
        self.values: NDArray[Any]
        if encoding == _INTEGERS and bits == 128:
            halves = np.frombuffer(self._section(16 * rows), "<i8").reshape(rows, 2)
            low, high = halves[:, 0].view("<u8"), halves[:, 1]
            self.values = high.astype(object) * 2**64 + low.astype(object)
        elif encoding == _INTEGERS:
            self.values = self._unsigned(rows, bits).astype(np.int64) + base
        elif encoding == _FLOATS:
            self.values = np.frombuffer(self._section(8 * rows), "<f8")
        elif encoding == _SCALED_FLOATS:
            self.values = (self._unsigned(rows, bits) + np.float64(base)) / float(10**scale)
        elif encoding == _TEXT:
            self.values = self._texts(entries)
        elif encoding == _DICTIONARY:
            codes = self._unsigned(rows, bits)
            self.values = self._texts(entries)[codes]
        else:
            raise ValueError(
                f"a column has the unknown encoding {encoding}; run `dda engine install python`"
            )

    def _section(self, length: int) -> memoryview:
        padded = (length + 7) // 8 * 8
        section, self._rest = self._rest[:length], self._rest[padded:]
        return section

    def _unsigned(self, count: int, bits: int) -> NDArray[Any]:
        section = self._section((count * bits + 7) // 8)
        if bits == 0:
            return np.zeros(count, np.uint8)
        if bits == 1:
            return np.unpackbits(np.frombuffer(section, np.uint8), count=count, bitorder="little")
        return np.frombuffer(section, f"<u{bits // 8}")

    def _texts(self, entries: int) -> NDArray[np.object_]:
        spans = pairwise(self._unsigned(entries + 1, 32).tolist())
        encoded = bytes(self._rest)
        if encoded.isascii():
            # Offsets in bytes are then offsets in characters, and slicing is quicker than decoding.
            text = encoded.decode()
            return np.array([text[start:end] for start, end in spans], object)
        return np.array([encoded[start:end].decode() for start, end in spans], object)
