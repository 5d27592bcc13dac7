# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
TEST_GEN_PROGS := reader_test

include ../lib.mk
