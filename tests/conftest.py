"""Decides which tests run, and which of them may skip."""

import fcntl
import os

import pytest
from support import toolchain

pytest_plugins = ["support.devices"]


def pytest_addoption(parser):
    parser.addoption(
        "--tier",
        action="append",
        choices=["quick", "slow", "frameworks", "full", "sycl"],
        help="a tier to run; all but full and sycl if none is given",
    )


def pytest_itemcollected(item):
    """Marks the cases that `slow_unless` leaves out, and those that need a sanitizer's build."""
    given = item.callspec.params if hasattr(item, "callspec") else {}
    quick = [mark.kwargs.items() for mark in item.iter_markers("slow_unless")]
    is_left_out = quick and not any(all(given[k] == v for k, v in case) for case in quick)
    if is_left_out or given.get("flavour", "release") != "release":
        item.add_marker("slow")


@pytest.fixture(params=["release", "address"])
def flavour(request, monkeypatch):
    """Runs a test again with AddressSanitizer's build as `toolchain.flavour`."""
    monkeypatch.setattr(toolchain, "flavour", request.param)
    return request.param


def tier_of(item):
    tiers = ("sycl", "full", "frameworks", "slow")
    return next((tier for tier in tiers if item.get_closest_marker(tier)), "quick")


def pytest_collection_modifyitems(config, items):
    tiers = config.getoption("--tier") or ["quick", "slow", "frameworks"]
    config.hook.pytest_deselected(items=[item for item in items if tier_of(item) not in tiers])
    items[:] = [item for item in items if tier_of(item) in tiers]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """A test that takes all of the GPU's memory runs while the other workers wait."""
    if not toolchain.has_gpu():
        return (yield)
    with open(__file__) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX if item.get_closest_marker("whole_gpu") else fcntl.LOCK_SH)
        try:
            return (yield)
        finally:
            # A forked child that lives on would keep it.
            fcntl.flock(lock, fcntl.LOCK_UN)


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
