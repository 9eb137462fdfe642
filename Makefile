# Each target makes its own virtual environment and builds the extensions as needed.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
KERNELS := $(shell find sklearn_bayes_hd -name '*.pyx' -o -name '*.pxd' -o -name '*.h')

.PHONY: demo test lint bench clean

demo: $(VENV)/built
	$(BIN)/python -m benchmarks.demo

test: $(VENV)/with-test
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal

lint: $(VENV)/with-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/cython-lint $(filter-out %.h,$(KERNELS))
	$(BIN)/mypy

bench: $(VENV)/built
	$(BIN)/python -m benchmarks.wide

clean:
	rm -rf build dist *.egg-info $(VENV)/built
	find sklearn_bayes_hd \( -name '*.c' -o -name '*.so' \) -delete

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/built: pyproject.toml setup.py $(KERNELS) | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

# The package is installed by now, so pip adds only the extra and does not rebuild.
$(VENV)/with-%: $(VENV)/built
	$(INSTALL) 'sklearn-bayes-hd[$*]'
	touch $@
