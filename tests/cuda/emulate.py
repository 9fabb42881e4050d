"""Runs pytest where "cuda" is a mock: python tests/cuda/emulate.py [pytest's arguments].

Each mock/lib*.cpp becomes a library of that name, which the loader then finds before NVIDIA's. With
--compile-for 80, the real NVRTC compiles each kernel for sm_80 instead, and none is run.
"""

import argparse
import fcntl
import os
import shlex
import subprocess
import sys
import zlib
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
MOCKS = Path(__file__).resolve().parent / "mock"
BUILT = REPOSITORY / "build" / "cuda-mock"
COMPILER = [os.environ.get("CXX", "c++"), "-std=c++20", "-shared", "-fPIC", "-ffp-contract=off"]
DRIVER = BUILT / "driver" / "libcuda.so.1"
# Optimising would cost more than it saved.
KERNEL_COMPILER = [
    *COMPILER,
    *("-O0", "-pipe", "-w", "-fno-exceptions", "-fno-strict-aliasing", "-nostdlib"),
    *("-fsanitize=alignment", "-fsanitize-undefined-trap-on-error"),
    *("-include", str(MOCKS / "kernel_prelude.hpp"), str(DRIVER)),
]


def is_stale(library):
    rule = Path(f"{library}.d")
    if not (library.exists() and rule.exists()):
        return True
    inputs = [Path(word) for word in rule.read_text().split()[1:] if word != "\\"]
    inputs += [Path(__file__), MOCKS / "kernel_prelude.hpp"]
    return any(not p.exists() or p.stat().st_mtime > library.stat().st_mtime for p in inputs)


def build(source):
    """The real NVRTC can be used only if its mock has a folder to itself."""
    folder = "compiler" if source.name.startswith("libnvrtc") else "driver"
    library = BUILT / folder / source.stem
    if not is_stale(library):
        return
    library.parent.mkdir(exist_ok=True)
    prelude = b"".join((MOCKS / name).read_bytes() for name in ("kernel_prelude.hpp", "device.hpp"))
    version = zlib.crc32(prelude + shlex.join(KERNEL_COMPILER).encode()) % 2**31
    subprocess.run(
        [
            *(*COMPILER, "-O1" if library == DRIVER else "-O0", "-Wall", "-Wextra"),
            *(f"-I{REPOSITORY / 'src'}", f"-I{REPOSITORY / 'include'}"),
            *(f"-DMOCK_VERSION={version}", f'-DMOCK_COMPILER="{shlex.join(KERNEL_COMPILER)}"'),
            *(source, "-o", library, f"-Wl,-soname,{library.name}", "-MMD", "-MF", f"{library}.d"),
            *([] if library == DRIVER else [DRIVER]),
        ],
        check=True,
    )


def environment(compile_for=None):
    """Builds what is out of date, and gives the variables under which a process finds the mocks."""
    BUILT.mkdir(parents=True, exist_ok=True)
    with (BUILT / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for source in sorted(MOCKS.glob("lib*.cpp"), key=lambda path: path.stem != DRIVER.name):
            build(source)
    folders = [BUILT / "driver", *([] if compile_for else [BUILT / "compiler"])]
    inherited = filter(None, [os.environ.get("LD_LIBRARY_PATH")])
    return os.environ | {
        "LD_LIBRARY_PATH": os.pathsep.join([*map(str, folders), *inherited]),
        "ARGAND_CACHE_DIR": str(BUILT / "kernels"),
        "MOCK_CUDA": "compile" if compile_for else "run",
        "MOCK_CUDA_ARCHITECTURE": str(compile_for or 90),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--compile-for", type=int, metavar="ARCHITECTURE")
    options, rest = parser.parse_known_args()
    command = [sys.executable, "-m", "pytest", *rest]
    sys.exit(subprocess.run(command, env=environment(options.compile_for), check=False).returncode)
