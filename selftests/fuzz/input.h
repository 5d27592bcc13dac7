/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A fuzzer's input, taken piece by piece. Past its end, it reads as zeros. */
#ifndef FUZZ_INPUT_H
#define FUZZ_INPUT_H

#include <string.h>

#include "selftests/sim/world.h"

struct input {
	const u8 *next;
	size_t left;
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static inline u8 take_byte(struct input *input)
{
	if (!input->left)
		return 0;
	input->left--;
	return *input->next++;
}

static inline void take_bytes(struct input *input, void *to, size_t length)
{
	size_t count = length < input->left ? length : input->left;

	memcpy(to, input->next, count);
	memset((u8 *)to + count, 0, length - count);
	input->next += count;
	input->left -= count;
}

/* Any number at all. Those that differ from the usual one by a few steps take the fewest bytes. */
static inline u64 take_near(struct input *input, u64 usual, u64 step)
{
	u8 choice = take_byte(input);
	u64 any = 0;

	if (choice < 0x80)
		return usual;
	if (choice < 0xe0)
		return usual + (choice - 0xa0) * step;
	take_bytes(input, &any, choice < 0xf8 ? sizeof(u16) : sizeof(any));
	return choice < 0xf0 ? usual + any * step : any;
}

/* What one write to a stream brings: a line, or what comes before the next 0xfe. */
static inline size_t take_text(struct input *input, char *text, size_t room)
{
	size_t length = 0;

	while (input->left && length < room && (!length || text[length - 1] != '\n')) {
		u8 byte = take_byte(input);

		if (byte == 0xfe)
			break;
		/* A run of digits, so that a short input can overfill a buffer. */
		for (u32 run = byte == 0xff ? 16 * take_byte(input) : 0; run && length < room;
		     run--)
			text[length++] = '1';
		if (byte != 0xff)
			text[length++] = byte;
	}
	return length;
}

#endif
