PYTHON ?= python3.14
BIN := .venv/bin
SERVICES = $(shell grep -rl --include='test_*.py' mark.service vepcal_assets_tests)
DAEMONS = $(patsubst %,vepcal_assets_tests/services/test_%.py,real_waits daemon killed_run edits)

# Containers often set this, and then each process that a test starts compiles vepcal again.
unexport PYTHONDONTWRITEBYTECODE
# Nothing here needs OpenBLAS's pool, which spins beside the other workers.
export OPENBLAS_NUM_THREADS := 1

.PHONY: demo ui test test-all test-services test-daemons test-programs lint schema

demo: .venv/installed
	$(BIN)/vepcal run --config vepcal.toml

ui: .venv/installed
	$(BIN)/vepcal ui --config vepcal.toml

# Work stealing leaves a file's tests with one worker, so what they share is mostly built once.
test: .venv/installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal -m "not service"

# Also needs Chromium, Redis and PostgreSQL.
test-all: test test-services

test-services: test-daemons test-programs

# A worker for each file, since they mostly wait for a daemon's ticks. The longest waits five minutes.
test-daemons: .venv/installed-dev
	$(BIN)/pytest -m service -n $(words $(DAEMONS)) --dist loadfile $(DAEMONS)

test-programs: .venv/installed-dev
	$(BIN)/pytest -m service -n 3 --dist worksteal $(filter-out $(DAEMONS),$(SERVICES))

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# After a change to a result model.
schema: .venv/installed
	$(BIN)/python -m vepcal_assets.release.result > vepcal_assets/release/result.schema.json

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev,cluster]"
	touch .venv/installed $@
