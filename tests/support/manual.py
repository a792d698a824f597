"""Reads the README and the pages under docs/."""

import functools
import re
import textwrap
from typing import NamedTuple

from support import toolchain

PAGES = {
    file.stem: file
    for file in [toolchain.ROOT / "README.md", *sorted(toolchain.ROOT.glob("docs/*.md"))]
}
FENCE = re.compile(r"^( *)```([^\n]*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


class Sample(NamedTuple):
    page: str
    line: int
    language: str
    text: str
    needs_gpu: bool
    output: str | None = None

    @property
    def place(self):
        return f"{PAGES[self.page].name}:{self.line}"


@functools.cache
def samples(page):
    """The page's fenced code. A block marked `output` belongs to the sample before it."""
    text, found = PAGES[page].read_text(), []
    for fence in FENCE.finditer(text):
        language, *marks = fence[2].split() or [""]
        body = textwrap.dedent(fence[3])
        if marks == ["output"]:
            found[-1] = found[-1]._replace(output=body)
        elif language != "text":
            line = text.count("\n", 0, fence.start()) + 1
            found.append(Sample(page, line, language, body, "gpu" in marks))
    return found


def sample(page, words):
    """The page's one sample that holds the words."""
    found = [each for each in samples(page) if words in each.text]
    assert len(found) == 1, f"{len(found)} samples of {PAGES[page].name} hold {words!r}"
    return found[0]


def prose(page):
    return FENCE.sub("", PAGES[page].read_text())
