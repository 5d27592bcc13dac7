# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
$(B)/bin/nicam_run: $(patsubst %.c,$(B)/obj/%.o,$(wildcard tools/run/*.c))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^
