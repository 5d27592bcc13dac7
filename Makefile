# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
VERSION := 0.1.0
B ?= build

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wno-unused-parameter
NICAM_CPPFLAGS := -D_GNU_SOURCE -DNICAM_VERSION='"$(VERSION)"' -Iinclude -I.
COMPILE = $(CC) -std=gnu11 $(WARNINGS) $(NICAM_CPPFLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP

all: $(B)/bin/nicam_run

$(B)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

include tools/run/Makefile.inc
-include $(shell find $(B)/obj -name '*.d' 2>/dev/null)
