PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
# Releases that the tests fetch stay in the checkout, apart from your own cache.
TOOLS ?= $(CURDIR)/.tools
WITH_TOOLS := CANARY_CACHE="$(TOOLS)/cache" PATH="$(TOOLS)/node/bin:$$PATH"
UV := "$(BIN)/uv" --quiet
LOWEST := .tools/lowest
OLD_PYTESTS := .tools/pytest-6.2.5/pytest .tools/pytest-7.0.1/pytest
FAST_TESTS := -m pytest --numprocesses 3 --dist worksteal -m 'not live' --ignore tests/live

# Without bytecode, each worker compiles every module and test again, on every run.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: package bench demo test test-fast test-lowest test-live test-thorough lint record harnesses docs pictures

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	@# An older pip writes a launcher that is slow to start.
	"$(BIN)/python" -m pip install --quiet --disable-pip-version-check 'pip>=25.2'
	"$(BIN)/python" -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

# The linters stay out, since they need later releases of what canary needs too.
$(LOWEST)/installed: $(VENV)/installed
	$(UV) venv --clear --python "$(BIN)/python" $(LOWEST)
	$(UV) pip compile pyproject.toml --python $(LOWEST) --resolution lowest-direct --no-deps \
		--only-binary :all: --output-file $(LOWEST)/pins.txt
	$(UV) pip install --python $(LOWEST) --constraints $(LOWEST)/pins.txt --editable '.[test]'
	touch $@

# Every pytest in a person's environment loads canary's plugin, however old it is.
.tools/pytest-%/pytest: | $(VENV)/installed
	$(UV) pip install --python "$(BIN)/python" --target $(@D) pytest==$*

demo: $(VENV)/installed
	@if command -v npm >/dev/null; then \
		$(WITH_TOOLS) "$(BIN)/canary" probe claude-code@pinned; \
	else \
		echo "npm is not on PATH, so no real harness can be fetched. Running canary demo instead."; \
		echo; "$(BIN)/canary" demo; \
	fi

harnesses: $(VENV)/installed
	PATH="$(TOOLS)/python3.12/bin:$$PATH"; $(WITH_TOOLS) "$(BIN)/python" -m tools.fetch

test: harnesses $(OLD_PYTESTS)
	$(WITH_TOOLS) tools/isolated "$(BIN)/python" -m pytest --numprocesses 3 --dist worksteal -m 'not thorough'

test-fast: $(VENV)/installed $(OLD_PYTESTS)
	"$(BIN)/python" $(FAST_TESTS)

test-lowest: $(LOWEST)/installed $(OLD_PYTESTS)
	tools/isolated "$(CURDIR)/$(LOWEST)/bin/python" $(FAST_TESTS)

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
	$(if $(RELEASES),,$(WITH_TOOLS) tools/isolated "$(BIN)/python" -m tools.record_mods)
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
