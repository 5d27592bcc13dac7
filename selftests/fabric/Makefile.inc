# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
FABRIC_TESTS := $(B)/selftests/fabric
OPEN_MPI_LIBS := $(shell pkg-config --silence-errors --libs ompi-c)

$(B)/obj/selftests/fabric/%.o: override CFLAGS += $(FABRIC_CFLAGS)
$(B)/obj/selftests/fabric/mpi.o: override CPPFLAGS += $(OPEN_MPI_CPPFLAGS)

# A program that cannot be built is missing, and its tests say that they cannot run.
ifeq ($(HAVE_FABRIC),yes)
$(FABRIC_TESTS)/suite: $(call objects,$(addprefix selftests/,fabric/suite.c fabric/control.c fabric/transfer.c lib/case.c)) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(call WITH_NICAM,../..) $(FABRIC_LIBS)
else
$(FABRIC_TESTS)/suite: ;
endif

ifneq ($(OPEN_MPI_LIBS),)
$(FABRIC_TESTS)/mpi: $(call objects,selftests/fabric/mpi.c selftests/lib/case.c)
	@mkdir -p $(@D)
	$(LINK) -pthread $(OPEN_MPI_LIBS)
else
$(FABRIC_TESTS)/mpi: ;
endif
