# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
TARGETS ?= vm sim fuzz spin launcher nif mpirun boards shmem mpi fabric csp plane network faults tools docs release
KSELFTEST := $(B)/kselftest/kselftest.h

comma := ,
emit = $(foreach target,$(TARGETS),$(shell MAKEFLAGS= $(MAKE) -s -C selftests/$(target) B=$(B) emit_$(1)))

# Debian ships kselftest's harness only with the kernel's source.
$(KSELFTEST):
	@mkdir -p $(@D)
	tar -xmf $(KERNEL_TARBALL) -C $(@D) --strip-components=4 --wildcards --no-wildcards-match-slash \
		$(foreach file,kselftest.h kselftest_harness.h kselftest/ktap_helpers.sh,'*/tools/testing/selftests/$(file)')

$(call objects,selftests/*/*.c): | $(KSELFTEST)

$(B)/selftests/%: $(B)/obj/selftests/%.o
	@mkdir -p $(@D)
	$(LINK) -pthread

$(B)/selftests/boards/suite: $(call objects,selftests/boards/*.c selftests/lib/case.c examples/hash_table.nic.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(call WITH_NICAM,../..)

$(B)/selftests/shmem/suite: $(call objects,selftests/shmem/*.c selftests/lib/case.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(call WITH_NICAM,../..)

$(B)/selftests/vm/other_card.so: selftests/vm/other_card.c
	@mkdir -p $(@D)
	$(COMPILE) -fPIC -shared -o $@ $<

include selftests/sim/Makefile.inc
include selftests/fuzz/Makefile.inc
include selftests/mpi/Makefile.inc
include selftests/nif/Makefile.inc
include selftests/mpirun/Makefile.inc
include selftests/fabric/Makefile.inc
include selftests/csp/Makefile.inc
include selftests/plane/Makefile.inc
include selftests/faults/Makefile.inc

build-tests: all $(KSELFTEST)
	@$(MAKE) -s $(call emit,files) all

test: build-tests ## Run every suite, or those in TARGETS: sim fuzz spin launcher nif mpirun boards shmem mpi fabric csp plane network faults tools docs release vm
	@MAKEFLAGS= NICAM_BUILD=$(abspath $(B)) KSELFTEST_DIR=$(abspath $(B))/kselftest \
		selftests/run $(call emit,tests)

test-vm: ## Run the driver's tests and the boards' suite on Debian's kernels, in QEMU
	@$(MAKE) --no-print-directory test TARGETS=vm

# sanitized NAME FLAGS SUITES [OPTIONS]. Some tests load the library into others' programs, or crash on purpose.
sanitized = SANITIZE=$(2) PATH=$(abspath selftests/lib/sanitized):$$PATH \
	ASAN_OPTIONS=handle_segv=0:verify_asan_link_order=0$(4) \
	TSAN_OPTIONS=handle_segv=0:halt_on_error=1:suppressions=$(abspath selftests/lib/races.supp) \
	LSAN_OPTIONS=print_suppressions=0:suppressions=$(abspath selftests/lib/leaks.supp) \
	$(MAKE) --no-print-directory test B=$(B)/$(1) LTO= \
	CFLAGS='-O1 -g -fno-omit-frame-pointer -fno-sanitize-recover=all -fsanitize=$(2) -Wno-tsan' TARGETS='$(or $(ONLY),$(3))'

test-asan: ## Run the suites under ASan and UBSan, or those in ONLY
	@$(call sanitized,asan,address$(comma)undefined,sim launcher nif boards shmem csp plane network)

# Open MPI leaks from code that it has unloaded by then, which no suppression can name.
test-asan-mpi: ## The same for the suites that run MPI, without the search for leaks
	@$(call sanitized,asan,address$(comma)undefined,mpirun mpi fabric,:detect_leaks=0)

test-tsan: ## Run the suites that have threads under TSan
	@$(call sanitized,tsan,thread,boards shmem csp plane)

.PHONY: build-tests test test-vm test-asan test-asan-mpi test-tsan
