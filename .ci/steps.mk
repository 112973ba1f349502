# What CI does before the tests. Steps that do not need each other run side by side.
include Makefile

.PHONY: ready debian table first-harness wheel
ready: debian lint table harnesses wheel $(LOWEST)/installed $(OLD_PYTESTS)

debian:
	.ci/install bwrap:bubblewrap git:git jq:jq ip:iproute2 unshare:util-linux ps:procps \
		chromium:chromium chromium:fonts-liberation chromedriver:chromium-driver

.tools/node/bin/node:
	micromamba create -q -y -p "$(CURDIR)/.tools/node" -c conda-forge nodejs=22

# With a package cache of its own, since micromamba locks the one that it uses.
.tools/python/bin/python:
	CONDA_PKGS_DIRS="$(CURDIR)/.tools/packages" micromamba create -q -y -p "$(CURDIR)/.tools/python" -c conda-forge python pip

# For the harnesses that come from PyPI. It waits for Node, which uses the same package cache.
.tools/python3.12/bin/python: | .tools/node/bin/node
	micromamba create -q -y -p "$(CURDIR)/.tools/python3.12" -c conda-forge python=3.12

table: $(VENV)/installed
	"$(BIN)/canary" table --check

# The wheel needs only this one, and need not wait for the others.
first-harness: $(VENV)/installed .tools/node/bin/node
	$(WITH_TOOLS) "$(BIN)/python" -m tools.fetch claude-code@pinned

harnesses: first-harness .tools/python3.12/bin/python

# On the newest Python.
wheel: debian first-harness .tools/python/bin/python
	CANARY_CACHE="$(TOOLS)/cache" PYTHON="$(CURDIR)/.tools/python/bin/python" tools/try_package wheel
