# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
$(B)/selftests/nif/reader_test: $(NIF_OBJS)
