# The front door; CMake does the building. BUILD names the build folder, and CMAKE_FLAGS configures a new one.
BUILD ?= build
PREFIX ?= /usr/local
export ICHNAEA_BUILD := $(abspath $(BUILD))
MAKEFLAGS += --no-print-directory

.PHONY: all demo test test-debug test-long test-programs test-vm test-distro test-viewer fuzz bench lint install uninstall deb bugbench clean

all: $(BUILD)/build.ninja
	@cmake --build $(BUILD)

$(BUILD)/build.ninja:
	@scripts/install-packages --check build || true
	cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING $(CMAKE_FLAGS)

# Installs what is missing from those lists in scripts/packages/, then builds.
define prepare
	@scripts/install-packages build $(1)
	@$(MAKE) all
endef

demo:
	$(call prepare)
	@examples/demo.sh $(BUILD)

# TESTS narrows the run, as in `make test TESTS=signal`.
test:
	$(call prepare,test)
	@cmake --build $(BUILD) --target test-build
	@tests/run $(TESTS)

# The behaviour tests, on a second build whose runtime checks its invariants.
test-debug:
	@scripts/install-packages build test
	@$(MAKE) all BUILD=$(BUILD)/debug CMAKE_FLAGS='$(CMAKE_FLAGS) -DICHNAEA_ASSERTIONS=ON'
	@ICHNAEA_BUILD=$(ICHNAEA_BUILD)/debug tests/run --suite behaviour $(TESTS)
	@ICHNAEA_BUILD=$(ICHNAEA_BUILD)/debug tests/run --suite forms test_features.Static. test_features.Musl.

test-long:
	$(call prepare,test)
	@ICHNAEA_CASES=400 tests/run --suite instructions
	@ICHNAEA_LONG=1 tests/run --suite behaviour test_endurance test_stress test_under_locks
	@ICHNAEA_LONG=1 tests/run --suite forms test_behaviour

test-programs:
	$(call prepare,test programs)
	@tests/programs/unpack-servers --clickhouse $(BUILD)/servers
	@tests/run --suite programs --jobs 4 $(TESTS)

# BENCH takes sections and options, as in `make bench BENCH='--quick access'`.
bench:
	$(call prepare,test programs bench)
	@tests/programs/unpack-servers $(BUILD)/servers
	@bench/run $(BENCH)

# The pkey backend on a machine without keys. The host compiles the programs, as emulation is slow, and two
# emulators share the tests.
test-vm:
	$(call prepare,test vm)
	@tests/run --suite behaviour test_native
	@tests/vm true
	@seq 2 | xargs -P2 -I{} tests/vm tests/run --suite behaviour --shard {}/2 \
		$(or $(TESTS),test_patched test_no_patch test_verdict test_rescue)

# DISTRO_FLAGS goes to tests/distro, as in `make test-distro DISTRO_FLAGS=--quick`.
test-distro:
	@tests/distro $(DISTRO_FLAGS)

test-viewer:
	$(call prepare,test viewer)
	@tests/run --suite viewer

# FUZZ_FLAGS goes to tests/fuzz/run, as in `make fuzz FUZZ_FLAGS='--scale 100 --seed 0 sealed'`.
fuzz:
	$(call prepare,test fuzz)
	@tests/fuzz/run $(FUZZ_FLAGS)

# FILES narrows the run, as in `make lint FILES=src/trace`.
lint:
	$(call prepare,test lint)
	@scripts/lint $(FILES)

# The environment carries PREFIX and DESTDIR, so that spaces and quotes in them survive.
export PREFIX
install: all
	@scripts/install $(BUILD)

uninstall: all
	@scripts/install --remove $(BUILD)

deb:
	$(call prepare,deb)
	@scripts/make-deb $(BUILD)

# CASES narrows the run, as in `make bugbench CASES=lost_update`.
bugbench:
	$(call prepare,test)
	@bugbench/run.py $(CASES)

clean:
	rm -rf $(BUILD)
