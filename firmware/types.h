/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The kernel's short names for fixed-width types, for the boards that are built without them. */
#ifndef NICAM_TYPES_H
#define NICAM_TYPES_H

#include <linux/types.h>

typedef __u8 u8;
typedef __u16 u16;
typedef __u32 u32;
typedef __u64 u64;
typedef __s32 s32;
typedef __s64 s64;

#endif
