import pytest
from bulk.conftest import cpu, device, gpu, library, rng  # noqa: F401
from map.reference import CheckedMap


@pytest.fixture
def new_map(device):  # noqa: F811
    made = []

    def make(*words, **options):
        made.append(CheckedMap(device, *words, **options))
        return made[-1]

    yield make
    for table in made:
        table.destroy()
