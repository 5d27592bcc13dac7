/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Time, mappings, descriptors and threads, in the forms that the library uses. */
#ifndef NICAM_SYSTEM_H
#define NICAM_SYSTEM_H

#include <errno.h>
#include <nicam_board.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define container_of(pointer, type, member) ((type *)((char *)(pointer) - offsetof(type, member)))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

/* TSan would instrument the resolvers, which run before it has started. */
#if defined(__x86_64__) && !defined(__SANITIZE_THREAD__)
#define NICAM_VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define NICAM_VECTORISED
#endif

#define NICAM_MICROSECOND 1000ULL
#define NICAM_MILLISECOND 1000000ULL
#define NICAM_SECOND 1000000000ULL

static inline u64 nicam_min(u64 a, u64 b)
{
	return a < b ? a : b;
}

static inline u64 nicam_max(u64 a, u64 b)
{
	return a > b ? a : b;
}

static inline u64 nicam_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NICAM_SECOND + now.tv_nsec;
}

static inline struct timespec nicam_timespec(u64 time)
{
	return (struct timespec){ .tv_sec = time / NICAM_SECOND, .tv_nsec = time % NICAM_SECOND };
}

static inline void nicam_fence_all(void)
{
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
}

static inline void nicam_relax(void)
{
#if defined(__x86_64__)
	__builtin_ia32_pause();
#elif defined(__aarch64__)
	asm volatile("yield");
#endif
}

#define NICAM_CACHE_LINE 64
#define NICAM_PREFETCH_BYTES 8192
#define NICAM_PREFETCH_PIECE_MIN 1024

/*
 * For a frame's piece of what may be a large transfer. memcpy() takes so short a piece
 * from both ends, which hides from the processor that more will follow.
 */
static inline void nicam_prefetch_after(const void *piece, size_t length)
{
	if (length < NICAM_PREFETCH_PIECE_MIN)
		return;
	for (size_t offset = 0; offset < length; offset += NICAM_CACHE_LINE)
		__builtin_prefetch((const u8 *)piece + NICAM_PREFETCH_BYTES + offset);
}

/* Returns a descriptor or a negative errno. The pages are taken as they are touched. */
int nicam_memory_file(size_t size);

/*
 * Maps a file, or private zeroed pages if fd is -1. No child inherits it. NULL and
 * errno on failure.
 */
void *nicam_map(int fd, off_t offset, size_t size);

/* The same for a whole file. The alignment is a power of two, above the page size. */
void *nicam_map_aligned(int fd, size_t size, size_t alignment);

/* Both accept the value that means none. */
void nicam_unmap(void *base, size_t size);
void nicam_close(int fd);

/* Blocks all of the calling thread's signals, and returns the mask to restore. */
sigset_t nicam_signals_block(void);
void nicam_signals_restore(const sigset_t *before);

/* The thread takes no signal, since those are for the program's own. Returns 0 or -errno. */
int nicam_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

#endif
