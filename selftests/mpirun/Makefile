# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
TEST_PROGS := mpirun_test.sh oshrun_test.sh
TEST_GEN_FILES := steps steps-openmpi steps-mpich

include ../lib.mk
