# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
TEST_GEN_PROGS := sim_test
TEST_GEN_FILES := seeds

include ../lib.mk
