# Each target installs what it needs. LINTEL_ASSETS names a folder of models and photos to use
# instead of downloading them.
export LINTEL_ASSETS := $(abspath $(or $(LINTEL_ASSETS),../shared))
PYTHON := .deps/venv/bin/python
# Three at a time on two cores, since many tests wait for a timer.
PYTEST := $(PYTHON) -m pytest -q -n 3
CTEST := ctest --output-on-failure --no-tests=error -j 2 --test-dir
TESTABLE = $(if $(wildcard .deps/venv/test.txt),ON,OFF)

.PHONY: build run demo demo-stop test quick lint sanitize fuzz soak trials bench calibrate reproduce package debs debs-arm64 release can-cross-build deps models clean
.NOTPARALLEL:

build: models
	cmake --preset release -DLINTEL_TESTS=$(TESTABLE) -DLINTEL_BENCHMARKS=$(TESTABLE) > /dev/null
	cmake --build build --target lintel-server lintel lintel-door lintel-eval

run: build
	build/bin/lintel-server --http-listen $(or $(LINTEL_HTTP_LISTEN),127.0.0.1:8480)

demo: build
	tools/demo/demo.sh

demo-stop:
	tools/demo/demo.sh stop

test: deps-test build
	cmake --build build
	$(CTEST) build
	$(PYTEST)

# Leaves out the long runs and PostgreSQL, and takes only the main paths through the real server.
quick: deps-test build
	cmake --build build
	GTEST_FILTER='-Increments.TenThousand*:*IoFault*:LiveProbeTest.*' $(CTEST) build
	$(PYTEST) -k "not postgresql" $(patsubst %,tests/e2e/test_%.py,cli door door_rules nightly_import people stream)

lint: deps-test deps-lint build
	tools/lint/lint.sh

# ASan and UBSan on everything, with the real server; TSan on the core, the pools and the calls. The
# replicas' tests are enough to cover PostgreSQL here.
sanitize: deps-test deps-lint models
	cmake --preset asan > /dev/null
	cmake --build build-asan
	ln -sfn ../build/share build-asan/share
	cmake --preset tsan > /dev/null
	@# One long suite would leave a core idle, so the next build runs beside it.
	$(CTEST) build-asan & tests=$$!; \
	  cmake --build build-tsan --target threads_test net_threads_test; built=$$?; \
	  wait $$tests && exit $$built
	LINTEL_BUILD=build-asan $(PYTEST) tests/e2e -m "not slow" -k "not postgresql"
	ln -sfn ../build/share build-tsan/share
	$(CTEST) build-tsan -R threads_test

fuzz: deps-test deps-lint deps
	cmake --preset fuzz > /dev/null
	cmake --build build-fuzz --target image_fuzzer record_fuzzer backup_fuzzer page_token_fuzzer sheet_fuzzer
	tests/fuzz/run.sh

soak: deps-test build
	GRPC_VERBOSITY=ERROR PYTHONPATH=tests/e2e:tools/setup $(PYTHON) tests/trials/soak.py

trials: deps-test build
	$(PYTHON) -m pytest -q -s tests/trials

# PARTS="scan start" runs only those.
bench: deps-test deps-bench build
	cmake --build build --target lintel-benchmarks
	PYTHONPATH=tools/setup $(PYTHON) tools/bench/bench.py $(PARTS)

# Rewrites the constants in models/.
calibrate: build
	tools/eval/calibrate.sh
	@$(MAKE) --no-print-directory models

reproduce: build
	tools/eval/reproduce.sh

package: debs
	$(PYTHON) -m pip wheel -q --no-deps -w build client/python

debs: build
	cd build && cpack

debs-arm64: can-cross-build deps-test deps-release debs
	tools/package/arm64.sh

# The packages, the wheel and the images, in build/release. Each is then run away from the checkout.
release: can-cross-build package debs-arm64
	tools/package/release.sh

can-cross-build:
	@[ "$$(id -u) $$(uname -m)" = "0 x86_64" ] || { echo "Run this as root, on an x86-64 machine." >&2; exit 1; }

deps: deps-build

# These groups install into the Python environment that deps-build makes.
deps-test deps-lint deps-bench deps-release: deps-build

deps-%:
	@tools/setup/deps.sh $*

models: deps
	@$(PYTHON) tools/setup/get_models.py build/share/lintel/models

clean:
	rm -rf build build-arm64 build-asan build-tsan build-fuzz
