PYTHON ?= python3
TASKS ?= 2000
CHECK ?= tests
SEED ?= 1
BIN := $(CURDIR)/.venv/bin
EXTENSION := editors/vscode
LOOPBACK_ONLY := $(BIN)/python scripts/loopback_only.py
NPM_INSTALL := npm install --ignore-scripts --no-package-lock --no-audit --no-fund --loglevel=error

.PHONY: programs test test-runners test-clients test-forge test-web test-vscode test-windows vsix bench bench-peers soak lint demo demo-web generate freeze screenshot

test: .venv/installed
	$(BIN)/pytest -q -n 4 --dist worksteal

test-runners: .venv/installed .cache/runners/installed
	REQUIRE_RUNNERS=1 $(BIN)/pytest -q -n 2 tests/execution/test_runners.py

test-clients: .venv/installed .cache/clients/installed
	$(LOOPBACK_ONLY) $(BIN)/pytest -q -n 2 tests/clients

test-forge: .venv/installed .cache/forge/installed .cache/openapi/api.github.com.json
	$(LOOPBACK_ONLY) $(BIN)/pytest -q -n 2 tests/real_forges

test-web: .venv/installed .cache/web/installed
	$(LOOPBACK_ONLY) $(BIN)/pytest -q -n 2 tests/interfaces/web

test-vscode: vsix .cache/code-server/bin/code-server
	$(LOOPBACK_ONLY) $(BIN)/pytest -q tests/interfaces/vscode

test-windows: .venv/installed
	scripts/under_wine.sh -m pytest -q -p support.on_windows $(ONLY)

vsix: .venv/installed $(EXTENSION)/node_modules/installed
	rm -rf $(EXTENSION)/engine $(EXTENSION)/out
	$(BIN)/python -m build --quiet --wheel --no-isolation --outdir $(EXTENSION)/engine
	mkdir -p dist && cp LICENSE $(EXTENSION)
	cd $(EXTENSION) && npm run --silent lint && npm run --silent build
	cd $(EXTENSION) && npx vsce package --no-dependencies --allow-missing-repository --out ../../dist/punchlist.vsix

bench: .venv/installed
	PYTHONPATH=tests $(BIN)/python benchmarks/run.py $(ONLY)

bench-peers: .venv/installed .cache/peers/installed .cache/bernstein/installed
	PYTHONPATH=tests $(LOOPBACK_ONLY) $(BIN)/python benchmarks/run.py --peers $(ONLY)

soak: .venv/installed
	PYTHONPATH=tests $(BIN)/python soak/run.py --tasks $(TASKS) --check $(CHECK) --seed $(SEED)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

generate: .venv/installed
	$(BIN)/python scripts/generate.py

freeze: .venv/installed
	PYTHONPATH=tests $(BIN)/python scripts/freeze.py

screenshot: test-web
	cp .cache/screenshots/web-inbox-1280-light.png docs/web.png

demo: .venv/installed
	$(BIN)/python examples/demo.py

demo-web: .venv/installed
	$(BIN)/python examples/busy_project.py

programs: .cache/openapi/api.github.com.json .cache/runners/installed .cache/clients/installed .cache/forge/installed .cache/web/installed .cache/code-server/bin/code-server $(EXTENSION)/node_modules/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	$(BIN)/python -m compileall -q src
	touch $@

.cache/clients/installed: tests/clients/package.json
	mkdir -p $(@D)
	cp $< $(@D)
	cd $(@D) && $(NPM_INSTALL)
	cd $(@D) && node node_modules/@anthropic-ai/claude-code/install.cjs && node node_modules/opencode-ai/postinstall.mjs
	touch $@

.cache/web/installed: tests/interfaces/web/package.json
	mkdir -p $(@D)
	cp $< $(@D)
	cd $(@D) && $(NPM_INSTALL)
	touch $@

.cache/runners/go/bin/go:
	micromamba create --yes --quiet --prefix $(CURDIR)/.cache/runners/go --channel conda-forge go-nocgo=1.26.3

.cache/runners/installed: tests/execution/package.json | .cache/runners/go/bin/go
	cp $< $(@D)
	cd $(@D) && $(NPM_INSTALL)
	command -v cargo || micromamba create --yes --quiet --prefix $(CURDIR)/$(@D)/rust --channel conda-forge rust
	touch $@

.cache/openapi/api.github.com.json:
	mkdir -p $(@D)
	cd $(@D) && tar -xzf "$$(npm pack --silent @octokit/openapi@24.0.0)" --strip-components=2 package/generated/$(@F)
	rm $(@D)/*.tgz

.cache/forge/bin/gitea:
	micromamba create --yes --quiet --prefix $(CURDIR)/.cache/forge --channel conda-forge gitea=1.25.5 nodejs=24

.cache/forge/installed: tests/real_forges/package.json .cache/forge/bin/gitea
	cp $< $(@D)
	cd $(@D) && $(NPM_INSTALL)
	touch $@

$(EXTENSION)/node_modules/installed: $(EXTENSION)/package.json
	cd $(EXTENSION) && $(NPM_INSTALL)
	touch $@

.cache/code-server/bin/code-server:
	micromamba create --yes --quiet --prefix $(CURDIR)/.cache/code-server --channel conda-forge code-server=4.114.0

.cache/peers/installed: benchmarks/package.json
	mkdir -p $(@D)
	cp $< $(@D)
	cd $(@D) && $(NPM_INSTALL)
	$(PYTHON) -m venv $(@D)/hermes
	$(@D)/hermes/bin/pip install --quiet hermes-agent==0.19.0
	touch $@

.cache/bernstein/installed:
	micromamba create --yes --quiet --prefix $(CURDIR)/$(@D) --channel conda-forge python=3.12 pip
	$(@D)/bin/pip install --quiet bernstein==3.23.0 uv==0.13.15 pytest==9.2.0 coverage==7.18.1 mutmut==2.5.1 bandit==1.9.4 vulture==2.16
	touch $@
