PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv --quiet --system-certs

.PHONY: demo test test-lowest test-models lint bench bytecode lock

demo: .venv/installed
	@$(BIN)/factory demo

test: bytecode
	$(BIN)/pytest -q -n auto --dist loadfile

# The llama extra is left out: it takes minutes to compile.
LOWEST := .venv/lowest
LOWEST_EXTRAS := cluster embeddings anthropic openai
# Between them, these use every library but those of the embeddings extra, which need a model.
LOWEST_TESTS := tests/released/test_released.py tests/world/test_routine_git.py tests/minds/test_server.py \
	tests/transcript/test_commands.py tests/memory/test_graph.py tests/audit/test_weakened_tests.py \
	tests/experiments/test_statistics.py \
	tests/learner/test_commands.py::test_an_mcp_client_files_and_recalls \
	tests/settings/test_bill.py::test_a_model_brings_its_listed_prices_and_is_one_difference \
	tests/report/test_terminal.py::test_a_live_run_gets_a_screen_on_a_terminal \
	tests/experiments/test_running.py::test_a_cluster_that_loses_a_worker_gives_the_same_bytes

test-lowest: | $(BIN)/uv
	$(UV) venv --clear --python $(BIN)/python $(LOWEST)
	$(UV) pip install --python $(LOWEST) --resolution lowest-direct -e . -r pyproject.toml $(LOWEST_EXTRAS:%=--extra %)
	$(UV) pip install --python $(LOWEST) pytest hypothesis playwright skills-ref
	$(LOWEST)/bin/python -m tests.floors $(LOWEST_EXTRAS)
	PYTHONDONTWRITEBYTECODE= $(LOWEST)/bin/pytest -q $(LOWEST_TESTS)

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

# Pinned like everything else, since its flags change between releases.
$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv==0.14.0

.venv/installed: pyproject.toml requirements.lock | $(BIN)/uv
	$(UV) pip install --python $(BIN)/python --compile-bytecode -c requirements.lock -e '.[dev,cluster]'
	@touch $@

-include tests/models/models.mk
