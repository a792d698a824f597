"""The manual's relative links lead somewhere, and the README leads to every page."""

import re

import pytest
from support import manual


def links(page):
    """Each relative link's file and anchor."""
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", manual.prose(page))):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            file = manual.PAGES[page]
            yield (file.parent / path).resolve() if path else file, anchor


def anchors(page):
    headings = re.findall(r"^#+ (.*)", manual.prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", manual.PAGES)
def test_links_resolve(page):
    broken = [
        f"{file}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file.stem))
    ]
    assert not broken


def test_the_readme_links_to_every_page():
    linked = {file for file, _ in links("README")}
    assert not set(manual.PAGES.values()) - linked - {manual.PAGES["README"]}
