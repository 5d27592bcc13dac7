/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * For the source of NIC handlers, which nicam_cc compiles twice: natively, and
 * to BPF for the kernel's verifier.
 *
 *	NICAM_NIC_HANDLER(add, struct total, message, total)
 *	{
 *		total->sum += message->data[0];
 *		return nicam_nic_reply(message, &total->sum, sizeof(total->sum));
 *	}
 *
 * That defines "const struct nicam_nic_handler add" for nicam_nic_handler_set().
 */
#ifndef NICAM_HANDLER_H
#define NICAM_HANDLER_H

#include <stddef.h>
#include <stdint.h>

#include "nic_message.h"

/* length must be a constant. Returns NICAM_NIC_DONE. */
#define nicam_nic_reply(message, from, length)                                            \
	__extension__({                                                                   \
		_Static_assert((length) <= NICAM_NIC_REPLY_MAX, "the reply is too long"); \
		__builtin_memcpy((message)->reply, from, length);                         \
		(message)->reply_length = (length);                                       \
		NICAM_NIC_DONE;                                                           \
	})

/*
 * An index below limit, which is a constant power of two, in a form that the
 * verifier can follow.
 */
#define nicam_nic_index(value, limit)                                                           \
	__extension__({                                                                         \
		_Static_assert(!((limit) & ((limit) - 1)), "the limit must be a power of two"); \
		uint64_t index_ = (value);                                                      \
		__asm__ volatile("" : "+r"(index_));                                            \
		index_ &((limit) - 1);                                                          \
	})

#define NICAM_NIC_BODY_(name, state_type, message, state)                   \
	static inline __attribute__((always_inline)) int nicam_body_##name( \
		struct nicam_nic_message *message, state_type *state)

#ifdef __bpf__

/* In the form that libbpf reads, without needing its headers: an array map that can be mapped. */
#define NICAM_NIC_MAP_(name, bytes)        \
	struct {                           \
		int (*type)[2];            \
		int (*key_size)[4];        \
		int (*value_size)[bytes];  \
		int (*max_entries)[1];     \
		int (*map_flags)[1 << 10]; \
	} name __attribute__((section(".maps"), used))

NICAM_NIC_MAP_(nicam_exchange, NICAM_NIC_EXCHANGE_BYTES);

static void *(*const nicam_bpf_map_lookup_elem)(void *map, const void *key) = (void *)1;
static __u32 (*const nicam_bpf_get_smp_processor_id)(void) = (void *)8;

#define NICAM_NIC_HANDLER(name, state_type, message, state)                                 \
	NICAM_NIC_MAP_(nicam_state_##name, sizeof(state_type));                             \
	NICAM_NIC_BODY_(name, state_type, message, state);                                  \
	int nicam_entry_##name(void *context);                                              \
	__attribute__((section("socket"), used)) int nicam_entry_##name(void *context)      \
	{                                                                                   \
		__u32 cpu = nicam_bpf_get_smp_processor_id(), zero = 0;                     \
		struct nicam_nic_message *message_ =                                        \
			nicam_bpf_map_lookup_elem(&nicam_exchange, &cpu);                   \
		state_type *state_ = nicam_bpf_map_lookup_elem(&nicam_state_##name, &zero); \
                                                                                            \
		(void)context;                                                              \
		if (message_ && state_)                                                     \
			message_->outcome = 1 + !!nicam_body_##name(message_, state_);      \
		return 0;                                                                   \
	}                                                                                   \
	NICAM_NIC_BODY_(name, state_type, message, state)

#else

#include <nicam.h>

#ifndef NICAM_NIC_IMAGE
#error "compile NIC handlers with nicam_cc"
#endif

__asm__(".pushsection .rodata\n"
	".balign 8\n"
	"nicam_nic_image_: .incbin \"" NICAM_NIC_IMAGE "\"\n"
	"nicam_nic_image_end_:\n"
	".popsection");
extern const char nicam_nic_image_[] __attribute__((visibility("hidden")));
extern const char nicam_nic_image_end_[] __attribute__((visibility("hidden")));

#define NICAM_NIC_HANDLER(name, state_type, message, state)                                    \
	NICAM_NIC_BODY_(name, state_type, message, state);                                     \
	static int nicam_entry_##name(struct nicam_nic_message *message_, void *state_)        \
	{                                                                                      \
		return nicam_body_##name(message_, state_);                                    \
	}                                                                                      \
	const struct nicam_nic_handler name = { #name, sizeof(state_type), nicam_entry_##name, \
						nicam_nic_image_, nicam_nic_image_end_ };      \
	NICAM_NIC_BODY_(name, state_type, message, state)

#endif
#endif
