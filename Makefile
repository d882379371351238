PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# Python compiles each module when it is first imported, and keeps it. Compiling them all now would triple the wait.
INSTALL = $(BIN)/pip install --quiet --no-compile
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test lint build bench figures docs clean

run: build $(VENV)/with-learn
	$(BIN)/twinclust compare

test: lint build
	$(BIN)/pytest -n auto

lint: $(VENV)/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PATH="$(abspath $(BIN)):$$PATH" cython-lint src
	$(BIN)/mypy

# The twin tests on other builds: test-clang, test-sanitized, test-oldest, test-arm, test-windows, and
# test-newest PYTHON=python3.15. docs/platforms.md lists what each needs.
test-%:
	PYTHON=$(PYTHON) tools/elsewhere $*

bench: build $(VENV)/with-bench
	$(BIN)/python -m benchmarks

figures: build $(VENV)/with-tables
	cd docs/figures && for example in ../../examples/*.py; do $(abspath $(BIN))/python $$example || exit; done

docs: build $(VENV)/with-docs
	PATH="$(abspath $(BIN)):$$PATH" python tools/manual.py
	@echo Open build/site/index.html

build: $(VENV)/installed
	$(BIN)/python setup.py --quiet build_ext --inplace

clean:
	rm -rf build dist src/*.egg-info $(VENV)
	find src -name '*.so' -delete

# pip only links the package into the environment. `build` compiles it, where its progress can be seen.
$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --upgrade setuptools 'Cython>=3.1,<4'
	TWINCLUST_NO_EXTENSIONS=1 $(INSTALL) --no-build-isolation --editable .
	touch $@

$(VENV)/with-%: $(VENV)/installed
	TWINCLUST_NO_EXTENSIONS=1 $(INSTALL) --no-build-isolation --editable '.[$*]'
	touch $@
