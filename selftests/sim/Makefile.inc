# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
SIM_PROGRAMS := selftests/sim/sim_test selftests/sim/seeds
SIM_OBJS := $(call objects,$(filter-out $(SIM_PROGRAMS:=.c),$(wildcard selftests/sim/*.c)) libnicam/core/tree.c)
FIRST_SEED ?= 1
SEEDS ?= 100000

$(addprefix $(B)/,$(SIM_PROGRAMS)): $(B)/%: $(B)/obj/%.o $(SIM_OBJS) $(FIRMWARE_OBJS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

simulate: $(B)/selftests/sim/seeds ## Check SEEDS simulated jobs against the model, from FIRST_SEED on
	@$< $(FIRST_SEED) $(SEEDS)

.PHONY: simulate
