/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A fuzzer's run: its seed, its length, and an honest job beside it.
 *
 * NICAM_FUZZ_SECONDS sets the length, and SIGTERM cuts it short. NICAM_SEED gives each thread the
 * same random numbers again; how the threads and the driver interleave still varies.
 */
#ifndef NICAM_SELFTESTS_FUZZ_H
#define NICAM_SELFTESTS_FUZZ_H

#include <pthread.h>
#include <sys/random.h>

#include "process.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define PICK(...)                                      \
	({                                             \
		const u64 choices[] = { __VA_ARGS__ }; \
		choices[below(COUNT_OF(choices))];     \
	})

/* It fills whatever a fuzzed port must neither read nor write. */
#define FORBIDDEN 0xc9

#define HONEST_BYTES (4 * PAGE)

static __thread u64 random_state;
static bool interrupted;

static inline u64 random_word(void)
{
	u64 word = random_state += 0x9e3779b97f4a7c15;

	word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9;
	word = (word ^ word >> 27) * 0x94d049bb133111eb;
	return word ^ word >> 31;
}

static inline u32 below(u32 limit)
{
	return limit ? random_word() % limit : 0;
}

static inline bool one_in(u32 chances)
{
	return !below(chances);
}

/* Checks go wrong at their edges, which a uniform number never finds. */
static inline u64 awkward(u64 edge)
{
	return PICK(edge, edge, 0, 1ULL << below(64), random_word()) + below(19) - 9;
}

/* Mostly the sound value, and otherwise one near the edge of what is allowed. */
static inline u64 mostly(u32 chances, u64 sound, u64 edge)
{
	return one_in(chances) ? awkward(edge) : sound;
}

static inline void random_bytes(void *to, size_t length)
{
	for (size_t done = 0; done < length; done += sizeof(u64)) {
		u64 word = random_word();

		memcpy(to + done, &word,
		       length - done < sizeof(word) ? length - done : sizeof(word));
	}
}

/* The other bytes are the kernel's poison for unused objects, their padding, and free pages. */
static inline void check_for_leaks(const void *bytes, size_t length, const char *what)
{
	static const u8 telltales[] = { FORBIDDEN, 0x6b, 0x5a, 0xaa };

	for (size_t i = 0; i + sizeof(u64) <= length; i += sizeof(u64)) {
		u64 word = *(const u64 *)(bytes + i);

		for (size_t kind = 0; kind < COUNT_OF(telltales); kind++) {
			if (word == telltales[kind] * 0x0101010101010101ULL)
				errx(1, "%s holds %llx at %zu, which is not the port's", what, word,
				     i);
		}
	}
}

struct fuzz {
	u64 end_ms;
	struct raw_port a, b; /* The honest job. */
	u64 exchanges;
};

/* What a run must reach at least once. */
struct goal {
	const char *name;
	u64 count;
};

#define GOAL_INDEX(name) GOAL_##name,
#define GOAL_ENTRY(name) { #name, 0 },
#define REACH(name, times) nicam_fetch_add(&goals[GOAL_##name].count, times)

static inline void interrupt(int signal)
{
	nicam_store(&interrupted, true);
}

static inline void fuzz_begin(struct fuzz *fuzz)
{
	const char *seed = getenv("NICAM_SEED"), *seconds = getenv("NICAM_FUZZ_SECONDS");

	if (seed)
		random_state = strtoull(seed, NULL, 0);
	else
		MUST(getrandom(&random_state, sizeof(u32), 0) == sizeof(u32));
	*fuzz = (struct fuzz){};
	port_open(&fuzz->a, AF_INET6);
	port_open(&fuzz->b, AF_INET6);
	port_start(&fuzz->a);
	port_start(&fuzz->b);
	introduce(&fuzz->a, &fuzz->b, 0, LOOPBACK4);
	memset(fuzz->b.memory, FORBIDDEN, HONEST_BYTES);

	signal(SIGTERM, interrupt);
	printf("NICAM_SEED=%llu\n", random_state);
	fflush(stdout);
	fuzz->end_ms = now_ms() + (seconds ? strtod(seconds, NULL) : 2) * 1000;
}

