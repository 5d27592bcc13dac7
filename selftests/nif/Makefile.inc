# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
$(B)/selftests/nif/reader_test: $(NIF_OBJS)

$(B)/selftests/nif/node: $(B)/obj/selftests/nif/node.o $(LIBRARY)
	@mkdir -p $(@D)
	$(LINK) $(call WITH_NICAM,../..)
