# Each target sets up what it needs in a local environment.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
OLDEST_PYTHON ?= $(shell sed -n 's/^requires-python = ">=\(.*\)"/\1/p' pyproject.toml)
NEWEST_PYTHON ?= 3.15

# Tests and the demo start programs that are installed there.
export PATH := $(abspath $(BIN)):$(PATH)

.PHONY: demo test test-slow test-lowest test-newest lint docs site benchmark

# Where pythonfmu has no binary, the demo's FMU is a native one, which needs a compiler.
demo: $(VENV)/installed
	@$(BIN)/python -m gridoxide.cli.fmu_binary || $(MAKE) $(VENV)/installed-native
	$(BIN)/gridoxide demo

test: $(VENV)/installed-test
	$(BIN)/python -m pytest -n 2 -m "not slow" $(ARGS)

test-slow: $(VENV)/installed-test
	$(BIN)/python -m pytest -n 2 -m slow $(ARGS)

test-lowest test-newest: test-%: $(VENV)/%/installed
	PATH="$(abspath $(<D))/bin:$$PATH" GRIDOXIDE_CACHE="$(abspath $(<D))/cache" \
		$(<D)/bin/python -m pytest -n 2 -m "not slow" $(ARGS)

lint: $(VENV)/installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy benchmarks
	$(BIN)/lint-imports

docs: $(VENV)/installed
	$(BIN)/python docs/generate.py

site: $(VENV)/installed-docs
	$(BIN)/mkdocs build $(ARGS)

benchmark: $(VENV)/installed-benchmark
	$(BIN)/python -m benchmarks $(ARGS)

$(VENV)/created:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "gridoxide needs Python 3.11 or later. Name one: make PYTHON=python3.12 $(MAKECMDGOALS)" >&2; \
		exit 2; }
	$(PYTHON) -m venv $(VENV)
	@touch $@

$(VENV)/installed: pyproject.toml $(VENV)/created
	$(BIN)/python -m pip install --disable-pip-version-check --editable .
	@touch $@

$(VENV)/installed-%: pyproject.toml $(VENV)/created
	$(BIN)/python -m pip install --disable-pip-version-check --editable '.[$*]'
	@touch $@ $(VENV)/installed

$(BIN)/uv: $(VENV)/created
	$(BIN)/python -m pip install --disable-pip-version-check uv
	@touch $@

# All that a user may install is held at its floor. The tools of the tests are the newest that fit.
$(VENV)/lowest/installed: pyproject.toml $(BIN)/uv
	$(BIN)/uv venv --clear --python $(OLDEST_PYTHON) $(@D)
	$(BIN)/uv pip compile --quiet --python $(@D) --resolution lowest-direct pyproject.toml \
		--extra cluster --extra native --extra opendss --extra parquet --output-file $(@D)/floors.txt
	$(BIN)/uv pip install --python $(@D) --constraints $(@D)/floors.txt --editable '.[test]'
	@touch $@

$(VENV)/newest/installed: pyproject.toml $(BIN)/uv
	$(BIN)/uv venv --clear --python $(NEWEST_PYTHON) $(@D)
	$(BIN)/uv pip install --python $(@D) --editable '.[test]'
	@touch $@
