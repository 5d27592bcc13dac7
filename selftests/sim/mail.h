/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A mix's messages. The model is a queue of the records that each ring must
 * show, and a NIC handler that checks what has been applied before it runs.
 */
#ifndef SIM_MAIL_H
#define SIM_MAIL_H

#include "flow.h"

#define SIM_NIC_HANDLER 1

sim_issuer sim_issue_message, sim_issue_request, sim_issue_system, sim_issue_nic;

/* Once a message has begun, its other fragments come before any other operation. */
sim_issuer sim_issue_fragment;

/* Sets the rank's NIC handlers, and has it read its rings. */
void sim_mail_start(struct sim_rank *rank);

#endif
