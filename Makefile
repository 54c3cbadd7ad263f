PYTHON ?= python3.14
BIN := .venv/bin
SERVICES = $(shell grep -rl --include='test_*.py' mark.service vepcal_assets_tests)

# Containers often set this, and then each process that a test starts compiles vepcal again.
unexport PYTHONDONTWRITEBYTECODE
# Nothing here needs OpenBLAS's pool, which spins beside the other workers.
export OPENBLAS_NUM_THREADS := 1

.PHONY: demo ui test test-all test-services lint schema

demo: .venv/installed
	$(BIN)/vepcal run --config vepcal.toml

ui: .venv/installed
	$(BIN)/vepcal ui --config vepcal.toml

# Work stealing leaves a file's tests with one worker, so what they share is mostly built once.
test: .venv/installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal -m "not service"

# Also needs Chromium, Redis and PostgreSQL.
test-all: test test-services

# More workers than cores, since they mostly wait. The longest waits five minutes.
test-services: .venv/installed-dev
	$(BIN)/pytest -m service -n 5 --dist loadfile $(SERVICES)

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

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev,cluster]"
	touch $@
