// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Waits and tests, on one word or many. */
#include "layer.h"

enum quantity {
	ALL,
	ANY,
	SOME
};

struct watch {
	enum quantity quantity;
	/* Returns the sign of word i less its value. */
	int (*order)(struct watch *watch, size_t i);
	const void *words, *values;
	size_t count;
	size_t value_step; /* 0 if all words have one value. */
	const int *excluded;
	int compare;
	size_t *indices;

	size_t next; /* ALL: the words before it have held. ANY: where to start. */
	size_t result;
	uint64_t seen; /* The latest word. */
};

/* Where each search for any word starts, so that a series of them finds every one. */
static __thread size_t turn;

static bool is_watched(const struct watch *watch, size_t i)
{
	return !watch->excluded || !watch->excluded[i];
}

static bool holds(struct watch *watch, size_t i)
{
	int order = watch->order(watch, i);

	switch (watch->compare) {
	case SHMEM_CMP_EQ:
		return !order;
	case SHMEM_CMP_NE:
		return order;
	case SHMEM_CMP_GT:
		return order > 0;
	case SHMEM_CMP_GE:
		return order >= 0;
	case SHMEM_CMP_LT:
		return order < 0;
	case SHMEM_CMP_LE:
		return order <= 0;
	default:
		nicam_shmem_fatal("there is no comparison %d", watch->compare);
	}
}

static bool all_hold(struct watch *watch)
{
	while (watch->next < watch->count &&
	       (!is_watched(watch, watch->next) || holds(watch, watch->next)))
		watch->next++;
	watch->result = watch->next == watch->count;
	return watch->result;
}

/* A wait for any or some of no words is over too. */
static bool any_holds(struct watch *watch)
{
	size_t i = watch->count ? watch->next % watch->count : 0;
	bool empty = true;

	watch->result = SIZE_MAX;
	for (size_t left = watch->count; left--; i = i + 1 < watch->count ? i + 1 : 0) {
		if (!is_watched(watch, i))
			continue;
		if (holds(watch, i)) {
			watch->result = i;
			return true;
		}
		empty = false;
	}
	return empty;
}

static bool some_hold(struct watch *watch)
{
	bool empty = true;

	watch->result = 0;
	for (size_t i = 0; i < watch->count; i++) {
		if (!is_watched(watch, i))
			continue;
		if (holds(watch, i))
			watch->indices[watch->result++] = i;
		empty = false;
	}
	return empty || watch->result;
}

static int is_over(void *context)
{
	struct watch *watch = context;

	if (watch->quantity == ALL)
		return all_hold(watch);
	return watch->quantity == ANY ? any_holds(watch) : some_hold(watch);
}

static size_t look(struct watch *watch, bool waits)
{
	/* Not a fixed step, which calls on several arrays could fall in with. */
	if (watch->quantity == ANY) {
		turn = turn * 6364136223846793005 + 1442695040888963407;
		watch->next = turn >> 24;
	}
	if (waits) {
		must(nicam_wait_for(the_port(), is_over, watch));
	} else if (!is_over(watch)) {
		must(nicam_poll(the_port()));
		is_over(watch);
	}
	return watch->result;
}

#define ORDER(T, name, unused)                                                           \
	static int order##name(struct watch *watch, size_t i)                            \
	{                                                                                \
		T word = __atomic_load_n((const T *)watch->words + i, __ATOMIC_ACQUIRE); \
		T value = ((const T *)watch->values)[i * watch->value_step];             \
                                                                                         \
		watch->seen = word;                                                      \
		return (word > value) - (word < value);                                  \
	}
NICAM_SHMEM_SYNC(ORDER, )

#define WATCH(name, ...) \
	(&(struct watch){ .order = order##name, .words = words, .compare = compare, __VA_ARGS__ })
#define WATCH_ONE(name) WATCH(name, .count = 1, .values = &value)

/* A vector form's value is a pointer already. */
#define VALUES .values = &value
#define VALUES_vector .values = value, .value_step = 1
#define LOOK(name, vector, waits, ...) \
	look(WATCH(name, .count = count, .excluded = excluded, VALUES##vector, __VA_ARGS__), waits)

#define MANY(T, name, vector, Value)                                                           \
	CALL(void, shmem##name##_wait_until_all##vector, T *words, size_t count,               \
	     const int *excluded, int compare, Value value)                                    \
	{                                                                                      \
		LOOK(name, vector, true, .quantity = ALL);                                     \
	}                                                                                      \
	CALL(int, shmem##name##_test_all##vector, T *words, size_t count, const int *excluded, \
	     int compare, Value value)                                                         \
	{                                                                                      \
		return LOOK(name, vector, false, .quantity = ALL);                             \
	}                                                                                      \
	SEARCHES(T, name, vector, Value, _wait_until, true)                                    \
	SEARCHES(T, name, vector, Value, _test, false)
#define SEARCHES(T, name, vector, Value, verb, waits)                                              \
	CALL(size_t, shmem##name##verb##_any##vector, T *words, size_t count, const int *excluded, \
	     int compare, Value value)                                                             \
	{                                                                                          \
		return LOOK(name, vector, waits, .quantity = ANY);                                 \
	}                                                                                          \
	CALL(size_t, shmem##name##verb##_some##vector, T *words, size_t count, size_t *indices,    \
	     const int *excluded, int compare, Value value)                                        \
	{                                                                                          \
		return LOOK(name, vector, waits, .quantity = SOME, .indices = indices);            \
	}
#define WAITS(T, name, unused)                                               \
	CALL(void, shmem##name##_wait_until, T *words, int compare, T value) \
	{                                                                    \
		look(WATCH_ONE(name), true);                                 \
	}                                                                    \
	CALL(int, shmem##name##_test, T *words, int compare, T value)        \
	{                                                                    \
		return look(WATCH_ONE(name), false);                         \
	}                                                                    \
	CALL(void, shmem##name##_wait, T *word, T value)                     \
	{                                                                    \
		pshmem##name##_wait_until(word, SHMEM_CMP_NE, value);        \
	}                                                                    \
	MANY(T, name, , T)                                                   \
	MANY(T, name, _vector, const T *)
NICAM_SHMEM_SYNC(WAITS, )

CALL(void, shmem_wait, long *word, long value)
{
	pshmem_long_wait(word, value);
}

CALL(void, shmem_wait_until, long *word, int compare, long value)
{
	pshmem_long_wait_until(word, compare, value);
}

CALL(uint64_t, shmem_signal_wait_until, uint64_t *words, int compare, uint64_t value)
{
	struct watch *watch = WATCH_ONE(_uint64);

	look(watch, true);
	return watch->seen;
}

/* Programs spin on it, so it keeps the port moving. */
CALL(uint64_t, shmem_signal_fetch, const uint64_t *word)
{
	must(nicam_poll(the_port()));
	return __atomic_load_n(word, __ATOMIC_ACQUIRE);
}
