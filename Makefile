PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv --quiet --native-tls

.PHONY: demo test test-models lint bench bytecode lock

demo: .venv/installed
	@$(BIN)/factory demo

test: bytecode
	$(BIN)/pytest -q -n auto --dist loadfile

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: bytecode
	$(BIN)/python -m benchmarks $(WHICH)

# Where Python may not write bytecode itself, every command that a test starts would compile each module again.
bytecode: .venv/installed
	@$(BIN)/python -m compileall -q factory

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
