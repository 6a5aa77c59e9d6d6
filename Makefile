PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin

.PHONY: test lint demo generate

test: .venv/installed
	$(BIN)/pytest -q -n 3

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

generate: .venv/installed
	$(BIN)/python scripts/generate.py

demo: .venv/installed
	$(BIN)/python examples/demo.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
