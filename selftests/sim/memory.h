/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A mix's operations on memory. Each is done to the sender's shadow as it is issued. */
#ifndef SIM_MEMORY_H
#define SIM_MEMORY_H

#include "flow.h"

sim_issuer sim_issue_put, sim_issue_get, sim_issue_strided_put, sim_issue_strided_get;
sim_issuer sim_issue_atomic, sim_issue_count, sim_issue_stamp;

#endif
