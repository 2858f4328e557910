# The front door; CMake does the building. BUILD names the build folder, and CMAKE_FLAGS configures a new one.
BUILD ?= build
PREFIX ?= /usr/local
export ICHNAEA_BUILD := $(abspath $(BUILD))
MAKEFLAGS += --no-print-directory

.PHONY: all test clean

all: $(BUILD)/build.ninja
	@cmake --build $(BUILD)

$(BUILD)/build.ninja:
	@scripts/install-packages --check build || true
	cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING $(CMAKE_FLAGS)

# TESTS narrows the run, as in `make test TESTS=signal`.
test:
	@scripts/install-packages build test
	@$(MAKE) all
	@cmake --build $(BUILD) --target test-build
	@tests/run $(TESTS)

clean:
	rm -rf $(BUILD)
