PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv --quiet --native-tls

.PHONY: demo test test-models lint bench lock

demo: .venv/installed
	@$(BIN)/factory demo

# Many tests start the command, which would compile every module again wherever Python may not write bytecode.
test: .venv/installed
	@$(BIN)/python -m compileall -q factory
	$(BIN)/pytest -q -n auto

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed
	$(BIN)/python -m benchmarks $(WHICH)

lock: $(BIN)/uv
	$(UV) pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate -o requirements.lock

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/installed: pyproject.toml requirements.lock | $(BIN)/uv
	$(UV) pip install --python $(BIN)/python --compile-bytecode -c requirements.lock -e '.[dev,cluster]'
	@touch $@

-include tests/models/models.mk
