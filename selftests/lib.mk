# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# Each directory of tests names its programs in kselftest's variables, and includes this file:
#   TEST_PROGS       scripts to run
#   TEST_GEN_PROGS   programs to build and run
#   TEST_GEN_FILES   programs to build for the others' use
#   TEST_NEEDS       what other directories build, relative to the build directory
# `make -C selftests/DIRECTORY run_tests` runs one directory.
COLLECTION := $(notdir $(CURDIR))
B ?= build
OUTPUT = $(B)/selftests/$(COLLECTION)

all:
	$(MAKE) -C ../.. build-tests TARGETS=$(COLLECTION)

run_tests:
	$(MAKE) -C ../.. test TARGETS=$(COLLECTION)

emit_tests:
	@echo $(addprefix $(OUTPUT)/,$(TEST_GEN_PROGS)) $(addprefix selftests/$(COLLECTION)/,$(TEST_PROGS))

emit_files:
	@echo $(addprefix $(OUTPUT)/,$(TEST_GEN_PROGS) $(TEST_GEN_FILES)) $(addprefix $(B)/,$(TEST_NEEDS))

.PHONY: all run_tests emit_tests emit_files
