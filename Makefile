PYTHON ?= python3.14
BIN := .venv/bin

.PHONY: demo ui test test-all lint schema

demo: .venv/installed
	$(BIN)/vepcal run --config vepcal.toml

ui: .venv/installed
	$(BIN)/vepcal ui --config vepcal.toml

test: .venv/installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4 -m "not service"

# Also needs Chromium, Redis and PostgreSQL.
test-all: test
	$(BIN)/pytest -m service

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
