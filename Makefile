# The everyday commands. CMake and Ninja do the work; tools/setup.sh installs what is missing.

BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=

VENV := .deps/venv/bin
SOURCE_FOLDERS := $(wildcard bench examples include src tests)
CXX_FILES = $(shell find $(SOURCE_FOLDERS) -name '*.h' -o -name '*.c' -o -name '*.cpp' -o -name '*.cuh' -o -name '*.cu')

.PHONY: all test test-torch demo bench coverage lint format clean build-tools test-tools torch-tools lint-tools

all: $(BUILD)/build.ninja
	cmake --build $(BUILD) --parallel $(JOBS)

test: all test-tools
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error

# It needs micromamba, and downloads 4 GB.
test-torch: all torch-tools
	PATH="$(abspath $(BUILD)/bin):$$PATH" PYTHONPATH=python micromamba run --prefix $(abspath .deps/torch) \
	  pytest -p stuntgpu.pytest_plugin --stuntgpu-options='--gpu rtx5090 --count 2' tests/torch $(PYTEST_FLAGS)

demo bench coverage: $(BUILD)/build.ninja
	cmake --build $(BUILD) --parallel $(JOBS) --target $@

lint: lint-tools $(BUILD)/build.ninja
	@echo clang-format-19 --dry-run && clang-format-19 --dry-run --Werror $(CXX_FILES)
	$(VENV)/ruff check
	$(VENV)/ruff format --check
	$(VENV)/mypy --strict .
	cmake --build $(BUILD) --target api_lists
	run-clang-tidy-19 -p $(BUILD) -j $(JOBS) -quiet -extra-arg=-w

format: lint-tools
	@echo clang-format-19 -i && clang-format-19 -i $(CXX_FILES)
	$(VENV)/ruff check --fix-only
	$(VENV)/ruff format

clean:
	if [ -f $(BUILD)/CMakeCache.txt ]; then rm -rf $(BUILD); fi

$(BUILD)/build.ninja: | build-tools
	cmake -S . -B $(BUILD) -G Ninja $(CMAKE_FLAGS)

build-tools:
	@tools/setup.sh build

# After build-tools, since two calls of apt cannot run side by side.
test-tools torch-tools lint-tools: %-tools: build-tools
	@tools/setup.sh $*
