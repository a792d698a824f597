"""Decides which tests run, and which of them may skip."""

import os

import pytest
from support import toolchain


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the exhaustive sweeps")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--full"):
        sweeps = [item for item in items if item.get_closest_marker("full")]
        config.hook.pytest_deselected(items=sweeps)
        items[:] = [item for item in items if not item.get_closest_marker("full")]


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not toolchain.has_gpu():
        pytest.skip("no NVIDIA GPU")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    strict = os.environ.get("SATOM_ONLY_GPU_SKIPS")
    if strict and report.skipped and not item.get_closest_marker("gpu"):
        report.outcome = "failed"
        report.longrepr = f"only GPU tests may skip here: {report.longrepr[2]}"
    return report
