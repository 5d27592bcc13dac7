# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
FUZZ_CC ?= clang-19
FUZZ_CFLAGS := -O1 -gline-tables-only -fno-strict-aliasing -fsanitize=fuzzer,address,undefined \
	-fno-sanitize-recover=all
FUZZERS := $(addprefix $(B)/selftests/fuzz/,frames commands nif pmi)
SECONDS ?= 600

fuzz_objects = $(patsubst %.c,$(B)/obj/fuzz/%.o,$(wildcard $(1)))

$(B)/obj/fuzz/%.o: %.c
	@mkdir -p $(@D)
	$(FUZZ_CC) $(WARNINGS) $(NICAM_CPPFLAGS) $(FUZZ_CFLAGS) -MMD -MP -c -o $@ $<

$(B)/selftests/fuzz/frames $(B)/selftests/fuzz/commands: $(call fuzz_objects,firmware/*.c \
	selftests/fuzz/forge.c selftests/fuzz/target.c selftests/sim/board.c selftests/sim/network.c \
	libnicam/core/tree.c)
$(B)/selftests/fuzz/nif: $(call fuzz_objects,tools/nif/*.c)
$(B)/selftests/fuzz/pmi: $(call fuzz_objects,selftests/fuzz/pmi_*.c libnicam/port/system.c)

$(FUZZERS): $(B)/%: $(B)/obj/fuzz/%.o $(call fuzz_objects,selftests/sim/world.c)
	@mkdir -p $(@D)
	$(FUZZ_CC) $(FUZZ_CFLAGS) -o $@ $^

fuzz: $(addprefix fuzz-,$(notdir $(FUZZERS))) ## Run each fuzzer for SECONDS, 600 by default

fuzz-%: $(B)/selftests/fuzz/%
	@selftests/fuzz/run-fuzzer $< $<.corpus -max_total_time=$(SECONDS)

.PHONY: fuzz
