# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
$(B)/selftests/csp/suite: $(call objects,$(addprefix selftests/csp/,channel.c process.c failure.c))
$(B)/selftests/csp/suite $(B)/selftests/csp/nodes: $(B)/%: $(B)/obj/%.o $(call objects,selftests/lib/case.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(call WITH_NICAM,../..)
