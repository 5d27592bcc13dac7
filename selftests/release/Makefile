# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
TEST_PROGS := libraries_test.sh install_test.sh deb_test.sh arm64_test.sh
TEST_NEEDS := selftests/boards/suite

include ../lib.mk
