# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
$(B)/selftests/mpirun/steps: $(B)/obj/selftests/mpirun/steps.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(call WITH_NICAM,../..)

# Our headers come first, since Open MPI has a shmem.h too.
$(addprefix $(B)/selftests/mpirun/steps-,openmpi mpich): $(B)/selftests/mpirun/steps-%: \
		selftests/mpirun/steps.c $(LIBRARY)
	@mkdir -p $(@D)
	mpicc.$* $(WARNINGS) $(NICAM_CPPFLAGS) -DWITH_MPI $(CFLAGS) -o $@ $< $(call WITH_NICAM,../..)
