/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* BPF programs and maps, made with no library. */
#ifndef NICAM_SELFTESTS_PROGRAM_H
#define NICAM_SELFTESTS_PROGRAM_H

#include <errno.h>
#include <linux/bpf.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "raw_port.h"

static inline int load_program(enum bpf_prog_type type, const struct bpf_insn *code, size_t bytes)
{
	union bpf_attr attributes;
	int fd;

	memset(&attributes, 0, sizeof(attributes));
	attributes.prog_type = type;
	attributes.insns = (uintptr_t)code;
	attributes.insn_cnt = bytes / sizeof(*code);
	attributes.license = (uintptr_t)"";
	/* The verifier gives up when a signal is pending. */
	do
		fd = (int)syscall(SYS_bpf, BPF_PROG_LOAD, &attributes, sizeof(attributes));
	while (fd < 0 && errno == EAGAIN);
	return fd;
}

static inline int load_idle_program(enum bpf_prog_type type)
{
	const struct bpf_insn code[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
					 { .code = BPF_JMP | BPF_EXIT } };

	return load_program(type, code, sizeof(code));
}

/* It can be mapped. */
static inline int create_array(u32 entry_bytes, u32 entries)
{
	union bpf_attr attributes;

	memset(&attributes, 0, sizeof(attributes));
	attributes.map_type = BPF_MAP_TYPE_ARRAY;
	attributes.key_size = sizeof(u32);
	attributes.value_size = entry_bytes;
	attributes.max_entries = entries;
	attributes.map_flags = BPF_F_MMAPABLE;
	return (int)syscall(SYS_bpf, BPF_MAP_CREATE, &attributes, sizeof(attributes));
}

#endif
