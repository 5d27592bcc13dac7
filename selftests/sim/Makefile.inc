# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
SIM_OBJS := $(patsubst %.c,$(B)/obj/%.o,$(wildcard selftests/sim/*.c) libnicam/core/tree.c)

$(B)/selftests/sim/sim_test: $(SIM_OBJS) $(FIRMWARE_OBJS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^
