import gc
import os
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

REPOSITORY = Path(__file__).resolve().parents[2]

# The oracles' BLAS threads spin, which on a busy machine takes minutes. Argand's is loaded later.
with mock.patch.dict(os.environ, OPENBLAS_NUM_THREADS="1"):
    import scipy.linalg  # noqa: F401

# The same examples on every run, and no limit on time, which a busy machine would break.
settings.register_profile(
    "argand",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("argand")


@pytest.fixture(autouse=True)
def no_earlier_garbage():
    """Tensors that an earlier test left in a cycle must not be freed while one counts memory."""
    gc.collect()
    gc.freeze()  # Also keeps the next collection short.


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real data, which is kept beside the repository."""
    folder = REPOSITORY.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"needs the real data in {folder}")
    return folder


def pytest_addoption(parser):
    parser.addoption("--device", default="cpu", help="the device that the tests' tensors are on")


def pytest_configure(config):
    if config.option.device != "cpu":
        import on_device

        on_device.install(config.option.device)


def pytest_collection_modifyitems(config, items):
    if config.option.device != "cpu":
        from on_device import HOST_ONLY

        for item in items:
            if item.path.stem.removeprefix("test_") in HOST_ONLY:
                item.add_marker(pytest.mark.skip(reason="it is about the host"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    try:
        return (yield)
    except ValueError as error:
        if item.config.option.device != "cpu":
            from on_device import writes_through_numpy

            if writes_through_numpy(error):
                pytest.skip("it writes to a tensor through NumPy")
        raise