/* Also leaves forbidden bytes in the driver's workspace, for a careless reply to give away. */
static inline void fuzz_check_honest_job(struct fuzz *fuzz)
{
	const u32 length = FRAME_SIZE - sizeof(struct nicam_header);

	MUST(!put_word(&fuzz->a, 0, AT(HONEST_BYTES), ++fuzz->exchanges));
	MUST(word_at(&fuzz->b, HONEST_BYTES) == fuzz->exchanges);
	pack_get(&fuzz->a, 0, AT(0), length);
	MUST(transact(&fuzz->a, 0, NICAM_COMMAND_FETCH).length == length);
	MUST(is_all(slot_data(&fuzz->a, 0), FORBIDDEN, length));
}

/* A slow machine gets more time to reach the goals. */
static inline bool fuzz_goes_on(const struct fuzz *fuzz, const struct goal *goals, size_t count)
{
	bool reached = true;

	for (size_t i = 0; i < count; i++)
		reached &= nicam_load(&goals[i].count) > 0;
	if (reached && nicam_load(&interrupted))
		return false;
	return now_ms() < fuzz->end_ms + (reached ? 0 : 3 * PATIENCE_MS);
}

/* Returns the program's status. The fuzzed ports must be closed. */
static inline int fuzz_end(struct fuzz *fuzz, const struct goal *goals, size_t count)
{
	int status = EXIT_SUCCESS;

	fuzz_check_honest_job(fuzz);
	MUST(is_all(fuzz->b.memory, FORBIDDEN, HONEST_BYTES));
	MUST(is_all(fuzz->b.memory + HONEST_BYTES + 8, 0, SEGMENT_BYTES - HONEST_BYTES - 8));
	MUST(is_all(fuzz->a.memory, 0, SEGMENT_BYTES));
	port_close(&fuzz->a);
	port_close(&fuzz->b);
	AWAIT(!pinned_bytes());

	for (size_t i = 0; i < count; i++) {
		printf("%s %llu%s", goals[i].name, goals[i].count, i + 1 < count ? ", " : "\n");
		if (goals[i].count)
			continue;
		warnx("the run never reached %s", goals[i].name);
		status = EXIT_FAILURE;
	}
	return status;
}

static inline int fuzz_main(void (*run_round)(struct fuzz *), const struct goal *goals,
			    size_t count)
{
	struct fuzz fuzz;

	fuzz_begin(&fuzz);
	while (fuzz_goes_on(&fuzz, goals, count))
		run_round(&fuzz);
	return fuzz_end(&fuzz, goals, count);
}

struct worker {
	void (*step)(void *argument);
	void *argument;
	u64 seed;
	bool stop;
	pthread_t thread;
};

static inline void *work(void *argument)
{
	struct worker *worker = argument;

	random_state = worker->seed;
	while (!nicam_load(&worker->stop))
		worker->step(worker->argument);
	return NULL;
}

/* Each worker repeats its step in a thread of its own, while this one runs the honest job. */
static inline void fuzz_round(struct fuzz *fuzz, struct worker *workers, size_t count)
{
	const struct timespec pace = { .tv_nsec = 5000000 };
	u64 end_ms = now_ms() + 500;

	for (size_t i = 0; i < count; i++) {
		workers[i].seed = random_word();
		MUST(!pthread_create(&workers[i].thread, NULL, work, &workers[i]));
	}
	while (now_ms() < end_ms) {
		fuzz_check_honest_job(fuzz);
		nanosleep(&pace, NULL);
	}
	for (size_t i = 0; i < count; i++)
		nicam_store(&workers[i].stop, true);
	for (size_t i = 0; i < count; i++)
		MUST(!pthread_join(workers[i].thread, NULL));
}

#endif
