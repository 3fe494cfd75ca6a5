PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-all lint bench docs

demo: .venv/has-base
	$(BIN)/rl-envs demo

test: .venv/has-test
	$(BIN)/pytest -n auto

test-all: test .venv/has-libraries
	$(BIN)/pytest -n auto -m libraries

lint: .venv/has-lint .venv/has-deep
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/has-bench
	$(BIN)/python benchmarks/run.py

docs: .venv/has-plot
	$(BIN)/python docs/generate.py --pictures

$(BIN)/python:
	$(PYTHON) -m venv .venv

# A marker for each extra, so that it is installed once.
.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(if $(filter base,$*),,[$*])"
	touch $@
