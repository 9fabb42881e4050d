# Each target does its own set-up, into .venv and build. See docs/building.md.

PYTHON ?= python3
PRESET ?= default
SANITIZER ?= address,undefined
FUZZ_SECONDS ?= 600

BIN := .venv/bin
PIP := $(BIN)/pip install --quiet
CONDA_TORCH := micromamba create --yes --quiet --channel conda-forge pip 'pytorch=*=cpu_mkl*'
PRINT_REQUIRES := import sys, tomllib; \
  print(*tomllib.load(sys.stdin.buffer)["build-system"]["requires"], sep="\n")
CPP_FILES = $(shell find include src python tests examples benchmarks -name '*.[ch]pp')

# Each core takes whole files of tests.
PYTEST := -m pytest -q --numprocesses=logical --maxprocesses=8 --dist=loadfile

# These tests reach no kernel that the others miss, so they run for one instruction set only.
NO_KERNELS := autograd cg cli cuda* damaged_files derivatives devices distributed docs dtypes \
  ecosystem endurance *example* file_formats *gradient* interop layers nn_modules printing \
  reference runtime safe_saving safetensors scipy_backend *torch* transforms

NEEDS_PEERS = $(shell grep -lE 'importorskip."(torch|jax)' tests/python/test_*.py) \
  $(patsubst docs/%.md,'tests/python/test_docs.py::test_examples_run[%]', \
    $(shell grep -lE '^(import|from) (torch|jax)' docs/*.md))

.PHONY: module demo test test-interop test-aarch64 test-no-avx sanitize fuzz lint reference bench \
  bench-cpp bench-peak wheel clean
.NOTPARALLEL:

module: build/module.stamp build/preset-$(PRESET).stamp
	cmake --preset $(PRESET) --log-level=WARNING $(CMAKE_OPTIONS) >/dev/null
	cmake --build --preset $(PRESET) --target argand_python

demo: module
	$(BIN)/argand demo $(KSPACE) -o out

test: CMAKE_OPTIONS += -DARGAND_TESTS=ON
test: build/test.stamp module
	cmake --build --preset $(PRESET)
	ctest --test-dir build/$(PRESET) --output-on-failure
	for isa in $$($(BIN)/python -c 'import argand as ag; print(*{*ag.available_isas()} - {ag.isa()})'); do \
	  export ARGAND_ISA=$$isa; echo "Again with ARGAND_ISA=$$isa"; \
	  build/$(PRESET)/tests/cpp/argand_tests --gtest_brief=1 && \
	  $(BIN)/python $(PYTEST) $(NO_KERNELS:%='--ignore-glob=*/test_%.py') || exit; \
	done
	$(BIN)/python $(PYTEST)

test-interop: module build/interop.stamp
	PYTHONPATH=$(CURDIR)/python build/interop/bin/python $(PYTEST) $(NEEDS_PEERS)

# On qemu 7.2's default CPU, OpenBLAS picks its SME kernels, whose products are wrong there.
test-aarch64: build/aarch64.stamp
	cmake --preset aarch64 --no-warn-unused-cli --log-level=WARNING >/dev/null
	cmake --build build/aarch64 --target argand_tests
	qemu-aarch64 -cpu neoverse-n1 -L /usr/aarch64-linux-gnu \
	  build/aarch64/tests/cpp/argand_tests --gtest_brief=1

test-no-avx: CMAKE_OPTIONS += -DARGAND_TESTS=ON
test-no-avx: build/test.stamp module
	tools/install-packages qemu-user
	cmake --build --preset $(PRESET) --target argand_tests
	qemu-x86_64 -cpu Nehalem build/$(PRESET)/tests/cpp/argand_tests --gtest_brief=1

# The linker would split the run path at a comma.
COMMA := ,
sanitize: FOLDER = build/sanitize-$(subst $(COMMA),-,$(SANITIZER))
sanitize: build/test.stamp
	cmake --preset sanitize -B $(FOLDER) --log-level=WARNING -DARGAND_SANITIZER=$(SANITIZER) >/dev/null
	cmake --build $(FOLDER) --target argand_tests
	ASAN_OPTIONS=allocator_may_return_null=1 TSAN_OPTIONS=allocator_may_return_null=1 \
	  UBSAN_OPTIONS=print_stacktrace=1 $(FOLDER)/tests/cpp/argand_tests --gtest_brief=1

fuzz: module
	tools/install-packages clang libclang-rt-dev
	cmake -S tests/fuzz -B build/fuzz -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++ \
	  -DPython_EXECUTABLE=$(CURDIR)/$(BIN)/python -DXSIMD_INCLUDE_DIR=$(CURDIR)/build/pythran/pythran \
	  -DARGAND_LIBRARY=$(CURDIR)/build/$(PRESET)/libargand.so
	cmake --build build/fuzz
	$(BIN)/python tests/fuzz/run.py build/fuzz/fuzzer $(FUZZ_SECONDS) $(TARGETS)

# mypy needs the module for its stubs.
lint: build/lint.stamp build/test.stamp module
	@$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	cmake --preset lint >/dev/null
	$(BIN)/run-clang-tidy.py -clang-tidy-binary $(BIN)/clang-tidy -p build/lint -quiet \
	  -hide-progress -source-filter '(?!.*/(nanobind-static|embedded_headers))'
	$(BIN)/clang-tidy --quiet $(wildcard examples/cpp/*.cpp) -- -std=c++20 -Iinclude

reference: module
	$(BIN)/python tools/reference

bench: module $(if $(PEERS_PYTHON),,build/peers.stamp)
	$(BIN)/python benchmarks/run.py --peers $(or $(PEERS_PYTHON),build/peers/bin/python) $(ARGS)

bench-cpp: module $(if $(PEERS_PYTHON),,build/peers.stamp)
	cmake --build --preset $(PRESET) --target argand_sweep
	PYTHONPATH=benchmarks $(BIN)/python -m sweep --peers $(or $(PEERS_PYTHON),build/peers/bin/python) \
	  --cpp build/$(PRESET)/benchmarks/cpp/argand_sweep $(ARGS)

bench-peak: module
	cmake --build --preset $(PRESET) --target argand_peak
	$(BIN)/python benchmarks/peak.py --cpp build/$(PRESET)/benchmarks/cpp/argand_peak $(ARGS)

wheel: build/module.stamp
	$(BIN)/pip wheel --no-deps --wheel-dir dist .

clean:
	rm -rf .venv build dist out python/argand/_core*

# pythran stays outside the environment: only its xsimd headers are wanted, and it pins setuptools.
# Installing it again would rebuild every kernel.
# The editable install builds nothing. It brings the dependencies and the `argand` command.
build/module.stamp: pyproject.toml
	tools/install-packages g++ cmake ninja-build python3-dev python3-venv
	$(PYTHON) -m venv .venv
	mkdir -p build
	$(BIN)/python -c '$(PRINT_REQUIRES)' <pyproject.toml >build/requires.txt
	$(PIP) 'pip>=25.1' $$(grep -v pythran build/requires.txt)
	$(BIN)/pip freeze --path build/pythran | grep -qxFf - build/requires.txt || \
	  $(PIP) --no-deps --no-compile --upgrade --target build/pythran $$(grep pythran build/requires.txt)
	$(PIP) --no-build-isolation -C wheel.cmake=false -C editable.mode=inplace --editable .
	touch $@

# Every preset links its module into python/argand, so another preset's must go.
build/preset-%.stamp:
	rm -f build/preset-*.stamp python/argand/_core.*.so
	touch $@

build/test.stamp: build/module.stamp
	tools/install-packages libgtest-dev libeigen3-dev
	$(PIP) --group test --group mpi
	touch $@

# The OpenBLAS that an aarch64 wheel carries, and GoogleTest from Debian's source.
build/aarch64.stamp: build/module.stamp
	tools/install-packages g++-aarch64-linux-gnu googletest qemu-user
	$(PIP) --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 --no-deps --upgrade \
	  --target build/aarch64/packages $$(grep openblas build/requires.txt)
	cmake -S /usr/src/googletest -B build/aarch64/googletest -G Ninja --log-level=WARNING \
	  --toolchain $(CURDIR)/cmake/aarch64.cmake --install-prefix $(CURDIR)/build/aarch64/packages \
	  -DBUILD_GMOCK=OFF -DCMAKE_INSTALL_MESSAGE=NEVER
	cmake --build build/aarch64/googletest --target install
	touch $@

build/lint.stamp: build/module.stamp
	$(PIP) --group lint
	touch $@

build/interop.stamp: build/module.stamp
	$(CONDA_TORCH) --prefix $(CURDIR)/build/interop \
	  python=$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_python_version())')
	build/interop/bin/pip install --quiet --group test jax pillow tqdm
	touch $@

build/peers.stamp: pyproject.toml
	$(CONDA_TORCH) --prefix $(CURDIR)/build/peers python=3.12 numpy scipy
	build/peers/bin/pip install --quiet --group peers
	touch $@
