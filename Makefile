# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
VERSION := 0.3.0
SOVERSION := 0

B ?= build
# One spelling, since the files of dependencies name their targets by it.
override B := $(patsubst $(CURDIR)/%,%,$(abspath $(B)))
PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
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
# The tools reach the library through this link, so they need no rebuilding for a PREFIX or LIBDIR.
SIGNPOST := lib/nicam/libnicam.so.$(SOVERSION)
TOOLS := $(addprefix $(B)/bin/nicam_,run pingpong barrier info cc)
SHMEM_TOOLS := $(addprefix $(B)/lib/nicam/bin/,oshcc oshc++ oshCC oshcxx oshrun)
EXAMPLES := $(patsubst %.c,$(B)/%,$(filter-out %.nic.c,$(wildcard examples/*.c)))

LINK = $(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^)
# The first takes the way from the output's directory to the library's, the second to the build's.
WITH_NICAM_IN = -L$(B)/lib -lnicam -Wl,-rpath,'$$ORIGIN/$(1)' -pthread -lm
WITH_NICAM = $(call WITH_NICAM_IN,$(1)/lib)

all: base $(EXAMPLES) ## Build the library, the firmware image, the tools and the examples

base: $(LIBRARY) $(B)/$(SIGNPOST) $(TOOLS) $(SHMEM_TOOLS) ## Build only the library and the tools, which link to no other library

help: ## List these targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' $(sort $(filter-out %.d,$(MAKEFILE_LIST))) | expand -t 12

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
$(B)/obj/libnicam/core/reduce.o: override CFLAGS += -O3 -fno-lto -fno-fast-math -fno-trapping-math
# A switch returns on another stack, which a shadow stack forbids.
$(B)/obj/libnicam/csp/context.o: override CFLAGS += -fno-lto -fcf-protection=none
# No fused multiply-add, so that every instruction set gives the same bits.
$(call objects,libnicam/plane/*.c): override CFLAGS += -O3 -fno-lto -ffp-contract=off -fno-fast-math -fno-trapping-math
# These hold VERSION.
$(call objects,libnicam/core/query.c tools/run/main.c): Makefile
$(B)/obj/libnicam/job/pmix.o: NICAM_CPPFLAGS += $(PMIX_CPPFLAGS)
$(B)/obj/libnicam/port/bpf/embed.o: $(IMAGE)
$(B)/obj/libnicam/port/bpf/embed.o: override CFLAGS += -fno-lto

# Exit handlers and the relay's thread outlive every port, so dlclose() must not unload it.
$(LIBRARY).$(VERSION): $(LIBRARY_OBJS) libnicam/libnicam.map
	@mkdir -p $(@D)
	$(LINK) -shared -pthread -lm -Wl,-soname,libnicam.so.$(SOVERSION) \
		-Wl,--version-script=libnicam/libnicam.map -Wl,-z,nodelete

$(B)/lib/%.so: $(B)/lib/%.so.$(VERSION)
	ln -sf $(<F) $@.$(SOVERSION)
	ln -sf $(<F) $@

$(B)/$(SIGNPOST): | $(LIBRARY)
	@mkdir -p $(@D)
	ln -sf ../$(@F) $@

# The verifier allows eight nested calls, so only what is marked NICAM_VERIFIED may stay a call.
BPF_INLINE := -mllvm -inline-threshold=100000 -mllvm -inline-cold-callsite-threshold=100000
TRIPLET = $(subst -unknown-,-,$(subst -pc-,-,$(shell $(CC) -dumpmachine)))
BPF_CFLAGS = --target=bpf -mcpu=v3 -std=gnu11 -O2 -g -ffreestanding -fno-strict-aliasing \
	$(WARNINGS) -Iinclude -Ifirmware/bpf -idirafter /usr/include/$(TRIPLET) -idirafter /usr/$(TRIPLET)/include \
	$(if $(filter x86_64-%,$(TRIPLET)),-DNICAM_STORES_IN_ORDER)

$(IMAGE): firmware/bpf/image.c
	@mkdir -p $(@D) $(B)/obj
	$(BPF_CC) $(BPF_CFLAGS) $(BPF_WERROR) $(BPF_INLINE) \
		-fdebug-prefix-map=$(CURDIR)=. -MMD -MP -MF $(B)/obj/image.d -c -o $@ $<

$(B)/bin/nicam_info: $(B)/obj/tools/ports.o $(B)/obj/tools/ask.o
$(B)/bin/nicam_%: $(B)/obj/tools/%.o $(call objects,tools/options.c tools/samples.c) $(LIBRARY) | $(B)/$(SIGNPOST)
	@mkdir -p $(@D)
	$(LINK) $(call WITH_NICAM_IN,../lib/nicam)

# It finds the headers beside itself, as an installed copy does.
$(B)/bin/nicam_cc: tools/nicam_cc Makefile
	@mkdir -p $(@D)
	ln -sfnr include $(B)/include
	sed 's|@VERSION@|$(VERSION)|; s|@BPF_CC@|$(BPF_CC)|' $< >$@
	chmod +x $@

# Apart from the other tools, since Open MPI's have the same names.
$(B)/lib/nicam/bin/osh%: tools/oshcc | $(B)/bin/nicam_cc $(B)/$(SIGNPOST)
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

# $(call install_library,LIBRARY), with its two links.
define install_library
install -D -m 644 -t "$(DESTDIR)$(LIBDIR)" $(1).$(VERSION)
cp -P $(1) $(1).$(SOVERSION) "$(DESTDIR)$(LIBDIR)"
endef

pc_escape = $(subst $() ,\ ,$(1))

install: install-base ## Install under PREFIX, with libraries in LIBDIR, and under DESTDIR if it is set

install-base: base
	$(if $(filter /%,$(firstword $(LIBDIR))),,$(error PREFIX and LIBDIR must be absolute paths))
	install -D -m 755 -t "$(DESTDIR)$(PREFIX)/bin" $(TOOLS)
	install -D -m 755 -t "$(DESTDIR)$(PREFIX)/lib/nicam/bin" $(SHMEM_TOOLS)
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/include" include/*.h
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/include/mpp" include/mpp/*.h
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/include/nicam" include/nicam/*.h
	$(call install_library,$(LIBRARY))
	ln -sf "$$(realpath --relative-to="$(DESTDIR)$(PREFIX)/lib/nicam" "$(DESTDIR)$(LIBDIR)")/$(notdir $(SIGNPOST))" \
		"$(DESTDIR)$(PREFIX)/$(SIGNPOST)"
	scripts/install-man "$(DESTDIR)$(PREFIX)/share/man" $(wildcard man/*.[137])
	printf 'prefix=%s\nlibdir=%s\nversion=%s\n' "$(call pc_escape,$(PREFIX))" "$(call pc_escape,$(LIBDIR))" $(VERSION) | \
		cat - libnicam/nicam.pc.in | install -D -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/nicam.pc"

# dpkg-buildpackage writes in the source tree and beside it, so it is given a copy. Our command line
# must not reach its make.
deb: ## Build Debian packages in build/deb
	rm -rf $(B)/deb
	mkdir -p $(B)/deb/source
	cp -a $(filter-out build $(B),$(wildcard *)) $(B)/deb/source
	cd $(B)/deb/source && env -u MAKEFLAGS -u B -u PREFIX -u LIBDIR -u DESTDIR dpkg-buildpackage --build=binary --no-sign

# These suites need no kselftest.h, which is slow to unpack.
arm64: ## Cross-build the library, the tools and two suites in build/arm64
	$(MAKE) B=$(B)/arm64 CC=aarch64-linux-gnu-gcc KSELFTEST= base \
		$(addprefix $(B)/arm64/selftests/,boards/suite csp/suite csp/nodes)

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

.PHONY: all base help deps demo driver install install-base deb arm64 clean
.SECONDARY:
.DELETE_ON_ERROR:
