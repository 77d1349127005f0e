# Every target sets up what it needs in .venv, from the pinned versions.

PYTHON ?= python3
# More workers than cores, since tests spend much of their time waiting.
PYTEST_ARGS ?= -n 4 --dist worksteal
BIN := .venv/bin
PINS := .ci/constraints.txt
PIP := $(BIN)/python -m pip --disable-pip-version-check

# The URL reaches the crawler through the environment, so neither make nor the shell expands it.
override URL := $(value URL)
export URL

# Or each of pytest's workers would rewrite and compile its plugins and the tests anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help demo crawl quick test wheel chaos bench lint pins servers

help:
	@echo 'make demo             crawl a few shops on this machine and show what they saw'
	@echo "make crawl URL='...'  crawl one site"
	@echo 'make quick            run the tests that need no crawl and no server, in under a minute'
	@echo 'make test             run the tests, installing the servers they use where possible'
	@echo 'make wheel            build the wheel into dist/, and try it in a new environment'
	@echo 'make chaos            crawl 20,000 pages while workers, Redis and Postgres fail'
	@echo 'make bench            measure speed beside other crawlers; BENCH_ARGS=--quick is shorter'
	@echo 'make lint             check style, types and imports'
	@echo 'make pins             pin the newest versions that pyproject.toml allows'

demo: .venv/has-runtime
	@$(BIN)/treadlight demo

crawl: .venv/has-runtime
	@test -n "$$URL" || { echo "Name a site: make crawl URL='https://example.com/'" >&2; exit 2; }
	@$(BIN)/treadlight crawl site -a "url=$$URL"

quick: .venv/has-dev
	$(BIN)/pytest -q -m "not slow" -n 2 --dist worksteal

test: .venv/has-dev servers
	$(BIN)/pytest -rfEs $(PYTEST_ARGS)

wheel:
	PYTHON='$(PYTHON)' .ci/wheel

chaos: .venv/has-dev servers
	CHAOS=full CI=true $(BIN)/pytest -q tests/end_to_end/chaos

bench: .venv/has-dev servers
	$(BIN)/python -m benchmarks.speed $(BENCH_ARGS)

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pins: | $(BIN)/pip
	$(BIN)/python .ci/pin.py $(PINS)

servers:
	@$(PYTHON) -m tests.support.install

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo 'Python 3.11 or newer is needed. Name one: make PYTHON=python3.12 ...' >&2; exit 2; }
	$(PYTHON) -m venv .venv

.venv/has-runtime: pyproject.toml $(PINS) | $(BIN)/pip
	@echo 'Installing into .venv; the first time takes a minute or two.'
	$(PIP) install --quiet --constraint $(PINS) --editable .
	@$(BIN)/python -m compileall -q crawler middlewares pipelines proxies
	@touch $@

.venv/has-dev: pyproject.toml $(PINS) | $(BIN)/pip
	$(PIP) install --quiet --constraint $(PINS) --editable '.[dev]'
	@$(BIN)/python -m compileall -q crawler middlewares pipelines proxies
	@touch $@ .venv/has-runtime
