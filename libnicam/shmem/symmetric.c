// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The program's global and static variables, and the queries about symmetric objects. */
#include <link.h>
#include <stdlib.h>
#include <unistd.h>

#include "symmetric.h"

/*
 * A board's memory may be taken whole, and is copied for each fork(). So of a
 * larger stretch only so much at each end moves there, where the small
 * variables are likely to be. The middle is registered where it is.
 */
#define END_BYTES ((size_t)32 * 1024 * 1024)

#define STRETCHES_MAX 4

struct stretch {
	char *start, *end;
};

struct piece {
	struct nicam_mem mem;
	uint64_t *addresses; /* Each rank's, if it is registered. */
};

struct nicam_mem nicam_shmem_globals, nicam_shmem_image;
/* False if the PEs run different programs, and so have no symmetric globals. */
static bool is_one_program;

static struct dl_phdr_info program;
static struct piece pieces[3 * STRETCHES_MAX];
static size_t piece_count;

/* The first object is the program. Those in shared libraries are not symmetric. */
static int keep_program(struct dl_phdr_info *info, size_t size, void *unused)
{
	program.dlpi_addr = info->dlpi_addr;
	program.dlpi_phdr = info->dlpi_phdr;
	program.dlpi_phnum = info->dlpi_phnum;
	return 1;
}

static struct stretch stretch_of(const ElfW(Phdr) * header)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives a number */
	char *start = (char *)(program.dlpi_addr + header->p_vaddr);

	return (struct stretch){ start, start + header->p_memsz };
}

static char *page_of(char *byte)
{
	return byte - (uintptr_t)byte % getpagesize();
}

/* The loader protects the whole pages of RELRO, which starts a writable segment. */
static struct stretch writable_pages(const ElfW(Phdr) * load)
{
	struct stretch pages = stretch_of(load);

	for (int i = 0; i < program.dlpi_phnum; i++) {
		struct stretch relro = stretch_of(&program.dlpi_phdr[i]);

		if (program.dlpi_phdr[i].p_type == PT_GNU_RELRO && relro.start < pages.end &&
		    relro.end > pages.start)
			pages.start = relro.end;
	}
	return (struct stretch){ page_of(pages.start), page_of(pages.end + getpagesize() - 1) };
}

static size_t find_stretches(struct stretch *stretches)
{
	size_t count = 0;

	dl_iterate_phdr(keep_program, NULL);
	for (int i = 0; i < program.dlpi_phnum && count < STRETCHES_MAX; i++) {
		const ElfW(Phdr) *header = &program.dlpi_phdr[i];

		if (header->p_type != PT_LOAD)
			continue;
		/* They come in rising order. */
		nicam_shmem_image.base = nicam_shmem_image.base ?: stretch_of(header).start;
		nicam_shmem_image.size = stretch_of(header).end - (char *)nicam_shmem_image.base;
		if (!(header->p_flags & PF_W))
			continue;
		stretches[count] = writable_pages(header);
		count += stretches[count].start < stretches[count].end;
	}
	return count;
}

/* The same headers mean the same layout. */
static int agree_on_program(void)
{
	uint64_t digest = 0, most[2];
	int error;

	for (int i = 0; i < program.dlpi_phnum; i++)
		digest = (digest * 0x100000001b3 + program.dlpi_phdr[i].p_vaddr) * 0x100000001b3 +
			 program.dlpi_phdr[i].p_memsz;
	most[0] = digest;
	most[1] = ~digest;
	error = nicam_allreduce(nicam_world(the_port()), most, most, 2, NICAM_UINT64, NICAM_MAX);
	is_one_program = most[0] == ~most[1];
	return error;
}

static int share(char *start, char *end)
{
	return nicam_share(the_port(), start, end - start, &pieces[piece_count++].mem);
}

static int register_middle(char *start, char *end)
{
	struct piece *piece = &pieces[piece_count++];
	struct nicam_port *port = the_port();

	piece->addresses = nicam_shmem_scratch(nicam_size(port), sizeof(*piece->addresses));
	return nicam_register(port, start, end - start, &piece->mem) ?:
		       nicam_allgather(nicam_world(port), &piece->mem.address, piece->addresses,
				       sizeof(*piece->addresses));
}

int nicam_shmem_globals_start(void)
{
	struct stretch stretches[STRETCHES_MAX] = {};
	size_t count = find_stretches(stretches);
	int error = agree_on_program();

	for (size_t i = 0; i < count && !error && is_one_program; i++) {
		char *start = stretches[i].start, *end = stretches[i].end;

		if ((size_t)(end - start) <= 2 * END_BYTES) {
			error = share(start, end);
			continue;
		}
		error = share(start, start + END_BYTES) ?: share(end - END_BYTES, end);
		error = error ?: register_middle(start + END_BYTES, end - END_BYTES);
	}
	nicam_shmem_globals = pieces[0].mem;
	return error;
}

void nicam_shmem_globals_stop(void)
{
	while (piece_count)
		free(pieces[--piece_count].addresses);
	nicam_shmem_globals.size = 0;
	nicam_shmem_image.size = 0;
}

static const struct piece *piece_of(const void *object)
{
	for (const struct piece *piece = pieces; piece < &pieces[piece_count]; piece++) {
		if ((uintptr_t)object - (uintptr_t)piece->mem.base < piece->mem.size)
			return piece;
	}
	return NULL;
}

static bool is_pe(int pe)
{
	return pe >= 0 && pe < nicam_size(the_port());
}

struct nicam_addr nicam_shmem_find(const void *object, int rank)
{
	const struct piece *piece = piece_of(object);
	struct nicam_mem mem;

	if (!piece)
		return (struct nicam_addr){ NICAM_NOWHERE, 0 };
	mem = piece->mem;
	if (piece->addresses && is_pe(rank))
		mem.address = piece->addresses[rank];
	return nicam_at(&mem, (const char *)object - (char *)mem.base);
}

bool nicam_shmem_is_constant(const void *object, size_t length)
{
	for (int i = 0; i < program.dlpi_phnum && is_one_program; i++) {
		const ElfW(Phdr) *header = &program.dlpi_phdr[i];
		size_t offset = (uintptr_t)object - (uintptr_t)stretch_of(header).start;

		if ((header->p_type == PT_GNU_RELRO ||
		     (header->p_type == PT_LOAD && !(header->p_flags & PF_W))) &&
		    offset < header->p_memsz && length <= header->p_memsz - offset)
			return true;
	}
	return false;
}

void nicam_shmem_not_symmetric(const void *object)
{
	nicam_shmem_fatal("%p is not symmetric: it is neither from shmem_malloc() nor %s", object,
			  is_one_program ?
				  "a writable global or static variable of the main program" :
				  "can it be a global, since the PEs run different programs");
}

CALL(int, shmem_pe_accessible, int pe)
{
	return is_pe(pe) && (is_one_program || pe == nicam_rank(the_port()));
}

CALL(int, shmem_addr_accessible, const void *object, int pe)
{
	return is_pe(pe) && (try_place(object, pe).room || nicam_shmem_is_constant(object, 1));
}

/* An array could run from one piece into the next, and those are not next to each other here. */
CALL(void *, shmem_ptr, const void *object, int pe)
{
	if (!is_pe(pe) || !try_place(object, pe).room)
		return NULL;
	if (pe == nicam_rank(the_port()))
		return (void *)object;
	if (piece_count > 1 && piece_of(object))
		return NULL;
	return nicam_pointer(the_port(), pe, place_of(object, pe));
}
