# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
TEST_GEN_PROGS := reader_test
TEST_PROGS := nif_test.sh
TEST_GEN_FILES := node

include ../lib.mk
