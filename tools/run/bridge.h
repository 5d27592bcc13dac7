/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef RUN_BRIDGE_H
#define RUN_BRIDGE_H

/* Makes @count nodes whose links are ready to carry frames, or exits with the cause. */
void bridge_create(int count);

#endif
