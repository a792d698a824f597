import pytest
from algorithms.map.reference import CheckedMap


@pytest.fixture
def new_map(device):
    made = []

    def make(*words, **options):
        made.append(CheckedMap(device, *words, **options))
        return made[-1]

    yield make
    for table in made:
        table.destroy()
