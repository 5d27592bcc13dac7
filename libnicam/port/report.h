/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
#ifndef NICAM_REPORT_H
#define NICAM_REPORT_H

#include <nicam.h>

/* A macro, so that the compiler sees which value comes back. */
#define nicam_report(port, error, ...)        \
	({                                    \
		int reported_ = (error);      \
		nicam_say(port, __VA_ARGS__); \
		reported_;                    \
	})

/* Why a board cannot work. Whether that is worth printing is the caller's decision. */
struct nicam_reason {
	char text[256];
};

int nicam_explain(struct nicam_reason *reason, int error, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#endif
