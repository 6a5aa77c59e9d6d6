PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin

.PHONY: test lint demo

test: .venv/installed
	$(BIN)/pytest -q -n 3

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

demo: .venv/installed
	$(BIN)/python examples/demo.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
