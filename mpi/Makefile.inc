# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
MPI_LIBRARY := $(B)/lib/libnicam-mpi.so
MPI_OBJS := $(call objects,mpi/*.c)
OPEN_MPI_CPPFLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags ompi-c 2>/dev/null))

$(MPI_OBJS): override CPPFLAGS += $(OPEN_MPI_CPPFLAGS)
$(MPI_OBJS) $(MPI_LIBRARY).$(VERSION): private override CFLAGS += -fPIC -fvisibility=hidden $(LTO)

# -z defs fails on any direct use of MPI, which symbol.h explains.
$(MPI_LIBRARY).$(VERSION): $(MPI_OBJS) mpi/libnicam-mpi.map $(LIBRARY)
	$(LINK) -shared -Wl,-soname,libnicam-mpi.so.$(SOVERSION),--version-script=mpi/libnicam-mpi.map,-z,defs \
		$(call WITH_NICAM_IN,.) -ldl

install-mpi: $(MPI_LIBRARY)
	$(call install_library,$(MPI_LIBRARY))
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/include" mpi/nicam_mpi.h

ifneq ($(OPEN_MPI_CPPFLAGS),)
all: $(MPI_LIBRARY)
install: install-mpi
endif

.PHONY: install-mpi
