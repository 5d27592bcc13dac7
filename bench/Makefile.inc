# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
PEER_SOURCES := bench/peer.h tools/samples.c tools/samples.h
PEER_BUILD = -std=gnu11 -D_GNU_SOURCE -I. $(WARNINGS) $(CFLAGS) -o $@ $(filter %.c,$^)

$(B)/bench/mpi-%: bench/mpi.c $(PEER_SOURCES)
	@mkdir -p $(@D)
	mpicc.$* $(PEER_BUILD)

$(B)/bench/shmem: bench/shmem.c $(PEER_SOURCES)
	@mkdir -p $(@D)
	oshcc $(PEER_BUILD)

bench: all $(addprefix $(B)/bench/,mpi-openmpi mpi-mpich shmem) ## Time nicam beside its peers; ROWS=PATTERN picks rows
	@NICAM_BUILD=$(abspath $(B)) bench/run

.PHONY: bench
