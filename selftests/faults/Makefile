# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
TEST_PROGS := promises_test.sh faults_test.sh
TEST_GEN_FILES := native shmem mpi vchan cable confine gone

include ../lib.mk
