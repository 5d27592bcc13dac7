# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
SOURCE_DIRS := bench driver examples fabric firmware include libnicam mpi selftests tools
C_FILES = $(shell find $(SOURCE_DIRS) -name '*.[ch]')
SCRIPTS = $(shell grep -rlE '^\#(!/bin/(ba)?sh|!/usr/bin/env bash| shellcheck shell=)' $(SOURCE_DIRS) scripts .ci)

PRODUCT_SOURCES := $(wildcard fabric/*.c firmware/*.c libnicam/*/*.c libnicam/*/*/*.c mpi/*.c tools/*.c tools/*/*.c examples/*.c)
TEST_SOURCES := $(wildcard selftests/*/*.c)
TIDY := clang-tidy-19 --quiet

lint: lint-format lint-shell lint-python lint-tidy lint-compilers lint-sparse lint-driver ## Run the linters and the type checks

format: ## Format the C sources
	clang-format-19 -i $(C_FILES)

lint-format:
	@clang-format-19 --dry-run -Werror $(C_FILES)

lint-shell:
	@shellcheck $(SCRIPTS)

lint-python:
	@mypy --strict --ignore-missing-imports --no-error-summary --cache-dir $(B)/mypy bench/*.py

lint-tidy: $(addprefix tidy/,$(PRODUCT_SOURCES) $(TEST_SOURCES) $(wildcard bench/*.c) firmware/bpf/image.c)

tidy/%: | $(KSELFTEST)
	@$(TIDY) $* -- $(NICAM_CPPFLAGS) $(TIDY_FLAGS) 2>&1 | { ! grep -v 'warnings* generated'; }

tidy/libnicam/job/pmix.c: TIDY_FLAGS = $(PMIX_CPPFLAGS)
tidy/bench/% tidy/mpi/% tidy/selftests/fabric/% tidy/selftests/faults/% tidy/selftests/mpi/% tidy/selftests/mpirun/%: TIDY_FLAGS = $(OPEN_MPI_CPPFLAGS)
tidy/%.nic.c: TIDY_FLAGS = -DNICAM_NIC_IMAGE='""'
tidy/firmware/bpf/%: NICAM_CPPFLAGS = $(BPF_CFLAGS)

lint-compilers:
	@for cc in gcc clang-19; do \
		$(MAKE) -s B=$(B)/lint/$$cc CC=$$cc LTO= CFLAGS='-O2 -Werror' BPF_WERROR=-Werror all || exit; \
	done

# The C library does not mark byte orders, and writes 0 for NULL, so only the driver is checked for those.
# sparse has no complex types, so it is shown those as atomic ones.
lint-sparse:
	@for file in $(filter-out %.nic.c,$(PRODUCT_SOURCES)); do \
		sparse -Wsparse-error -Wno-bitwise -Wno-non-pointer-null -D_Complex=_Atomic -D__STDC_NO_VLA__ $(NICAM_CPPFLAGS) -gcc-base-dir $$(gcc -print-file-name=) \
			$(PMIX_CPPFLAGS) $(OPEN_MPI_CPPFLAGS) -multiarch-dir $(TRIPLET) $$file || exit; \
	done

.PHONY: lint format lint-format lint-shell lint-python lint-tidy lint-compilers lint-sparse
