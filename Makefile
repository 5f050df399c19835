PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
LOWEST ?= .venv/lowest
TESTS ?= --numprocesses auto --dist loadgroup

.PHONY: install demo test test-slow test-lowest lint tables example lock

install: $(INSTALLED)

$(INSTALLED): pyproject.toml requirements.lock
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/wardhouse demo demo

# Bytecode is compiled first, since many tests start a process, and containers often forbid Python to write it.
test: install
	$(BIN)/python -m compileall -q ingest py_models wardhouse
	$(BIN)/pytest -m 'not slow' $(TESTS)

test-slow: install
	$(BIN)/pytest -m slow $(TESTS)

# The tests again, with every dependency at exactly the lower bound that pyproject.toml gives it.
test-lowest:
	test -x $(LOWEST)/bin/pip || $(PYTHON) -m venv $(LOWEST)
	sed -nE 's/^ +"([A-Za-z0-9_-]+)(\[[a-z]+\])?>=([0-9.]+).*/\1==\3/p' pyproject.toml > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/pip install --quiet --constraint $(LOWEST)/constraints.txt --editable '.[dev]'
	$(LOWEST)/bin/pytest $(TESTS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/sqlfluff lint --processes 0 dbt_project/models sql wardhouse/tables

# The dbt YAML, the result marts' SQL and docs/table-reference.md, from the table declarations.
tables: install
	$(BIN)/python -m wardhouse.tables.generate

example: install
	$(BIN)/python -m wardhouse.demo.example warehouse.duckdb.example

lock:
	$(BIN)/pip freeze --exclude-editable > requirements.lock
