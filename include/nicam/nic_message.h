/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What passes between the firmware and a NIC handler. */
#ifndef NICAM_NIC_MESSAGE_H
#define NICAM_NIC_MESSAGE_H

#include <linux/types.h>

#define NICAM_NIC_DATA_MAX 256
#define NICAM_NIC_REPLY_MAX 248

/* What a handler returns. */
#define NICAM_NIC_DONE 0
#define NICAM_NIC_PASS_UP 1 /* The host handler gets it, and answers. */

/* Whatever the sender did not fill in starts as zero. */
struct nicam_nic_message {
	__u32 source;
	__u32 length;
	__u64 data[NICAM_NIC_DATA_MAX / 8];

	/* For the handler to set. */
	__u64 reply[NICAM_NIC_REPLY_MAX / 8];
	__u64 count; /* Added to the handler's counter. */
	__u32 reply_length;

	__u32 outcome; /* Not the handler's: 1 + what it returned, or 0 if it has not run. */
};

/* In the kernel, each CPU has one message, in an entry of this size of the exchange map. */
#define NICAM_NIC_EXCHANGE_BYTES 1024

#endif
