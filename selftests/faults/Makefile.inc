# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
FAULTS := $(B)/selftests/faults
WORKLOAD_OBJS := $(call objects,$(addprefix selftests/,faults/workload.c faults/holdings.c lib/case.c))

$(B)/obj/selftests/faults/mpi.o: override CPPFLAGS += $(OPEN_MPI_CPPFLAGS)

$(addprefix $(FAULTS)/,cable confine gone): $(call objects,selftests/lib/case.c)

$(addprefix $(FAULTS)/,native shmem vchan): $(B)/%: $(B)/obj/%.o $(WORKLOAD_OBJS) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(call WITH_NICAM,../..)

$(FAULTS)/mpi: $(B)/obj/selftests/faults/mpi.o $(WORKLOAD_OBJS)
	@mkdir -p $(@D)
	$(LINK) $(OPEN_MPI_LIBS)
