# Every target sets up what it needs under .venvs/. BLENDER picks the bpy wheel: 4.2, 4.5 or 5.2.
BLENDER ?= 5.2
EXAMPLE ?= murmuration
WIDTH ?= 1280
# Debian keeps wine64 off the PATH.
WINE ?= $(or $(wildcard /usr/lib/wine/wine64),wine)
WINESERVER ?= $(or $(wildcard /usr/lib/wine/wineserver64),wineserver)

python-4.2 := 3.11
python-4.5 := 3.11
python-5.2 := 3.13
python-numpy := 3.11
python-lint := 3.13
python-usd := 3.13
python-conda := 3.13
python-windows := 3.11.16
testing := pytest==9.2.0 hypothesis==6.177.3
plotting := matplotlib==3.11.2 pillow==13.0.0
packages-4.2 := bpy==4.2.23 numpy==1.24.3 $(testing)
packages-4.5 := bpy==4.5.18 numpy==1.26.4 $(testing)
packages-5.2 := bpy==5.2.6 numpy==2.3.5 $(testing) $(plotting)
packages-numpy := numpy==1.24.3 $(testing)
packages-usd := usd-core==26.11 numpy==2.3.5
packages-gltf := gltf-validator@2.0.0-dev.3.10
packages-windows := $(packages-4.5)
packages-conda := py-rattler==0.28.0
packages-lint := ruff==0.17.8 mypy==2.5.0 import-linter==2.18 numpy==2.3.5 fake-bpy-module==20261026 $(plotting)

uv := .venvs/uv/bin/uv
python := .venvs/$(BLENDER)/bin/python
ready := .venvs/$(BLENDER)/ready
readers := .venvs/usd/ready .venvs/gltf/ready
windows := .venvs/windows/$(python-windows)
# The Blender tests that are about files, processes and exports.
windows-tests := export* followers heavy_sets linking modal_bake operators presets released_files tuning
windows-pytest = : | $(WINE) $(windows)/python.exe -m pytest -q -p no:cacheprovider $(1)
# Wine's services may outlive the tests and hold the pipe open, so they are ended.
in-wine = set -o pipefail; : | { $(WINE) $(windows)/python.exe -V; $(1); \
	status=$$?; $(WINESERVER) -k; exit $$status; } 2>&1 | cat
side-by-side = $(1) & first=$$!; $(2); second=$$?; wait $$first && [ $$second = 0 ]
# Lets uv find the Pythons that pyenv holds, where there is a pyenv.
export PYENV_VERSION ?= $(shell pyenv versions --bare 2>/dev/null | grep -E '^3\.1[13]\.' | paste -sd: -)

.PHONY: test test-long test-seeds test-versions test-windows lint zip demo bench field examples video gallery docs
.PRECIOUS: .venvs/%/ready

test: $(ready)
	$(MAKE) -j2 --output-sync solver-tests-$(BLENDER) blender-tests-$(BLENDER) MARKED="not long"

test-long: $(ready) $(readers)
	$(MAKE) -j2 --output-sync solver-tests-$(BLENDER) blender-tests-$(BLENDER) MARKED=long

test-seeds: $(ready)
	for seed in 1 2 3 4 5 6 7 8 9 10; do \
		FLOCK_SEED=$$seed $(python) -m pytest -q -p no:cacheprovider tests/solver || exit; \
	done

test-versions: .venvs/numpy/ready .venvs/4.2/ready .venvs/4.5/ready $(readers)
	$(MAKE) -j3 --output-sync solver-tests-numpy blender-tests-4.2 blender-tests-4.5

# numpy 1 on Windows makes default integers 32 bits wide. The overrides skip Wine's offers of .NET and a browser, and
# pick Microsoft's C and C++ runtimes. Wine needs a UTF-8 locale for names that are not ASCII, and Python under it needs
# pipes for input and output.
test-windows: SHELL := bash
test-windows: export WINEPREFIX := $(CURDIR)/.venvs/windows/wine
test-windows: export WINEPATH := $(CURDIR)/$(windows)/Library/bin
test-windows: export WINEDLLOVERRIDES := mscoree=;mshtml=;winemenubuilder.exe=;$\
	ucrtbase,concrt140,msvcp140,msvcp140_1,msvcp140_2,msvcp140_atomic_wait,vcruntime140,vcruntime140_1=n,b
test-windows: export WINEDEBUG := -all
test-windows: export LC_ALL := C.UTF-8
test-windows: $(windows)/installed
	@command -v $(WINE) >/dev/null || { echo "test-windows needs Wine: install wine64, or set WINE" >&2; exit 1; }
ifdef TESTS
	$(call in-wine,$(call windows-pytest,$(TESTS)))
else
	$(call in-wine,$(call side-by-side,$(call windows-pytest,--ignore tests/blender),$\
		$(call windows-pytest,$(windows-tests:%=tests/blender/test_%.py))))
endif

solver-tests-%:
	.venvs/$*/bin/python -m pytest -q -p no:cacheprovider -m "$(MARKED)" --ignore tests/blender

blender-tests-%:
	.venvs/$*/bin/python -m pytest -q -p no:cacheprovider -m "$(MARKED)" tests/blender

lint: .venvs/lint/ready build/stubs
	.venvs/lint/bin/ruff check .
	.venvs/lint/bin/ruff format --check .
	.venvs/lint/bin/mypy
	.venvs/lint/bin/lint-imports --no-cache --no-logo

build/stubs: scripts/type_stubs.py $(shell find flock_addon/shot flock_addon/blender -name '*.py') | .venvs/lint/ready .venvs/5.2/ready
	.venvs/5.2/bin/python -m scripts.type_stubs .venvs/lint/lib/python$(python-lint)/site-packages/bpy-stubs $@

zip: $(ready)
	$(python) -m scripts.build_zip dist

demo: $(ready)
	$(python) -m examples.demo out

examples: $(ready)
	$(python) -m examples out

video: $(ready)
	$(python) -m examples.video $(EXAMPLE) out --width $(WIDTH)

gallery: .venvs/5.2/ready
	.venvs/5.2/bin/python -m scripts.gallery_pictures docs
	.venvs/5.2/bin/python -m scripts.recipe_pictures docs/recipes
	.venvs/5.2/bin/python -m scripts.creature_pictures docs
	.venvs/5.2/bin/python -m scripts.landing_picture docs
	.venvs/5.2/bin/python -m scripts.follower_picture docs

docs: $(ready)
	$(python) -m scripts.settings_page > docs/settings.md

bench: $(ready)
	$(python) -m benchmarks

field: $(ready)
	$(python) -m benchmarks.field

$(uv):
	python3 -m venv .venvs/uv
	.venvs/uv/bin/pip install -q uv==0.13.15

$(windows)/python.exe: | .venvs/conda/ready
	.venvs/conda/bin/python -m scripts.windows_python $(python-windows) $(windows)

$(windows)/installed: Makefile | $(windows)/python.exe $(uv)
	$(uv) pip install -q --python .venvs/uv --python-platform windows --python-version $(python-windows) \
		--only-binary :all: --target $(windows)/Lib/site-packages $(packages-windows)
	touch $@

.venvs/gltf/ready: Makefile
	@command -v npm >/dev/null || { echo "The long tests need Node.js and npm, for Khronos's glTF validator" >&2; exit 1; }
	npm install --silent --no-save --ignore-scripts --prefix .venvs/gltf $(packages-gltf)
	touch $@

.venvs/%/ready: Makefile | $(uv)
	$(uv) venv -q --allow-existing --python $(python-$*) .venvs/$*
	$(uv) pip install -q --python .venvs/$* $(packages-$*)
	touch $@
