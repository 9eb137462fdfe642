# Each target makes its own virtual environment and builds the extensions as needed.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check \
	$(if $(PINS),--constraint $(PINS))
KERNELS := $(shell find sklearn_bayes_hd tests -name '*.pyx' -o -name '*.pxd' -o -name '*.h')
# scikit-survival holds scikit-learn back, so it stays out of VENV.
PEERS ?= $(VENV)-peers
R_PEERS := .venv-r
# A file of pinned versions, such as .ci/oldest.txt.
PINS ?=
CONDA ?= micromamba
# The workers fill the cores, so BLAS threads would only compete with them.
PYTEST = OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/python -m pytest \
	--numprocesses auto --maxprocesses 4 --dist worksteal
benchmarks = for name in $(1); do $(or $(2),$(BIN))/python -m benchmarks.$$name || exit; done

.PHONY: demo test test-slow test-peers peers asan lint doc dist check-release \
	bench bench-r bench-speed clean

demo: $(VENV)/built
	$(BIN)/python -m benchmarks.demo

test: $(VENV)/with-test
	$(PYTEST) -m 'not slow'

test-slow: $(VENV)/with-test
	$(PYTEST) -m slow

test-peers: peers
	$(PEERS)/bin/python -m pytest tests/peers

# The kernels lie in the source tree, where a second environment of one Python finds them.
peers: $(VENV)/built
	SKLEARN_BAYES_HD_REUSE_KERNELS=1 $(MAKE) --no-print-directory \
		PYTHON=$(BIN)/python VENV=$(PEERS) PINS= $(PEERS)/with-peers

# The suite on a copy built with bounds checks and AddressSanitizer. It needs GCC on Linux.
# Python has to preload the sanitizer, and libstdc++ so that C++ exceptions still work.
asan: $(VENV)/with-test
	$(INSTALL) --upgrade setuptools Cython
	mkdir -p build/asan && rm -rf build/asan/tests
	tar -cf - --exclude='*.c' --exclude='*.so' --exclude=__pycache__ sklearn_bayes_hd \
		tests pyproject.toml setup.py README.rst LICENSE | tar -xf - -C build/asan
	cd build/asan && SKLEARN_BAYES_HD_BOUNDS_CHECKS=1 CC=gcc LDFLAGS=-fsanitize=address \
		CFLAGS='-fsanitize=address -fno-omit-frame-pointer' \
		$(abspath $(BIN))/python setup.py --quiet build_ext --inplace
	cd build/asan && PYTHONPATH=$$PWD ASAN_OPTIONS=detect_leaks=0 \
		LD_PRELOAD="$$(gcc -print-file-name=libasan.so) libstdc++.so.6" \
		$(abspath $(BIN))/python -m pytest --capture=sys --numprocesses auto --maxprocesses 4

# cython-lint looks for pycodestyle on the PATH.
lint: $(VENV)/with-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	PATH="$(abspath $(BIN)):$$PATH" cython-lint $(filter-out %.h,$(KERNELS))
	$(BIN)/mypy

doc: $(VENV)/with-doc
	$(BIN)/python -m sphinx --quiet --fail-on-warning --fresh-env doc doc/_build/html

# The wheel is built from the sdist. A stale egg-info would add its files to both.
dist: | $(BIN)/python
	$(INSTALL) build
	rm -rf dist *.egg-info
	$(BIN)/python -m build --quiet

check-release: dist
	PYTHON=$(PYTHON) .ci/check-release sdist wheel git

bench: $(VENV)/built
	$(call benchmarks,wide auto_simulations auto_intervals spoiled voting_gibbs \
		performance_limits prevalidation calibration mixture_lengths sequence categorical interaction_lengths)

# glmnet and susieR come from conda-forge. CONDA may also be mamba or conda.
bench-r: peers $(R_PEERS)/bin/Rscript
	export RSCRIPT=$(abspath $(R_PEERS))/bin/Rscript; \
	$(call benchmarks,wide studies cohorts voting_gibbs fine_mapping regression spoiled_findings \
		survival survival_simulations panel validation_peers,$(PEERS)/bin)

bench-speed: $(VENV)/built
	$(call benchmarks,speed_naive_bayes speed_prediction interaction_speed compression growth)

clean:
	rm -rf build dist *.egg-info $(VENV)/built $(PEERS)/built
	rm -rf doc/_build doc/auto_examples doc/generated
	find sklearn_bayes_hd tests \( -name '*.c' -o -name '*.so' \) -delete

$(R_PEERS)/bin/Rscript:
	$(CONDA) create --yes --prefix $(abspath $(R_PEERS)) --override-channels \
		--channel conda-forge r-glmnet r-susier r-survival r-proc r-riskregression

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/built: pyproject.toml setup.py $(KERNELS) | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

# The package is installed by now, so pip adds only the extra and does not rebuild.
$(VENV)/with-%: $(VENV)/built
	$(INSTALL) 'sklearn-bayes-hd[$*]'
	touch $@
