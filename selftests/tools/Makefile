# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
TEST_PROGS := tools_test.sh

include ../lib.mk
