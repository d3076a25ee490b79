# Short names for the usual jobs. CMake does the building.

comma := ,
BUILD ?= build$(if $(SANITIZE),-$(subst $(comma),-,$(SANITIZE)))
PREFIX ?= /usr/local
SECONDS = 60
KDIR ?= /lib/modules/$(shell uname -r)/build

werror = $(if $(WERROR),-DHWTALLY_WERROR=$(WERROR))
build = scripts/build "$(BUILD)" -DHWTALLY_SANITIZE=$(SANITIZE) $(werror)

.PHONY: all demo arm64 test test-faults test-guest test-package fuzz lint format benchmark package
.PHONY: module wheel tables install clean help
# The jobs share one build folder, and each uses every core by itself.
.NOTPARALLEL:

all: ## Build the command, build/hwtally, and the libraries. Installs no package
	@$(build)

demo: ## Build, and count a real command
	@scripts/install-packages build simulator
	@$(build)
	"$(BUILD)/hwtally" stat -- sh -c 'tar -cf - lib cli | gzip -9 >/dev/null'

arm64: ## Build a static build-arm64/hwtally, with a cross compiler if need be
	@scripts/build-arm64 $(werror)

module: ## Build build-module/hwtally_bench.ko for bench --kernel. KDIR=DIR has the kernel's headers
	@scripts/build-module "$(KDIR)" build-module $(if $(WERROR),KCFLAGS=-Werror)

test: ## Run the tests. ONLY=regex picks some; SANITIZE=address,undefined checks more
	@scripts/install-packages build simulator test
	@$(build) -DBUILD_TESTING=ON
	@scripts/test "$(BUILD)" $(if $(ONLY),--tests-regex '$(ONLY)')

test-faults: ## Fail each allocation and system call in turn. ONLY=regex picks scenarios
	@scripts/install-packages build test
	@TARGETS=faulty scripts/build build-address-undefined -DBUILD_TESTING=ON \
		-DHWTALLY_SANITIZE=address,undefined $(werror)
	@python3 -B tests/faults/sweep.py build-address-undefined --only '$(ONLY)'

test-guest: ## Test on Linux's x86 and arm64 drivers, in QEMU. ONLY=regex picks SCENARIO/FILE
	@CMAKE_OPTIONS=$(werror) scripts/test-guest '$(ONLY)'

test-package: package wheel ## Check the packages, pip, FetchContent and a build with clang
	@scripts/install-packages test test-package
	bats --print-output-on-failure tests/package

fuzz: ## Fuzz each parser for SECONDS; 0 is a short seeded run. ONLY=regex picks some
	@scripts/install-packages build fuzz
	@scripts/fuzz build-fuzz '$(SECONDS)' '$(ONLY)'

lint: ## Check the format, compiler warnings, clang-tidy, shellcheck, flake8 and mypy
	@scripts/install-packages build test lint guest-x86
	@$(build) -DBUILD_TESTING=ON -DHWTALLY_WERROR=ON
	@scripts/lint "$(BUILD)"

format: ## Format the C sources in place
	@scripts/install-packages lint
	@scripts/sources c | xargs -d '\n' clang-format -i

benchmark: ## Measure speed beside floors and peers. ONLY=name picks benchmarks/name.sh
	@scripts/install-packages build simulator test benchmark
	@TARGETS="hwtally-cli benchmarks" $(build) -DBUILD_TESTING=ON
	@scripts/benchmark "$(BUILD)" $(ONLY)

wheel: ## Build the Python package's sdist and wheel in build-package/dist
	@scripts/install-packages build simulator wheel
	@scripts/wheel build-package/dist

package: ## Build Debian packages and a static tarball in build-package/dist
	@scripts/install-packages build simulator wheel package
	@scripts/package $(werror)

tables: ## Index Debian's linux-source, and pack it as hwtally-tables, in build-tables
	@scripts/install-packages build package
	@TARGETS=hwtally-cli $(build)
	@scripts/package-tables "$(BUILD)/hwtally" build-tables $(LINUX_SOURCE)

install: ## Install under PREFIX, by default /usr/local. DESTDIR is honoured
	@$(build) -DCMAKE_INSTALL_PREFIX="$(PREFIX)"
	cmake --install "$(BUILD)"

clean: ## Remove the build folders
	rm -rf build build-*/

help: ## Show this list
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "make %-12s %s\n", $$1, $$2 }' Makefile
