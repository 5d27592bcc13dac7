# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
TEST_PROGS := csp_test.sh
TEST_GEN_FILES := suite nodes

include ../lib.mk
