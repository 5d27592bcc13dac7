# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
NIF_OBJS := $(call objects,tools/nif/*.c)
# A stand-in needs these layers. They are linked in, so that the launcher works wherever it is copied.
STAND_IN_OBJS := $(foreach layer,core job msg port,$(filter $(B)/obj/libnicam/$(layer)/%,$(LIBRARY_OBJS)))

$(B)/bin/nicam_run: $(call objects,tools/run/*.c) $(NIF_OBJS) $(STAND_IN_OBJS) $(FIRMWARE_OBJS)
	@mkdir -p $(@D)
	$(LINK) $(LTO) -pthread -lm
