"""A map whose every call is checked against a reference: two arrays, sorted by key."""

import numpy as np
from numpy.testing import assert_array_equal
from support import arrays
from support.libsatom import FLOATS, dtype_of
from support.maps import EXISTS, FOLDS, FULL, INSERTED, Map, bits_type


def same(found, expected):
    if not np.array_equal(found, expected):
        assert_array_equal(found, expected)


def numbers(bits, word):
    typed = arrays.readable(bits.view(dtype_of(word)), word)
    with np.errstate(invalid="ignore"):
        return typed.astype(np.float64) if word in FLOATS else typed


def bits_of(values, word):
    return arrays.as_type(values, word).view(bits_type(word))


def with_one_nan(bits, word):
    """Which NaN a fold gives is not promised."""
    if word not in FLOATS:
        return bits
    return np.where(np.isnan(numbers(bits, word)), ~bits.dtype.type(0), bits)


def folded(how, word, groups, bits):
    """One value for each group. A float sum must be one that is exact in any order."""
    values = numbers(bits, word)
    if word in FLOATS and how != "add":
        toward = values if how == "min" else -values
        # NaNs sort last.
        order = np.lexsort((~np.signbit(toward), toward, groups))
    else:
        order = np.argsort(groups)
    starts = np.flatnonzero(np.diff(groups[order], prepend=-1))
    if word in FLOATS and how != "add":
        return bits[order][starts]
    operation = {"add": np.add, "min": np.minimum, "max": np.maximum}[how]
    with np.errstate(invalid="ignore"):
        return bits_of(operation.reduceat(values[order], starts), word)


class CheckedMap(Map):
    """Only `check` asks for the size, so that the other calls also meet a map that is unsure of it.
    Where an insert may leave any of several values, the reference takes the one that it left."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.keys, self.values = np.zeros(0, self.key_bits), np.zeros(0, self.value_bits)

    def expected(self, keys):
        """What a find should give."""
        if len(self.keys) == 0:
            return np.zeros(len(keys), self.value_bits), np.zeros(len(keys), bool)
        order, places = np.argsort(keys), np.empty(len(keys), np.intp)
        places[order] = np.searchsorted(self.keys[:-1], keys[order])
        found = self.keys[places] == keys
        return self.values[places] * found, found

    def forget(self, keys):
        places = np.searchsorted(self.keys, keys[self.expected(keys)[1]])
        self.keys, self.values = np.delete(self.keys, places), np.delete(self.values, places)

    def remember(self, keys, values):
        """The keys are distinct and sorted."""
        self.forget(keys)
        places = np.searchsorted(self.keys, keys)
        self.keys = np.insert(self.keys, places, keys)
        self.values = np.insert(self.values, places, values)

    def run(self, how, keys, values=None, reports=False, fails=None):
        """`fails` is the status with which some rows must be left out. Gives the outcomes."""
        keys = np.asarray(keys, self.key_bits)
        if values is None or not self.value_word:
            values = (keys * 77 + 1) * bool(self.value_word)
        values = np.asarray(values).astype(self.value_bits)
        outcomes, error = self.write(how, keys, values, reports)
        assert bool(error) == bool(fails), error

        distinct, groups = np.unique(keys, return_inverse=True)
        (before, existed), (after, exists) = self.expected(distinct), self.find(distinct)
        exists = exists.view(bool)
        assert exists[existed].all()
        refused = ~exists[groups]
        if fails:
            assert refused.any() and error.startswith(f"{fails}: some keys found no slot"), error
        else:
            assert not refused.any()

        is_kept = values == after[groups]
        if fails == "OUT_OF_MEMORY":
            # It stops at once. The keys are distinct, so each row shows whether it was applied.
            assert len(distinct) == len(keys)
            applied = outcomes != FULL if reports else (exists & (after != before))[groups]
            untouched = groups[~applied]
            same(exists[untouched], existed[untouched])
            same(after[untouched], before[untouched])
            refused = ~applied
            exists[untouched] = False
        if reports:
            wins = outcomes == INSERTED
            same(np.bincount(groups[wins], minlength=len(distinct)), exists & ~existed)
            same(outcomes[~wins], np.where(refused, FULL, EXISTS)[~wins])
            assert is_kept[wins].all()
        if how in FOLDS and len(keys):
            terms = np.append(groups, np.flatnonzero(existed)), np.append(values, before[existed])
            results = folded(how, self.value_word, *terms)
            same(*(with_one_nan(bits[exists], self.value_word) for bits in (after, results)))
        elif how == "assign":
            last = np.zeros(len(distinct), np.intp)
            np.maximum.at(last, groups, np.arange(len(keys)))
            same(after[exists], values[last[exists]])
        else:
            is_from_batch = np.bincount(groups[is_kept], minlength=len(distinct)) > 0
            assert np.where(existed, after == before, is_from_batch)[exists].all()
        self.remember(distinct[exists], after[exists])
        return outcomes

    def insert(self, keys, values=None, reports=True, fails=None):
        return self.run("insert", keys, values, reports, fails)

    def erase(self, keys):
        keys = np.asarray(keys, self.key_bits)
        super().erase(keys)
        self.forget(np.sort(keys))

    def clear(self):
        self.call("clear")
        self.keys, self.values = self.keys[:0], self.values[:0]

    def look_up(self, keys):
        keys = np.asarray(keys, self.key_bits)
        (values, found), (right_values, right_found) = self.find(keys), self.expected(keys)
        same(found, right_found)
        same(values, right_values)
        if self.value_word:
            same(self.contains(keys), right_found)

    def check(self):
        keys, values = self.entries()
        order = np.argsort(keys)
        same(keys[order], self.keys)
        same(values[order], self.values)
