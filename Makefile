PYTHON ?= python3.14
BIN := .venv/bin
SERVICES = $(shell grep -rl --include='test_*.py' mark.service vepcal_assets_tests)

.PHONY: demo ui test test-all test-services lint schema

demo: .venv/installed
	$(BIN)/vepcal run --config vepcal.toml

ui: .venv/installed
	$(BIN)/vepcal ui --config vepcal.toml

test: .venv/installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4 -m "not service"

# Also needs Chromium, Redis and PostgreSQL.
test-all: test test-services

# A worker for each file, since they mostly wait. The longest waits five minutes.
test-services: .venv/installed-dev
	$(BIN)/pytest -m service -n $(words $(SERVICES)) --dist loadfile $(SERVICES)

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
