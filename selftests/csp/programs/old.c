// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* In the manner of the transputer's programs. */
#include <stdio.h>

#include "conc.h"

static void add(Process *self, Channel *out, int a, int b, char c, long d, const char *e, short f,
		int g)
{
	ChanOutInt(out, a + b + c + (int)d + e[1] + f + g);
}

static Channel *first, *second;
static Process *adder;

int main(void)
{
	int start = Time();

	first = ChanAlloc();
	second = ChanAlloc();
	adder = ProcAlloc(add, 0, 8, second, 1, -2, 3, 4L, "ab", -5, 600);
	printf("node %d %d", _node_number, ProcSkipAlt(first, second, 0));
	ProcRun(adder);
	printf(" %d", ProcAlt(first, second, 0));
	printf(" %d", ChanInInt(second));
	ProcAfter(start + 20);
	printf(" %d\n", Time() - start > 20);
	return 0;
}
