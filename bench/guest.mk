# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
bench-guest: all $(KSELFTEST) $(B)/bench/mpi-openmpi $(B)/driver-6.12/nicam.ko ## Count the module's system calls and frames, in QEMU; ROWS=PATTERN picks rows
	@NICAM_BUILD=$(abspath $(B)) KSELFTEST_DIR=$(abspath $(B))/kselftest NICAM_ROWS='$(ROWS)' \
		NICAM_MODULE=$(abspath $(B))/driver-6.12/nicam.ko selftests/vm/run-guest --timeout 1800 bench/guest

bench-verbs: all $(B)/bench/verbs ## Count the verbs board's instructions, and time it beside perftest, in QEMU
	@NICAM_BUILD=$(abspath $(B)) selftests/vm/run-guest bench/soft-roce

.PHONY: bench-guest bench-verbs
