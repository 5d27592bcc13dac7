// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <sys/mman.h>

#include "system.h"

int nicam_memory_file(size_t size)
{
	int fd = memfd_create("nicam", MFD_CLOEXEC);
	int error;

	if (fd >= 0 && !ftruncate(fd, (off_t)size))
		return fd;
	error = -errno;
	nicam_close(fd);
	return error;
}

void *nicam_map(int fd, off_t offset, size_t size)
{
	void *base = mmap(NULL, size, PROT_READ | PROT_WRITE,
			  fd < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, fd, offset);

	if (base == MAP_FAILED)
		return NULL;
	madvise(base, size, MADV_DONTFORK);
	return base;
}

void *nicam_map_aligned(int fd, size_t size, size_t alignment)
{
	u8 *area = mmap(NULL, size + alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	size_t before = -(size_t)area % alignment;
	u8 *base = area + before;

	if (area == MAP_FAILED)
		return NULL;
	munmap(area, before);
	munmap(base + size, alignment - before);
	if (mmap(base, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED) {
		munmap(base, size);
		return NULL;
	}
	madvise(base, size, MADV_DONTFORK);
	return base;
}

void nicam_unmap(void *base, size_t size)
{
	if (base)
		munmap(base, size);
}

void nicam_close(int fd)
{
	if (fd >= 0)
		close(fd);
}

sigset_t nicam_signals_block(void)
{
	sigset_t all, before;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	return before;
}

void nicam_signals_restore(const sigset_t *before)
{
	pthread_sigmask(SIG_SETMASK, before, NULL);
}

int nicam_thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
	sigset_t before = nicam_signals_block();
	int error = pthread_create(thread, NULL, run, argument);

	nicam_signals_restore(&before);
	if (!error)
		pthread_setname_np(*thread, name);
	return -error;
}
