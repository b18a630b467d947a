PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
# The TPC queries, which are not part of this repository, and where their tables are generated.
QUERIES ?= ../shared/queries
DATA ?= target/data
SUITE ?= tpch

export PYO3_PYTHON := $(abspath $(BIN)/python)
# The tests of object stores start moto_server.
export PATH := $(abspath $(BIN)):$(PATH)
develop = VIRTUAL_ENV=$(abspath $(VENV)) $(BIN)/maturin develop --quiet

.PHONY: demo test lint bench wheel debug release

demo: release
	$(BIN)/firesteel run examples/demo.py

test: debug
	cargo test --workspace --all-features --quiet
	$(BIN)/pytest --quiet

lint: $(VENV)/ready
	cargo fmt --check
	cargo clippy --workspace --all-targets --all-features --quiet -- -D warnings
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy

bench: release $(VENV)/peers
	$(BIN)/python benchmarks/tpc.py $(SUITE) --queries $(QUERIES) --data $(DATA) --sail-python $(VENV)/sail/bin/python

wheel: $(VENV)/ready
	$(BIN)/maturin build --release --out dist

debug: $(VENV)/ready
	$(develop)

release: $(VENV)/ready
	$(develop) --release

$(VENV)/ready: requirements-dev.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -r requirements-dev.txt
	touch $@

# Sail refuses a 4.3 client, so it has an environment of its own.
$(VENV)/peers: $(VENV)/ready
	$(BIN)/pip install --quiet duckdb==2.0.1 polars==2.2.0 tpchgen-cli tpcgen-cli
	$(PYTHON) -m venv $(VENV)/sail
	$(VENV)/sail/bin/pip install --quiet pysail==0.7.2 'pyspark-client==4.2.*' 'pandas<3'
	touch $@
