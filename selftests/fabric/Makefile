# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
TEST_PROGS := fabric_test.sh
TEST_GEN_FILES := suite mpi

include ../lib.mk
