// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "pmi.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static void (*const readers[])(struct input *) = {
		fuzz_pmi_client,
		fuzz_pmi_relay,
		fuzz_pmi_server,
	};
	struct input input = { data, size };

	readers[take_byte(&input) % (sizeof(readers) / sizeof(*readers))](&input);
	return 0;
}
