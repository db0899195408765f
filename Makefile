# Every target does its own set-up. It needs Python 3.11 or later, and make.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist loadfile

.PHONY: lab test test-course test-browser lint course site

lab: .venv/.course
	$(BIN)/gnn-kit start my-course

test: .venv/.development
	$(PYTEST) -m "not slow and not browser"

test-course: .venv/.development
	$(PYTEST) --dist load -m "slow and not browser"

# Needs Chromium on the PATH.
test-browser: .venv/.development
	OMP_NUM_THREADS=1 $(BIN)/pytest -m browser

# Every lesson has the same three module names, so mypy takes them one at a time. A notebook knows that Cora
# has labels, and should not have to assert that they are not None.
lint: .venv/.development
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy gnn_kit autograder/gnn_grader benchmarks
	set -e; for lesson in solutions/*/; do $(BIN)/mypy --no-strict-optional --cache-dir .mypy_cache/lessons $$lesson; done

course: .venv/.development
	$(BIN)/gnn-grader build

site: .venv/.development
	$(BIN)/gnn-grader site site

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or later is needed: try make PYTHON=python3.12" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/.course: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv. The first time takes a few minutes."
	$(INSTALL) .
	@touch $@

.venv/.development: pyproject.toml constraints.txt | $(BIN)/python
	@echo "Installing into .venv. The first time takes a few minutes."
	$(INSTALL) ".[dev]"
	@touch $@ .venv/.course
