"""Parquet's split-block Bloom filter as BloomFilter.md specifies it, and libsatom's."""

import ctypes as c

import numpy as np
import pytest

from support.libsatom import code_of, word_of

SALTS = np.array(
    [
        0x47B6137B,
        0x44974D91,
        0x8824AD5B,
        0xA2B7289D,
        0x705495C7,
        0x2DF1424B,
        0x9EFC4947,
        0x5C6BFB31,
    ],
    np.uint32,
)


def _places(encodings, size):
    xxhash = pytest.importorskip("xxhash")
    hashes = np.array([xxhash.xxh64_intdigest(data) for data in encodings], np.uint64)
    blocks = (hashes >> 32) * (size // 32) >> 32
    return blocks, np.uint32(1) << (hashes.astype(np.uint32)[:, np.newaxis] * SALTS >> 27)


def model_bitset(encodings, size):
    """`encodings` are the values' bytes, in Parquet's plain encoding."""
    words = np.zeros((size // 32, 8), np.uint32)
    np.bitwise_or.at(words, *_places(encodings, size))
    return words.tobytes()


def model_check(bitset, encodings):
    blocks, masks = _places(encodings, len(bitset))
    return (np.frombuffer(bitset, np.uint32).reshape(-1, 8)[blocks] & masks).all(axis=1)


def plain(numbers):
    return [number.tobytes() for number in numbers]


def bytes_for(library, capacity, rate):
    size = c.c_uint64()
    library.call("bloom_bytes_for", capacity, c.c_double(rate), c.byref(size))
    return size.value


class View(c.Structure):
    _fields_ = [("bits", c.c_void_p), ("blocks", c.c_uint32), ("key_type", c.c_int)]


class Filter:
    """Its keys are NumPy arrays, or pointers to columns. The device frees it."""

    def __init__(self, device, size_or_bitset, word=None):
        self.device, key_type = device, code_of(word) if word else 0
        if isinstance(size_or_bitset, int):
            self.handle = device.make("bloom_create", key_type, size_or_bitset)
        else:
            self.handle = device.make("bloom_load", key_type, size_or_bitset, len(size_or_bitset))
        device.filters.append(self.handle)

    def _call(self, name, keys, word, *results):
        if isinstance(keys, np.ndarray):
            given = code_of(word or word_of(keys)), self.device.put(keys), keys.size
            self.device.call(f"bloom_{name}", self.handle, *given, *results)
        else:
            self.device.call(f"bloom_{name}_column", self.handle, keys, *results)

    def add(self, keys, word=None):
        self._call("add", keys, word)
        return self

    def contains(self, keys, word=None):
        count = keys.size if isinstance(keys, np.ndarray) else keys.contents.length
        found = self.device.filled(count + 1, 1, 0xAB)
        self._call("contains", keys, word, found)
        answers = self.device.get(found, count + 1, np.uint8)
        assert answers[-1] == 0xAB
        assert (answers[:-1] <= 1).all()
        return answers[:-1].view(bool)

    def view(self):
        view = View()
        self.device.library.call("bloom_get_view", self.handle, c.byref(view))
        return view

    def save(self):
        saved = c.create_string_buffer(32 * self.view().blocks)
        self.device.call("bloom_save", self.handle, saved, len(saved))
        return saved.raw
