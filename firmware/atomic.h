/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Atomic operations on a word, the same from the network and from the word's own node. */
#ifndef NICAM_ATOMIC_H
#define NICAM_ATOMIC_H

#include "wire.h"

/* Each returns the old value. An unknown code only reads. */
#define NICAM_DEFINE_ATOMIC(bits)                                                                \
	static inline u##bits nicam_atomic_apply##bits(u##bits *word, u32 code, u##bits operand, \
						       u##bits compare)                          \
	{                                                                                        \
		switch (code) {                                                                  \
		case NICAM_WIRE_ADD:                                                             \
			return nicam_fetch_add(word, operand);                                   \
		case NICAM_WIRE_AND:                                                             \
			return nicam_fetch_and(word, operand);                                   \
		case NICAM_WIRE_OR:                                                              \
			return nicam_fetch_or(word, operand);                                    \
		case NICAM_WIRE_XOR:                                                             \
			return nicam_fetch_xor(word, operand);                                   \
		case NICAM_WIRE_SWAP:                                                            \
			return nicam_swap(word, operand);                                        \
		case NICAM_WIRE_CAS:                                                             \
			return nicam_cas(word, compare, operand);                                \
		default:                                                                         \
			return nicam_acquire(word);                                              \
		}                                                                                \
	}

NICAM_DEFINE_ATOMIC(32)
NICAM_DEFINE_ATOMIC(64)

#endif
