PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-all test-gpu test-indices lint bench docs site

demo: .venv/has-base
	$(BIN)/rl-envs demo

test: .venv/has-test
	$(BIN)/pytest -n auto --dist worksteal $(if $(MARKS),-m "$(MARKS)")

test-all: .venv/has-libraries
	$(MAKE) test MARKS="not gpu"

test-gpu: .venv/has-test .venv/has-cuda
	$(BIN)/pytest -n auto -m gpu

# The tests of extreme input, with every index in compiled code checked.
test-indices: .venv/has-test
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -n auto -q -m "not libraries and not gpu" tests/test_state_machine.py \
		tests/test_robot.py tests/test_renderer.py tests/test_contract.py -k "not test_contract.py or at_its_limit or keep_their_bounds or bad_actions"

lint: .venv/has-lint .venv/has-deep
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/has-bench
	$(BIN)/python benchmarks/run.py
	$(BIN)/python benchmarks/course.py

docs: .venv/has-plot .venv/has-bullet
	$(BIN)/python docs/generate.py --pictures

site: .venv/has-site
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning --conf-dir docs . out/site
	cp out/site/README.html out/site/index.html

$(BIN)/python:
	$(PYTHON) -m venv .venv

# A marker for each extra, so that it is installed once.
.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(if $(filter base,$*),,[$*])"
	touch $@
