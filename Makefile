PYTHON ?= python3
# Passed on, as in `make run ARGS="-n team-a"` or `make test ARGS="-k rights"`.
ARGS ?=
# Test processes. Many tests wait for a server, so more than there are cores is quicker.
JOBS ?= 4

# Without ARGS, the tests here that use the database run a second time, on PostgreSQL.
ON_POSTGRESQL := tests/store tests/features tests/watcher tests/web/access

BIN := .venv/bin
CONDA := $(shell command -v micromamba || command -v mamba || command -v conda)
SERVERS := kubernetes-server=1.34 kubernetes-client=1.34 etcd postgresql redis-server kubernetes-helm docker-compose
PROGRAMS := etcd kube-apiserver kubectl postgres redis-server helm docker-compose
found = PATH="$(CURDIR)/.servers/bin:$$PATH" command -v $(1) >/dev/null
SKIP_OR_FAIL = [ -z "$$CI" ] && echo "The tests that need them will be SKIPPED." >&2

.PHONY: compiled conda-servers promtool help demo run test lint bench screenshots servers pins

help:  ## List these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "make %-12s %s\n", $$1, $$2}' Makefile

demo: .venv/.runtime  ## Serve a scripted control plane
	$(BIN)/xpviz serve --demo $(ARGS)

run: .venv/.runtime  ## Serve the cluster that kubectl would use
	$(BIN)/xpviz serve $(ARGS)

test: .venv/.dev servers compiled  ## Run the tests; the summary names any that were skipped, and why
	$(BIN)/python -m pytest -n $(JOBS) --dist loadfile $(ARGS)
	$(if $(ARGS),,TEST_POSTGRESQL=1 $(BIN)/python -m pytest -n $(JOBS) --dist loadfile $(ON_POSTGRESQL))

lint: .venv/.dev  ## Check style, types and the direction of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.dev servers compiled  ## Measure xpviz on a real API server, and print the table of docs/performance.md
	$(BIN)/python -m benchmarks $(ARGS)

screenshots: .venv/.dev  ## Take the pictures in the docs again
	$(BIN)/python -m docs.screenshots

servers: conda-servers promtool  ## Fetch the servers and tools that the tests run into .servers

conda-servers:
	@missing=; for name in $(PROGRAMS); do $(call found,$$name) || missing="$$missing $$name"; done; \
	[ -z "$$missing" ] && exit 0; \
	if [ -z "$(CONDA)" ]; then why="there is no micromamba, mamba or conda to fetch them with"; \
	elif "$(CONDA)" create -y -q -p "$(CURDIR)/.servers" --override-channels -c conda-forge $(SERVERS); \
	then exit 0; else why="fetching them failed"; fi; \
	echo "Not installed:$$missing; and $$why." >&2; $(SKIP_OR_FAIL)

# conda-forge lacks it. Debian's package is only unpacked, since installing it starts a Prometheus.
# Debian 13 gave promtool a package of its own. conda refuses a folder that has no conda-meta.
promtool: conda-servers
	@$(call found,promtool) && exit 0; \
	download=$$(mktemp -d); trap 'rm -r "$$download"' EXIT; \
	(cd "$$download" && { apt-get download -qq promtool || apt-get download -qq prometheus; }) 2>/dev/null && \
	mkdir -p .servers/conda-meta && \
	dpkg-deb --fsys-tarfile "$$download"/*.deb | tar -x -C .servers/ --strip-components=2 ./usr/bin/promtool && exit 0; \
	echo "Not installed: promtool; and apt-get could not fetch it. Run apt-get update, or put Prometheus's own on PATH." >&2; \
	$(SKIP_OR_FAIL)

# As an installation has it, even where Python is told to write no bytecode.
compiled: .venv/.runtime
	@$(BIN)/python -m compileall -q xpviz

# The build backend is pinned too, so that the packaging tests need no network.
pins: | $(BIN)/pip  ## Write requirements*.txt from pyproject.toml; ARGS=--upgrade moves the pins
	$(BIN)/python -m pip install -q uv
	$(PIN) -o requirements.txt
	echo hatchling | $(PIN) - -o requirements-dev.txt --extra dev -c requirements.txt

PIN = $(BIN)/uv pip compile -q --universal --python-version 3.11 --no-annotate \
	--custom-compile-command "make pins" $(ARGS) pyproject.toml

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "xpviz needs Python 3.11 or later: try make PYTHON=python3.11" >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.runtime: requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install -q --disable-pip-version-check -r requirements.txt -e .
	@touch $@

.venv/.dev: requirements-dev.txt .venv/.runtime
	$(BIN)/python -m pip install -q --disable-pip-version-check -r requirements-dev.txt
	@touch $@
