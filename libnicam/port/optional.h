/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Libraries that are loaded at run time, so that libnicam works where they are absent. */
#ifndef NICAM_OPTIONAL_H
#define NICAM_OPTIONAL_H

#include <stdbool.h>

#define NICAM_OPTIONAL_NAME(name) #name,

/*
 * Fills a structure of function pointers, one for each name up to NULL. False if
 * the library or one of them is missing.
 */
bool nicam_optional_load(const char *soname, const char *const *names, void *calls);

#endif
