/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * For programs of cases, each of which runs on all ranks of one job:
 *
 *   PROGRAM [--list | CASE...]
 *
 * runs the named cases, or all that can share a job. Rank 0 prints "passed CASE" once every rank
 * has.
 */
#ifndef NICAM_CASE_H
#define NICAM_CASE_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* The case runs only when it is named, because it needs a job of its own. */
#define ALONE true

struct suite_case {
	const char *name;
	void (*run)(void);
	bool alone;
	struct suite_case *next;
};

void suite_add(struct suite_case *added);

#define CASE(name, ...)                                                                  \
	static void name(void);                                                          \
	__attribute__((constructor)) static void add_##name(void)                        \
	{                                                                                \
		static struct suite_case added = { #name, name, __VA_ARGS__ + 0, NULL }; \
		suite_add(&added);                                                       \
	}                                                                                \
	static void name(void)

extern int rank, size;

/* The ranks on either side, round the ring. */
extern int next, previous;

void suite_fail(const char *file, int line, const char *text, long long got, long long wanted)
	__attribute__((noreturn));

#define EQUAL(got, wanted)                                                        \
	do {                                                                      \
		long long got_ = (long long)(got), wanted_ = (long long)(wanted); \
		if (got_ != wanted_)                                              \
			suite_fail(__FILE__, __LINE__, #got, got_, wanted_);      \
	} while (0)
#define CHECK(condition) EQUAL(!!(condition), 1)
#define OK(call) EQUAL(call, 0)

/* Waits, outside the library, until the condition holds. */
#define EVENTUALLY(condition)                                                \
	for (double deadline_ = suite_now() + 60; !(condition); suite_nap()) \
	CHECK(suite_now() < deadline_)

double suite_now(void);
double suite_cpu_seconds(void);
void suite_nap(void);

/* This process's connected UDP sockets. */
int suite_senders(void);

/* Freed when the case ends. */
void *suite_buffer(size_t bytes);

void suite_fill(void *bytes, size_t length, uint64_t seed);
bool suite_matches(const void *bytes, size_t length, uint64_t seed);
bool suite_is_zero(const void *bytes, size_t length);

/* For main(). The first exits if it has listed the cases. settle() is a barrier, and tidies up. */
void suite_list_if_asked(int argc, char **argv);
void suite_run(int argc, char **argv, int own_rank, int ranks, void (*settle)(void));

static inline uint64_t suite_read(const uint64_t *word)
{
	return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}

#endif
