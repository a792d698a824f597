"""The litmus program on a real GPU. Run pytest with -s to see its table."""

import pytest
from support import toolchain

INSTANCES = 100_000_000

# If even these twins stay quiet, the program is not provoking the hardware.
MUST_FIRE = ("message passing, u32 loads and stores", "store buffering, u32 loads and stores")


@pytest.mark.slow
@pytest.mark.gpu
def test_no_forbidden_outcome_appears():
    table = toolchain.run(toolchain.built("bin/litmus"), INSTANCES // 1_000_000)
    print(table)
    rows = [line.strip("| ").split(" | ") for line in table.splitlines()[2:]]
    for name, instances, forbidden, _, twin_weak, verdict in rows:
        assert int(instances) >= INSTANCES and int(forbidden) == 0, name
        assert verdict == ("passed" if int(twin_weak) else "inconclusive"), name
    verdicts = {row[0]: row[-1] for row in rows}
    assert [verdicts[name] for name in MUST_FIRE] == ["passed", "passed"]
