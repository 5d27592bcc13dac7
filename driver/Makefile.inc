# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
KDIR ?= /lib/modules/$(shell uname -r)/build
CHECKPATCH ?= $(B)/checkpatch/checkpatch.pl

DRIVER_SOURCES := Kbuild $(wildcard driver/*.[ch] firmware/*.[ch] include/uapi/*.h) \
	include/nicam/nic_message.h
DRIVER_JOBS ?= $(shell nproc)

driver_kdir = $$(NICAM_BUILD=$(B) selftests/vm/run-guest --kernel $(1) --print-kdir)

# $(call driver_build,DIRECTORY,KDIR,OPTIONS). Kbuild writes beside its sources, so it is given a
# tree of links to them. Our command line must not reach it: VERSION, for one, is also the kernel's.
define driver_build
@rm -f $(1)/driver/*.[ch] $(1)/firmware/*.[ch] $(1)/include/uapi/*.h
@mkdir -p $(addprefix $(1)/,$(sort $(dir $(DRIVER_SOURCES))))
@for file in $(DRIVER_SOURCES); do ln -sfr $$file $(1)/$$file || exit; done
MAKEFLAGS= $(MAKE) -s -j$(DRIVER_JOBS) -C "$(2)" M=$(abspath $(1)) NICAM_VERSION=$(VERSION) $(3) modules
@touch $(1)/nicam.ko
endef

# $(call driver_configure,KDIR). The target changes only when the kernel or our version does, and
# what was built before then goes.
define driver_configure
@kdir="$(1)" && if [ ! -f "$$kdir/Module.symvers" ]; then \
	echo "nicam.ko: no kernel headers in '$$kdir'; install them, or set KDIR" >&2; exit 1; fi && \
config="$(VERSION) $$(realpath "$$kdir") $$(cksum <"$$kdir/Module.symvers")" && \
if [ "$$config" != "$$(cat $@ 2>/dev/null)" ]; then \
	rm -rf $(@D) && mkdir -p $(@D) && echo "$$config" >$@; fi
endef

$(B)/driver/config: driver-force
	$(call driver_configure,$(KDIR))

$(B)/driver/nicam.ko: $(B)/driver/config $(DRIVER_SOURCES)
	$(call driver_build,$(@D),$(KDIR))

.PRECIOUS: $(B)/driver-%/config
$(B)/driver-%/config: driver-force
	$(call driver_configure,$(call driver_kdir,$*))

$(B)/driver-%/nicam.ko: $(B)/driver-%/config $(DRIVER_SOURCES)
	$(call driver_build,$(@D),$(call driver_kdir,$*))

$(B)/driver-kasan/config: kasan-kernel

kasan-kernel:
	@selftests/vm/build-kernel $(KERNEL_TARBALL) $(B)/kasan

NICAM_FUZZ_SECONDS ?= 60
NICAM_KMEMLEAK ?= on

test-kasan: $(B)/driver-kasan/nicam.ko ## Test and fuzz the driver on a kernel with KASAN and lockdep, which it builds once
	@$(MAKE) -s build-tests TARGETS=vm
	@MAKEFLAGS= NICAM_BUILD=$(abspath $(B)) KSELFTEST_DIR=$(abspath $(B))/kselftest NICAM_KERNELS=kasan \
		NICAM_KMEMLEAK=$(NICAM_KMEMLEAK) NICAM_FUZZ_SECONDS=$(NICAM_FUZZ_SECONDS) selftests/run selftests/vm/vm_test.sh

# DKMS, udev and systemd-sysusers look under /usr, whatever PREFIX is.
DKMS_SOURCE = $(DESTDIR)/usr/src/nicam-$(VERSION)

install-driver: ## Install the driver's source for DKMS, its udev rule and its group, under DESTDIR if it is set
	for file in $(DRIVER_SOURCES); do install -D -m 644 $$file "$(DKMS_SOURCE)/$$file" || exit; done
	sed 's/@VERSION@/$(VERSION)/' driver/dkms.conf | install -m 644 /dev/stdin "$(DKMS_SOURCE)/dkms.conf"
	install -D -m 644 driver/nicam.rules "$(DESTDIR)/usr/lib/udev/rules.d/70-nicam.rules"
	install -D -m 644 driver/nicam.sysusers "$(DESTDIR)/usr/lib/sysusers.d/nicam.conf"

# Debian's headers come without it.
$(B)/checkpatch/checkpatch.pl:
	@mkdir -p $(@D)
	tar -xmf $(KERNEL_TARBALL) -C $(@D) --strip-components=2 --wildcards --no-wildcards-match-slash \
		'*/scripts/checkpatch.pl' '*/scripts/spelling.txt' '*/scripts/const_structs.checkpatch'

DRIVER_STRICT := W=1 KCFLAGS=-Werror
DRIVER_SPARSE := C=2 CF=-Wsparse-error

# Sparse gets the headers of its own age. checkpatch.pl leaves a cache in the directory it runs in.
lint-driver: $(CHECKPATCH)
	$(call driver_build,$(B)/lint/driver-6.12,$(call driver_kdir,6.12),$(DRIVER_STRICT))
	$(call driver_build,$(B)/lint/driver-6.1,$(call driver_kdir,6.1),$(DRIVER_STRICT) $(DRIVER_SPARSE))
	cd $(B)/lint/driver-6.12 && $(abspath $(CHECKPATCH)) --no-tree --strict --terse --show-types \
		--file $(wildcard driver/*.[ch])

.PHONY: driver-force install-driver kasan-kernel lint-driver test-kasan
