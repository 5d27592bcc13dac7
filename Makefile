# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
VERSION := 0.1.0
SOVERSION := 0

B ?= build
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
BPF_CC ?= clang-19
KERNEL_TARBALL ?= /usr/src/linux-source-6.12.tar.xz

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wno-unused-parameter
IMAGE := $(B)/firmware/nicam.bpf.o
# Expanded late, since `make deps` may be what installs it.
PMIX_CPPFLAGS = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags-only-I pmix 2>/dev/null))
NICAM_CPPFLAGS := -std=gnu11 -D_GNU_SOURCE -DNICAM_VERSION='"$(VERSION)"' \
	-DNICAM_IMAGE_PATH='"$(IMAGE)"' -Iinclude -I. -Ifirmware/user -isystem $(B)/kselftest
COMPILE = $(CC) $(WARNINGS) $(NICAM_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP

objects = $(patsubst %.c,$(B)/obj/%.o,$(wildcard $(1)))
FIRMWARE_OBJS := $(call objects,firmware/*.c)
LIBRARY_OBJS := $(call objects,libnicam/*/*.c libnicam/*/*/*.c) $(FIRMWARE_OBJS)
LIBRARY := $(B)/lib/libnicam.so
TOOLS := $(addprefix $(B)/bin/nicam_,run pingpong barrier info cc)
SHMEM_TOOLS := $(addprefix $(B)/lib/nicam/bin/,oshcc oshc++ oshCC oshcxx oshrun)
EXAMPLES := $(patsubst %.c,$(B)/%,$(filter-out %.nic.c,$(wildcard examples/*.c)))

# Programs find the library beside them, in the build tree and where they are installed.
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^)
WITH_NICAM = -L$(B)/lib -lnicam -Wl,-rpath,'$$ORIGIN/$(1)/lib' -pthread -lm

all: $(LIBRARY) $(TOOLS) $(SHMEM_TOOLS) $(EXAMPLES) ## Build the library, the firmware image, the tools and the examples

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(sort $(filter-out %.d,$(MAKEFILE_LIST))) | expand -t 12

# Goals after deps must wait for it, even under -j.
ifneq ($(filter deps,$(MAKECMDGOALS)),)
.NOTPARALLEL:
endif
deps: ## Install the Debian packages that the other goals on the command line need
	@scripts/deps $(filter-out deps,$(MAKECMDGOALS))

demo: all ## Run the tools and Jacobi across two namespaces
	@scripts/demo $(B)

$(B)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

# The firmware crosses from file to file for every frame.
$(LIBRARY_OBJS): override CFLAGS += -fPIC -fvisibility=hidden -fno-semantic-interposition -fno-strict-aliasing
LTO ?= -flto=auto
$(LIBRARY_OBJS) $(LIBRARY).$(VERSION): override CFLAGS += $(LTO)
$(B)/obj/libnicam/core/reduce.o: override CFLAGS += -O3 -fno-fast-math -fno-trapping-math
# A switch returns on another stack, which a shadow stack forbids.
$(B)/obj/libnicam/csp/context.o: override CFLAGS += -fno-lto -fcf-protection=none
# No fused multiply-add, so that every instruction set gives the same bits.
$(call objects,libnicam/plane/*.c): override CFLAGS += -O3 -fno-lto -ffp-contract=off -fno-fast-math -fno-trapping-math
$(B)/obj/libnicam/job/pmix.o: NICAM_CPPFLAGS += $(PMIX_CPPFLAGS)
$(B)/obj/libnicam/port/bpf/embed.o: $(IMAGE)
$(B)/obj/libnicam/port/bpf/embed.o: override CFLAGS += -fno-lto

# Exit handlers and the relay's thread outlive every port, so dlclose() must not unload it.
# It is never unloaded, since it has a handler for exit().
$(LIBRARY).$(VERSION): $(LIBRARY_OBJS) libnicam/libnicam.map
	@mkdir -p $(@D)
	$(LINK) -shared -pthread -lm -Wl,-soname,libnicam.so.$(SOVERSION) \
		-Wl,--version-script=libnicam/libnicam.map -Wl,-z,nodelete

$(LIBRARY): $(LIBRARY).$(VERSION)
	ln -sf $(<F) $@.$(SOVERSION)
	ln -sf $(<F) $@

# The verifier allows eight nested calls, so only what is marked NICAM_VERIFIED may stay a call.
BPF_INLINE := -mllvm -inline-threshold=100000 -mllvm -inline-cold-callsite-threshold=100000
TRIPLET = $(subst -unknown-,-,$(subst -pc-,-,$(shell $(CC) -dumpmachine)))
BPF_CFLAGS = --target=bpf -mcpu=v3 -std=gnu11 -O2 -g -ffreestanding -fno-strict-aliasing \
	$(WARNINGS) -Iinclude -Ifirmware/bpf -idirafter /usr/include/$(TRIPLET) \
	$(if $(filter x86_64-%,$(TRIPLET)),-DNICAM_STORES_IN_ORDER)

$(IMAGE): firmware/bpf/image.c
	@mkdir -p $(@D) $(B)/obj
	$(BPF_CC) $(BPF_CFLAGS) $(BPF_WERROR) $(BPF_INLINE) \
		-fdebug-prefix-map=$(CURDIR)=. -MMD -MP -MF $(B)/obj/image.d -c -o $@ $<

$(B)/bin/nicam_info: $(B)/obj/tools/ports.o $(B)/obj/tools/ask.o
$(B)/bin/nicam_%: $(B)/obj/tools/%.o $(call objects,tools/options.c tools/samples.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(call WITH_NICAM,..)

# It finds the headers beside itself, as an installed copy does.
$(B)/bin/nicam_cc: tools/nicam_cc Makefile
	@mkdir -p $(@D)
	ln -sfnr include $(B)/include
	sed 's|@VERSION@|$(VERSION)|; s|@BPF_CC@|$(BPF_CC)|' $< >$@
	chmod +x $@

# Apart from the other tools, since Open MPI's have the same names.
$(B)/lib/nicam/bin/osh%: tools/oshcc | $(B)/bin/nicam_cc
	install -D $< $@

$(B)/lib/nicam/bin/oshrun: tools/oshrun
	install -D $< $@

$(B)/obj/%.nic.o: %.nic.c $(B)/bin/nicam_cc $(wildcard include/nicam/*.h examples/*.h selftests/*/*.h)
	@mkdir -p $(@D)
	CC='$(CC)' $(B)/bin/nicam_cc $(WARNINGS) $(BPF_WERROR) -o $@ $<

$(B)/examples/regions: LDLIBS = -lpng -lnetpbm
$(B)/examples/hash_table: $(B)/obj/examples/hash_table.nic.o
$(B)/examples/work_queue: $(B)/obj/examples/work_queue.nic.o
$(B)/examples/%: $(B)/obj/examples/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(call WITH_NICAM,..) $(LDLIBS)

driver: $(B)/driver/nicam.ko ## Build nicam.ko for the running kernel, or for KDIR

install: all ## Install under PREFIX, and DESTDIR if it is set
	install -D -m 755 -t "$(DESTDIR)$(PREFIX)/bin" $(TOOLS)
	install -D -m 755 -t "$(DESTDIR)$(PREFIX)/lib/nicam/bin" $(SHMEM_TOOLS)
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/include" include/*.h
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/include/mpp" include/mpp/*.h
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/include/nicam" include/nicam/*.h
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/lib" $(LIBRARY).$(VERSION)
	cp -P $(LIBRARY) $(LIBRARY).$(SOVERSION) "$(DESTDIR)$(PREFIX)/lib"
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/man/man7" man/nicam.7
	install -d "$(DESTDIR)$(PREFIX)/lib/pkgconfig"
	{ printf 'prefix=%s\nversion=%s\n' "$(subst $() ,\ ,$(PREFIX))" $(VERSION); cat libnicam/nicam.pc.in; } \
		>"$(DESTDIR)$(PREFIX)/lib/pkgconfig/nicam.pc"

clean: ## Remove the build directory
	rm -rf $(B)

include tools/run/Makefile.inc
include driver/Makefile.inc
include mpi/Makefile.inc
include fabric/Makefile.inc
include selftests/Makefile.inc
-include bench/Makefile.inc
-include scripts/lint.mk
-include $(shell find $(B)/obj -name '*.d' 2>/dev/null)

.PHONY: all help deps demo driver install clean
.SECONDARY:
.DELETE_ON_ERROR:
