/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* libbpf, loaded on first use, so that the library works where it is absent. */
#ifndef NICAM_LIBBPF_H
#define NICAM_LIBBPF_H

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#define NICAM_LIBBPF_CALLS(X)               \
	X(bpf_link_create)                  \
	X(bpf_map__fd)                      \
	X(bpf_map__name)                    \
	X(bpf_map__reuse_fd)                \
	X(bpf_map__set_autocreate)          \
	X(bpf_map__set_max_entries)         \
	X(bpf_map_create)                   \
	X(bpf_map_delete_elem)              \
	X(bpf_map_update_elem)              \
	X(bpf_object__close)                \
	X(bpf_object__find_map_by_name)     \
	X(bpf_object__find_program_by_name) \
	X(bpf_object__load)                 \
	X(bpf_object__next_map)             \
	X(bpf_object__next_program)         \
	X(bpf_object__open_mem)             \
	X(bpf_prog_load)                    \
	X(bpf_program__fd)                  \
	X(bpf_program__name)                \
	X(bpf_program__set_autoload)        \
	X(bpf_program__set_log_buf)         \
	X(bpf_program__set_type)            \
	X(libbpf_num_possible_cpus)         \
	X(libbpf_set_print)

struct nicam_libbpf {
#define NICAM_LIBBPF_FIELD(name) typeof(&name) name;
	NICAM_LIBBPF_CALLS(NICAM_LIBBPF_FIELD)
#undef NICAM_LIBBPF_FIELD
};

/* NULL if it is absent or too old. */
const struct nicam_libbpf *nicam_libbpf(void);

/*
 * Bracket the loading of an object: libbpf prints nothing, and no signal
 * interrupts the verifier.
 */
void nicam_libbpf_hush(void);
void nicam_libbpf_unhush(void);

/* BPF_TCX_INGRESS, which Debian 12's headers are too old to name. */
#define NICAM_TCX_INGRESS 46

#endif
