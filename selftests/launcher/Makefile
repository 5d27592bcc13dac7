# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
TEST_PROGS := run_test.sh
TEST_GEN_FILES := rank

include ../lib.mk
