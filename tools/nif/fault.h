/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NIF_FAULT_H
#define NIF_FAULT_H

#include <errno.h>
#include <stdio.h>

#include "nif.h"

#define NIF_WHOLE_FILE ((struct nif_place){})

/* A macro, so that the compiler sees that it never yields 0. */
#define nif_fault(error, where, ...)                                         \
	({                                                                   \
		(error)->place = (where);                                    \
		snprintf((error)->text, sizeof((error)->text), __VA_ARGS__); \
		-EINVAL;                                                     \
	})

static inline int nif_no_memory(struct nif_error *error)
{
	*error = (struct nif_error){ .text = "there is not enough memory to read it" };
	return -ENOMEM;
}

#endif
