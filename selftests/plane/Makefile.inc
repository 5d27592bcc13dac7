# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
$(B)/selftests/plane/suite: $(call objects,selftests/plane/*.c selftests/lib/case.c) $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(call WITH_NICAM,../..)
