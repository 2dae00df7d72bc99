# Each target sets up what it needs in a local environment.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

# Tests and the demo start programs that are installed there.
export PATH := $(abspath $(BIN)):$(PATH)

.PHONY: demo test test-slow lint docs site benchmark

demo: $(VENV)/installed
	$(BIN)/gridoxide demo

test: $(VENV)/installed-test
	$(BIN)/python -m pytest -n 2 -m "not slow" $(ARGS)

test-slow: $(VENV)/installed-test
	$(BIN)/python -m pytest -n 2 -m slow $(ARGS)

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
