# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
TEST_PROGS := network_test.sh
TEST_NEEDS := selftests/boards/suite

include ../lib.mk
