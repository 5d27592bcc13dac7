# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
MPI_TEST_OBJS := $(call objects,selftests/mpi/*.c)

$(MPI_TEST_OBJS): override CPPFLAGS += $(OPEN_MPI_CPPFLAGS)

$(B)/selftests/mpi/suite-linked: private WITH_NICAM_MPI = -L$(B)/lib -lnicam-mpi -Wl,-rpath,'$$ORIGIN/../../lib'
$(B)/selftests/mpi/suite $(B)/selftests/mpi/suite-linked: $(MPI_TEST_OBJS) $(call objects,selftests/lib/case.c) $(MPI_LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(WITH_NICAM_MPI) $(shell pkg-config --libs ompi-c) -pthread -ldl
