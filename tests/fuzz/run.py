"""Runs the fuzzer on each parser: run.py FUZZER SECONDS [TARGET ...].

Corpora, which grow from run to run, and any input that fails are kept beside the fuzzer.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import argand as ag

EQUATIONS = ["ab,bc->ac", "...aa->...a", "aαb, bc,cd,de", ",".join(["ab", "bc", "ca"] * 4)]


def write_seeds(folder):
    """Returns sound inputs for each target, and leaves in `folder` the files that they name."""
    z = ag.ones((2, 3), ag.complex64)
    tensors = {
        "z": z,
        "pairs": ag.astype(z, ag.complex128),
        "packed": ag.zeros((2, 2), ag.float4_e2m1fn),
        "empty": ag.zeros((0, 2), ag.bool),
    }
    ag.save(folder / "x.safetensors.index.json", tensors, max_shard_size=100)
    ag.save(folder / "x.hdr", z)
    np.save(folder / "x.npy", np.ones((2, 3), ">c8", order="F"))
    np.save(folder / "records.npy", np.ones(2, [("r", "f2"), ("i", "f2")]))
    return {
        "safetensors": [ag.io.save_bytes(tensors, metadata={"k": "v"})],
        "npy": [path.read_bytes() for path in folder.glob("*.npy")],
        "hdr": [(folder / "x.hdr").read_bytes(), b"# Dimensions\n6\n# Data\nx.cfl\n"],
        "index": [(folder / "x.safetensors.index.json").read_bytes()],
        "einsum": [equation.encode() for equation in EQUATIONS],
    }


def main(fuzzer, seconds, *targets):
    fuzzer = Path(fuzzer).resolve()
    with tempfile.TemporaryDirectory() as folder:
        seeds = write_seeds(Path(folder))
        for target in targets or seeds:
            corpus = fuzzer.with_name(target)
            corpus.mkdir(exist_ok=True)
            for number, seed in enumerate(seeds[target]):
                (corpus / f"seed{number}").write_bytes(seed)
            print(target, flush=True)
            limits = [f"-max_total_time={seconds}", "-timeout=20", "-malloc_limit_mb=512"]
            output = [
                f"-artifact_prefix={corpus}-",
                "-verbosity=0",
                "-print_funcs=0",
                "-print_final_stats=1",
            ]
            subprocess.run(
                [fuzzer, *limits, *output, corpus],
                cwd=folder,
                env=os.environ | {"FUZZ_TARGET": target, "ARGAND_NUM_THREADS": "1"},
                check=True,
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
