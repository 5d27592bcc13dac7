# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
TEST_PROGS := man_test.sh links_test.sh guides_test.sh

include ../lib.mk
