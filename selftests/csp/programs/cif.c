// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <cif.h>
#include <stdio.h>

static void add_one(Process *self, Channel *in, Channel *out)
{
	int token;

	ChanInInt(in, &token);
	ChanOutInt(out, token + 1);
}

int main(void)
{
	Channel links[11];
	int i, token;

	for (i = 0; i < 11; i++)
		ChanInit(&links[i]);
	for (i = 0; i < 10; i++)
		ProcRun(ProcAlloc(add_one, 4096, 2, &links[i], &links[i + 1]));
	ChanOutInt(&links[0], 1);
	ChanInInt(&links[10], &token);
	printf("%d\n", token);
	return 0;
}
