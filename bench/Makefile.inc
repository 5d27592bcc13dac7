# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
PEER_SOURCES := bench/peer.h bench/messages.h tools/samples.c tools/samples.h examples/hash_table.h
PEER_BUILD = -std=gnu11 -D_GNU_SOURCE -I. $(WARNINGS) $(CFLAGS) -o $@ $(filter %.c,$^)

$(B)/bench/mpi-%: bench/mpi.c $(PEER_SOURCES)
	@mkdir -p $(@D)
	mpicc.$* $(PEER_BUILD)

$(B)/bench/plane-%: bench/plane_mpi.c bench/planes.h $(PEER_SOURCES)
	@mkdir -p $(@D)
	mpicc.$* $(PEER_BUILD) -O3 -march=native

$(B)/bench/shmem-nicam: bench/shmem.c $(PEER_SOURCES) | all
	@mkdir -p $(@D)
	$(B)/lib/nicam/bin/oshcc $(PEER_BUILD)

$(B)/bench/shmem-openmpi: bench/shmem.c $(PEER_SOURCES)
	@mkdir -p $(@D)
	oshcc $(PEER_BUILD)

$(B)/bench/csp-go: bench/csp.go
	GOCACHE=$(abspath $(B))/go go build -o $@ $<

$(B)/bench/nicam: $(call objects,examples/hash_table.nic.c)
$(addprefix $(B)/bench/,nicam msg csp plane verbs flow start): $(B)/%: $(B)/obj/%.o $(call objects,tools/samples.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(call WITH_NICAM,..)

bench: all $(addprefix $(B)/bench/,nicam msg csp csp-go plane plane-openmpi plane-mpich mpi-openmpi mpi-mpich shmem-nicam shmem-openmpi) ## Time nicam beside its peers; ROWS=PATTERN picks rows
	@NICAM_BUILD=$(abspath $(B)) bench/run

bench-congestion: all $(B)/bench/flow ## Share a shaped link among senders and with TCP, and lose frames on it
	@NICAM_BUILD=$(abspath $(B)) bench/congestion

bench-start: all $(B)/bench/start ## Show start-up time and memory at 16, 64 and 256 ranks
	@echo '| Ranks | Nodes | Board | Start-up, ms | Resident, MiB a rank | BPF maps, MiB a node |'
	@echo '|---|---|---|---|---|---|'
	@for ranks in 16 64 256; do for board in bpf thread; do \
		NICAM_BOARD=$$board $(B)/bin/nicam_run -n $$ranks --nodes $$((ranks / 8)) $(B)/bench/start || exit; \
	done; done

.PHONY: bench bench-congestion bench-start

include bench/guest.mk
