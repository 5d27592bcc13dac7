// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * libpmix is loaded on first use, so that the library works where it is absent. It counts its
 * users, so Open MPI can share it. Only calls and layouts that all its releases have are used.
 */
#include <dlfcn.h>
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../port/optional.h"
#include "../port/report.h"
#include "../port/system.h"
#include "pmix.h"

#define LIBRARY "libpmix.so.2"

#define CALLS(X) X(Abort) X(Commit) X(Error_string) X(Fence) X(Finalize) X(Get) X(Init) X(Put)

static struct {
#define FIELD(name) typeof(&PMIx_##name) name;
	CALLS(FIELD)
#undef FIELD
} pmix;

static pmix_proc_t self;
static unsigned int gathers;

static int load(void)
{
#define NAME(name) "PMIx_" #name,
	static const char *const names[] = { CALLS(NAME) NULL };
#undef NAME

	if (nicam_optional_load(LIBRARY, names, &pmix))
		return 0;
	return nicam_report(
		NULL, -ELIBACC,
		"the launcher speaks PMIx, but %s; install libpmix, or add its directory to LD_LIBRARY_PATH",
		dlerror());
}

static int check(pmix_status_t status, const char *action)
{
	if (status == PMIX_SUCCESS)
		return 0;
	return nicam_report(NULL, -ECOMM, "cannot %s through PMIx: %s; has the job ended?", action,
			    pmix.Error_string(status));
}

static pmix_status_t get(pmix_rank_t rank, const char *key, pmix_value_t **value)
{
	pmix_proc_t owner = self;

	owner.rank = rank;
	return pmix.Get(&owner, key, NULL, 0, value);
}

/* The caller sleeps and holds no lock of ours, so the progress thread serves the port. */
static int pmix_barrier(struct nicam_job *job)
{
	return check(pmix.Fence(NULL, 0, NULL, 0), "wait for the other ranks");
}

/* Bytes that the owner did not put read as zeros, so that another release's version still shows. */
static int get_bytes(int owner, const char *key, u8 *bytes, size_t length)
{
	pmix_value_t *value;
	int error = check(get(owner, key, &value), "learn another rank's name");

	if (error)
		return error;
	memset(bytes, 0, length);
	if (value->type == PMIX_BYTE_OBJECT) {
		memcpy(bytes, value->data.bo.bytes, nicam_min(length, value->data.bo.size));
		free(value->data.bo.bytes);
	}
	free(value);
	return 0;
}

/* The fence brings every value to every node, or each get would cross the network. */
static int pmix_allgather(struct nicam_job *job, const void *mine, void *all, size_t length)
{
	pmix_info_t collect = { .key = PMIX_COLLECT_DATA,
				.value = { .type = PMIX_BOOL, .data.flag = true } };
	pmix_value_t value = { .type = PMIX_BYTE_OBJECT, .data.bo = { (char *)mine, length } };
	pmix_key_t key;
	int error;

	snprintf(key, sizeof(key), "nicam.%u", ++gathers);
	error = check(pmix.Put(PMIX_GLOBAL, key, &value) ?: pmix.Commit(), "publish our name");
	error = error ?: check(pmix.Fence(NULL, 0, &collect, 1), "exchange names");
	for (int rank = 0; !error && rank < job->size; rank++)
		error = get_bytes(rank, key, (u8 *)all + rank * length, length);
	return error;
}

static void pmix_leave(void)
{
	check(pmix.Finalize(NULL, 0), "leave the job");
}

static void pmix_abort(int status)
{
	pmix.Abort(status, "nicam_abort()", NULL, 0);
}

static const struct nicam_launcher pmix_launcher = {
	.allgather = pmix_allgather,
	.barrier = pmix_barrier,
	.leave = pmix_leave,
	.abort = pmix_abort,
};

/* libpmix starts a thread, which must not take the program's signals. */
static int connect_to_server(void)
{
	sigset_t before = nicam_signals_block();
	pmix_status_t status = pmix.Init(&self, NULL, 0);

	nicam_signals_restore(&before);
	if (status == PMIX_SUCCESS)
		return 0;
	return nicam_report(
		NULL, -ECONNREFUSED,
		"cannot reach the launcher that PMIX_NAMESPACE shows: %s; a rank must keep the launcher's user, network namespace and PMIX_ variables",
		pmix.Error_string(status));
}

int nicam_pmix_start(struct nicam_job *job)
{
	pmix_value_t *size;
	int error = load() ?: connect_to_server();

	error = error ?: check(get(PMIX_RANK_WILDCARD, PMIX_JOB_SIZE, &size), "count the ranks");
	if (error)
		return error;
	job->rank = (int)self.rank;
	job->size = (int)size->data.uint32;
	job->ops = &pmix_launcher;
	free(size);
	return 0;
}
