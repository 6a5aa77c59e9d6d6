PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
LOOPBACK_ONLY := $(BIN)/python scripts/loopback_only.py

.PHONY: test test-clients lint demo generate screenshot

test: .venv/installed
	$(BIN)/pytest -q -n 3

test-clients: .venv/installed .cache/clients/installed
	$(LOOPBACK_ONLY) $(BIN)/pytest -q -n 2 tests/clients

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

generate: .venv/installed
	$(BIN)/python scripts/generate.py

screenshot: .venv/installed
	$(BIN)/python scripts/screenshot.py

demo: .venv/installed
	$(BIN)/python examples/demo.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

.cache/clients/installed: tests/clients/package.json
	mkdir -p $(@D)
	cp $< $(@D)
	cd $(@D) && npm install --ignore-scripts --no-package-lock --no-audit --no-fund --loglevel=error
	cd $(@D) && node node_modules/@anthropic-ai/claude-code/install.cjs && node node_modules/opencode-ai/postinstall.mjs
	touch $@
