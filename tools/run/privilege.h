/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef RUN_PRIVILEGE_H
#define RUN_PRIVILEGE_H

/*
 * Gains the right to make and configure namespaces, through a user namespace if we lack it.
 * Programs that we execute then gain nothing from that. Exits with the cause if it cannot be had.
 */
void privilege_acquire(const char *flag);

#endif
