"""Real MPI ranks, which talk only through this machine's shared memory and loopback."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

MPIEXEC = shutil.which("mpiexec.hydra", path=Path(sys.executable).parent)
PROGRAMS = Path(__file__).with_name("rank_programs.py")
LOCAL = ["-launcher", "fork", "-hosts", "127.0.0.1", "-localhost", "127.0.0.1"]
SETTINGS = {"MPIR_CVAR_CH4_NETMOD": "ucx", "UCX_TLS": "self,sm", "MPIEXEC_TIMEOUT": "240"}
NAMES = [
    "moves_every_dtype",
    "reduces_every_dtype",
    "works_in_pieces",
    "differentiates",
    "averages_in_buckets",
    "trains_as_one_process",
    "reconstructs_as_one_process",
    "refuses_disagreement",
    "works_in_groups",
    "saves_shards",
]

pytestmark = pytest.mark.skipif(
    not (MPIEXEC and importlib.util.find_spec("mpi4py")), reason="needs mpi4py and mpich from PyPI"
)


def launch(ranks, folder, *arguments):
    launcher = [MPIEXEC, *LOCAL, "-n", str(ranks)] if ranks else []
    environment = {key: value for key, value in os.environ.items() if key != "ARGAND_NUM_THREADS"}
    return subprocess.run(
        [*launcher, sys.executable, *arguments],
        cwd=folder,
        env=environment | SETTINGS | {"OPENBLAS_NUM_THREADS": "1"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=200,
    )


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    """One job runs them all, since starting ranks is the slow part."""
    return launch(3, tmp_path_factory.mktemp("job"), PROGRAMS, *NAMES)


@pytest.mark.parametrize("name", NAMES)
def test_three_ranks(name, job):
    assert f"{name} passed" in job.stdout, job.stderr


def test_the_job_ends_cleanly(job):
    assert (job.returncode, job.stderr) == (0, "")


def test_more_bytes_than_a_32_bit_count(tmp_path):
    run = launch(2, tmp_path, PROGRAMS, "passes_two_gibibytes")
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("sys.exit(3)", "rank 1 has exited without making this call"),
        ("sys.exit(0)", "rank 1 has exited without making this call"),
        ("os.kill(os.getpid(), 9)", "Killed"),
    ],
)
def test_a_failing_rank_ends_the_job(failure, message, tmp_path):
    program = f"""
import os, sys, argand.distributed as dist
if dist.rank() == 1:
    {failure}
dist.all_reduce(1.0)
"""
    run = launch(2, tmp_path, "-c", program)
    assert run.returncode != 0 and message in run.stderr + run.stdout


def test_the_examples_of_the_manual(tmp_path):
    page = PROGRAMS.parents[2] / "docs" / "distributed.md"
    blocks = re.findall(r"^```py\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    run = launch(2, tmp_path, "-c", "".join(blocks))
    assert blocks and run.returncode == 0, run.stderr


def test_one_process_needs_no_launcher(tmp_path):
    program = (
        "import argand.distributed as d; print(d.size(), d.all_reduce(d.scatter([2j])).item())"
    )
    run = launch(None, tmp_path, "-c", program)
    assert run.stdout == "1 2j\n", run.stderr
