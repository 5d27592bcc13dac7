# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
TEST_PROGS := vm_test.sh pair_test.sh verbs_test.sh dkms_test.sh
TEST_NEEDS := selftests/boards/suite selftests/shmem/suite selftests/vm/other_card.so
TEST_NEEDS += driver-6.12/nicam.ko driver-6.1/nicam.ko
TEST_NEEDS += $(patsubst ../%.c,selftests/%,$(wildcard ../driver/*.c))

include ../lib.mk
