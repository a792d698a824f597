"""The two examples."""

import collections
import re

import pytest
from support import toolchain

DEVICES = ["cpu", pytest.param("cuda:0", marks=pytest.mark.gpu)]
LICENSE = toolchain.ROOT / "LICENSE"
SUMMARY = re.compile(r"(\d+) words, (\d+) distinct; HyperLogLog estimates (\d+) \([-+][\d.]+%\)")


def count_words(file, device="cpu", flavour="release"):
    program = toolchain.built("bin/example-words", flavour)
    return toolchain.attempt(program, file, device, encoding="utf-8", env={"LC_ALL": "C"})


def check_words(result, words):
    assert result.returncode == 0, result.stderr
    *lines, summary = result.stdout.splitlines()
    counts = collections.Counter(words)
    top = sorted(counts, key=lambda word: (-counts[word], word))[:10]
    assert [line.split() for line in lines] == [[str(counts[word]), word] for word in top]
    total, distinct, estimate = map(int, SUMMARY.fullmatch(summary).groups())
    assert (total, distinct) == (len(words), len(counts))
    assert estimate == pytest.approx(distinct, rel=0.03)


@pytest.mark.parametrize("device_name", DEVICES)
@pytest.mark.parametrize("copies", [0, 1, 100])
def test_words_of_a_real_text(tmp_path, device_name, copies):
    text = LICENSE.read_text() * copies
    (tmp_path / "text").write_text(text)
    program = toolchain.built("bin/example-words")
    result = toolchain.attempt(program, tmp_path / "text", device_name)
    check_words(result, re.findall(r"[a-z0-9]+(?:'[a-z0-9]+)*", text.lower()))


CLEAN = "Café au lait, café noir.\nIt's 'ПРИВЕТ' - привет, it's 2 dogs'\n"
WORDS = ["café", "au", "lait", "café", "noir", "it's", "привет", "привет", "it's", "2", "dogs"]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip("'\r"),
        CLEAN.replace("'", "\u2019").replace(" ", "\u00a0").replace("-", "\u2014"),
        "\n\t \n" + CLEAN.replace(" ", " \t ") + "\x1a",
    ],
    ids=["clean", "Windows", "old Mac", "typeset", "loose"],
)
def test_text_as_it_is_saved(tmp_path, text, flavour):
    (tmp_path / "text").write_bytes(text.encode())
    check_words(count_words(tmp_path / "text", flavour=flavour), WORDS)


def test_an_accent_that_is_stored_apart_stays_in_its_word(tmp_path, flavour):
    (tmp_path / "text").write_bytes("re\u0301sume\u0301s".encode())
    check_words(count_words(tmp_path / "text", flavour=flavour), ["re\u0301sume\u0301s"])


@pytest.mark.parametrize(("encoding", "line"), [("utf-16", 1), ("utf-16-le", 1), ("cp1252", 2)])
def test_other_encodings_are_refused(tmp_path, encoding, line):
    (tmp_path / "text").write_bytes("plain\ncafé noir\n".encode(encoding))
    result = count_words(tmp_path / "text")
    assert (result.returncode, result.stdout) == (1, "")
    assert f"line {line} is not UTF-8 text" in result.stderr


@pytest.mark.parametrize(
    ("file", "device_name", "cause"),
    [("missing", "cpu", "No such file"), (".", "cpu", "Is a directory"), (LICENSE, "tpu", "tpu")],
)
def test_what_cannot_be_opened(tmp_path, file, device_name, cause):
    result = count_words(tmp_path / file, device_name)
    assert result.returncode == 1 and cause in result.stderr


@pytest.mark.slow
@pytest.mark.gpu
def test_a_query_from_a_kernel():
    bills = collections.Counter()
    for order in range(300_000):
        bills[order // 1000 % 4 % 3] += [250, 6499, 99, 0][order % 4]
    lines = [f"customer {customer} owes {cents / 100:.2f}" for customer, cents in bills.items()]
    assert toolchain.run(toolchain.built("bin/example-map-kernel")).splitlines() == lines
