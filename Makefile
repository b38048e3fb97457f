PYTHON ?= python3
BIN := .venv/bin
FRAMEWORKS := .venv-conformance

.PHONY: demo test lint screenshots bench conformance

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

bench: .venv/.test
	$(BIN)/python benchmarks/run.py

# The newest release of each framework follows a scripted model, and every log that it saves must be read right.
conformance: .venv/.app
	$(PYTHON) -m venv --clear $(FRAMEWORKS)
	$(FRAMEWORKS)/bin/python -m pip install -q -r conformance/requirements.txt
	cp conformance/package.json $(FRAMEWORKS)
	npm install --silent --no-package-lock --prefix $(FRAMEWORKS)
	conformance/offline.sh $(BIN)/python conformance/record.py $(FRAMEWORKS) $(FRAMEWORKS)/logs
	$(BIN)/python conformance/check.py $(FRAMEWORKS)/logs

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.app: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	@touch $@

.venv/.test .venv/.lint: .venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e ".[test,$*]"
	@touch $@
