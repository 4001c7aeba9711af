PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --constraint requirements.lock --editable
# Each of these files records that a set of packages is installed.
RUNTIME := .venv/installed-runtime
DEVELOPMENT := .venv/installed-development

.PHONY: start test lint bench lock release-fixture check-python

# Options for `headscarp serve` go in ARGS, as in: make start ARGS="--port 8080"
start: $(RUNTIME)
	@exec $(BIN)/headscarp serve $(ARGS)

# Libraries' idle threads would spin on the cores that the other test processes need.
test: $(DEVELOPMENT)
	scripts/install-test-programs
	if command -v npm >/dev/null; then $(MAKE) node_modules/.package-lock.json; fi
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

lint: $(DEVELOPMENT) node_modules/.package-lock.json
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run check

bench: $(DEVELOPMENT)
	$(INSTALL) '.[bench]' --quiet
	$(BIN)/python -m benchmarks $(ARGS)

# The lock is used as constraints, so a CPU build of torch brings none of the CUDA packages that it lists.
lock: $(DEVELOPMENT)
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --no-header --no-annotate --quiet \
		--output-file requirements.lock $(ARGS)

# Records what the current release stores and serves, for the tests of every later release.
release-fixture: $(DEVELOPMENT)
	$(BIN)/python -m tests.releases.record $(ARGS)

check-python:
	@scripts/check-python $(PYTHON)

$(RUNTIME): pyproject.toml requirements.lock | check-python
	@echo "Installing Headscarp and its libraries into .venv. The first time, this takes a few minutes."
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) .
	$(BIN)/python -m compileall -q engine backend worker
	touch $@

$(DEVELOPMENT): $(RUNTIME)
	$(INSTALL) '.[dev]' --quiet
	touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --ignore-scripts
