PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: run test lint build bench figures clean

run: build
	$(BIN)/twinclust compare

test: lint build
	$(BIN)/pytest -n auto

lint: $(VENV)/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(abspath $(BIN)):$$PATH" cython-lint src
	$(BIN)/mypy

# The twin tests on other builds: test-clang, test-sanitized, test-oldest, test-arm, and
# test-newest PYTHON=python3.15. docs/platforms.md lists what each needs.
test-%:
	PYTHON=$(PYTHON) tools/elsewhere $*

bench: build $(VENV)/with-bench
	$(BIN)/python -m benchmarks

figures: build $(VENV)/with-tables
	cd docs/figures && for example in ../../examples/*.py; do $(abspath $(BIN))/python $$example || exit; done

build: $(VENV)/installed
	$(BIN)/python setup.py --quiet build_ext --inplace

clean:
	rm -rf build dist src/*.egg-info $(VENV)
	find src -name '*.so' -delete

# The environment's own setuptools and Cython build the package, so later builds redo only what changed.
$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --upgrade pip setuptools 'Cython>=3.1,<4'
	$(BIN)/pip install --quiet --no-build-isolation --editable .
	touch $@

$(VENV)/with-%: $(VENV)/installed
	$(BIN)/pip install --quiet --no-build-isolation --editable '.[$*]'
	touch $@
