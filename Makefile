PYTHON ?= $(shell for python in python3 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13))' 2>/dev/null \
	&& echo $$python && break; done)
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed
PORT ?= 5001
export MLFLOW_DISABLE_TELEMETRY := true
export PATH := $(abspath $(BIN)):$(PATH)

.PHONY: help run sweep ui serve test test-services lint wheel-check bench bench-recipes \
	bench-scale bench-serve bench-accuracy lock

help: ## List these targets
	@awk -F':.*## ' '/^[a-z-]+:.*## / {printf "  make %-15s %s\n", $$1, $$2}' Makefile

run: $(READY) ## Train the default config; add overrides with ARGS="model=wide"
	$(BIN)/python -m pipeline $(ARGS)

sweep: $(READY) ## Compare three batch sizes
	$(BIN)/python -m pipeline --multirun trainer.batch_size=8,16,32 $(ARGS)

ui: $(READY) ## Open the runs in MLflow, at http://127.0.0.1:5000
	MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false $(BIN)/mlflow ui --host 127.0.0.1 --workers 1 \
		--backend-store-uri "$${MLFLOW_TRACKING_URI:-sqlite:///mlflow.db}"

serve: $(READY) ## Serve RUN=... on http://127.0.0.1:5001
	$(BIN)/python -m pipeline.serve "run=$$RUN" port=$(PORT)

test: $(READY) ## Run the tests
	$(BIN)/pytest -q -n 2 --dist loadfile $(ARGS)

test-services: $(VENV)/.services ## Test with Ray, PostgreSQL and Chromium (Linux, as root)
	unshare --net sh -c 'ip link set lo up && $(BIN)/pytest -q tests/services $(ARGS)'

lint: $(READY) ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel-check: $(READY) ## Install from a wheel and from git, and run outside the checkout
	VENV=$(abspath $(VENV)) .ci/wheel-check

bench: $(READY) ## Time runs, sweeps and commands beside their baselines
	$(BIN)/python -m benchmarks.speed $(ARGS)

bench-scale: $(READY) ## Measure time and memory as tables grow
	$(BIN)/python -m benchmarks.scale $(ARGS)

bench-serve: $(READY) ## Time a served model, and load it
	$(BIN)/python -m benchmarks.serving

bench-recipes: $(READY) ## Score each recipe over 10 seeds
	$(BIN)/python -m benchmarks.recipes $(ARGS)

bench-accuracy: $(READY) .venv-peers/.installed ## Score model=auto beside its peers
	$(BIN)/python -m benchmarks.accuracy --peers .venv-peers/bin/python $(ARGS)

lock: $(READY) ## Pin the development requirements again
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --group dev -o requirements-dev.txt

$(BIN)/uv:
	@test -n "$(PYTHON)" || { echo "pipeline needs Python 3.11, 3.12 or 3.13." >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q uv

$(READY): pyproject.toml requirements-dev.txt | $(BIN)/uv
	$(BIN)/uv pip install -q -p $(VENV) --compile-bytecode -r requirements-dev.txt -e .
	$(BIN)/python -m compileall -q pipeline hydra_plugins
	touch $@

$(VENV)/.services: $(READY)
	$(BIN)/uv pip install -q -p $(VENV) --compile-bytecode --group services
	touch $@

.venv-peers/.installed: benchmarks/peer-requirements.txt | $(BIN)/uv
	$(BIN)/python -m venv .venv-peers
	.venv-peers/bin/python -m pip install -q -r $<
	touch $@
