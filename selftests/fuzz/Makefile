# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
TEST_PROGS := fuzz_test.sh
TEST_GEN_FILES := frames commands nif pmi

include ../lib.mk
