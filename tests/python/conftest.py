from pathlib import Path

import pytest
from hypothesis import settings

REPOSITORY = Path(__file__).resolve().parents[2]

# The same examples on every run, and no limit on time, which a busy machine would break.
settings.register_profile("argand", derandomize=True, deadline=None, database=None)
settings.load_profile("argand")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real data, which is kept beside the repository."""
    folder = REPOSITORY.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"needs the real data in {folder}")
    return folder
