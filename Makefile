PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint screenshots bench

demo: .venv/.app
	$(BIN)/tracelens demo

test: .venv/.test
	$(BIN)/pytest -q -n auto

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

screenshots: .venv/.app
	$(BIN)/python screenshots/make.py

bench: .venv/.app
	$(BIN)/python benchmarks/run.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.app: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	@touch $@

.venv/.test .venv/.lint: .venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[test,$*]"
	@touch $@
