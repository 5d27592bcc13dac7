# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
PROVIDER := $(B)/lib/libfabric/libnicam-fi.so
PROVIDER_OBJS := $(call objects,fabric/*.c)
FABRIC_CFLAGS := $(shell pkg-config --silence-errors --cflags libfabric)
FABRIC_LIBS := $(shell pkg-config --silence-errors --libs libfabric)

# Without the headers for providers, which some releases do not install, the provider is left out.
HAVE_FABRIC := $(if $(FABRIC_LIBS),$(shell $(CC) $(CPPFLAGS) $(FABRIC_CFLAGS) -E \
	-include rdma/providers/fi_log.h -x c /dev/null >/dev/null 2>&1 && echo yes))

$(PROVIDER_OBJS): override CFLAGS += -fPIC -fvisibility=hidden $(FABRIC_CFLAGS)

# libfabric unloads providers at exit, when an endpoint left open still has a progress thread.
$(PROVIDER): $(PROVIDER_OBJS) fabric/libnicam-fi.map $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-soname,$(@F),--version-script=fabric/libnicam-fi.map,-z,nodelete,-z,defs \
		$(call WITH_NICAM_IN,..) $(FABRIC_LIBS)

install-provider: $(PROVIDER)
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)/libfabric" $<

ifeq ($(HAVE_FABRIC),yes)
all: $(PROVIDER)
install: install-provider
endif

.PHONY: install-provider
