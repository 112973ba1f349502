PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
# Releases that the tests fetch stay in the checkout, apart from your own cache.
TOOLS ?= $(CURDIR)/.tools
WITH_TOOLS := CANARY_CACHE="$(TOOLS)/cache" PATH="$(TOOLS)/node/bin:$$PATH"

# Without bytecode, each worker compiles every module and test again, on every run.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: package bench demo test test-fast test-live test-thorough lint record harnesses docs pictures

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	@# An older pip writes a launcher that is slow to start.
	"$(BIN)/python" -m pip install --quiet --disable-pip-version-check 'pip>=25.2'
	"$(BIN)/python" -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

demo: $(VENV)/installed
	@if command -v npm >/dev/null; then \
		$(WITH_TOOLS) "$(BIN)/canary" probe claude-code@pinned; \
	else \
		echo "npm is not on PATH, so no real harness can be fetched. Running canary demo instead."; \
		echo; "$(BIN)/canary" demo; \
	fi

harnesses: $(VENV)/installed
	$(WITH_TOOLS) "$(BIN)/python" -m tools.fetch

test: harnesses
	$(WITH_TOOLS) tools/isolated "$(BIN)/python" -m pytest --numprocesses 3 --dist worksteal -m 'not thorough'

test-fast: $(VENV)/installed
	"$(BIN)/python" -m pytest --numprocesses 3 --dist worksteal -m 'not live' --ignore tests/live

test-live: harnesses
	$(WITH_TOOLS) tools/isolated "$(BIN)/python" -m pytest --numprocesses 3 --dist worksteal -m 'live and not thorough'

test-thorough: harnesses
	$(WITH_TOOLS) tools/isolated "$(BIN)/python" -m pytest --numprocesses 3 --dist worksteal -m thorough

lint: $(VENV)/installed
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy" --strict
	"$(BIN)/lint-imports" --no-cache

record: harnesses
	$(WITH_TOOLS) tools/isolated "$(BIN)/python" -m tools.record $(RELEASES)
	$(if $(RELEASES),,$(WITH_TOOLS) tools/isolated "$(BIN)/python" -m tools.record_audit)
	$(if $(RELEASES),,$(WITH_TOOLS) tools/isolated "$(BIN)/python" -m tools.record_traces)
	$(if $(RELEASES),,$(WITH_TOOLS) tools/isolated "$(BIN)/python" -m tools.record_payloads)
	$(if $(RELEASES),,$(WITH_TOOLS) tools/isolated "$(BIN)/python" -m tools.record_rewrites)
	$(MAKE) docs

docs: $(VENV)/installed
	"$(BIN)/canary" table --output TABLE.md
	"$(BIN)/python" -m tools.docs

pictures: $(VENV)/installed
	$(WITH_TOOLS) "$(BIN)/python" -m tools.fetch claude-code@pinned
	$(WITH_TOOLS) tools/isolated "$(BIN)/python" -m tools.pictures

# The `canary` command is a launcher that pip writes, and its speed depends on pip's release.
define install_wheel
	$(PYTHON) -m venv "$(TOOLS)/$(1)"
	"$(TOOLS)/$(1)/bin/python" -m pip install --quiet --disable-pip-version-check $(2)
	"$(TOOLS)/$(1)/bin/python" -m pip install --quiet --disable-pip-version-check --force-reinstall --no-deps .
endef

bench: $(VENV)/installed
	$(WITH_TOOLS) "$(BIN)/python" -m tools.fetch claude-code@pinned
	$(call install_wheel,new-pip,--upgrade pip)
	$(call install_wheel,old-pip,'pip==25.1.1')
	$(WITH_TOOLS) tools/isolated "$(BIN)/python" -m tools.bench \
		--venv "$(TOOLS)/new-pip" --venv "$(TOOLS)/old-pip" $(ROWS)

package: $(VENV)/installed
	$(WITH_TOOLS) "$(BIN)/python" -m tools.fetch claude-code@pinned
	CANARY_CACHE="$(TOOLS)/cache" PYTHON="$(PYTHON)" tools/try_package wheel git
