// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A queue of tasks that answers from the NIC. Build it with nicam_cc. */
#include <nicam/handler.h>

#include "work_queue.h"

NICAM_NIC_HANDLER(work_queue, struct queue, message, queue)
{
	const struct queue_request *request = (const void *)message->data;

	if (request->has_result) {
		queue->total += request->result;
		message->count = 1;
	}
	if (queue->taken == queue->added)
		return NICAM_NIC_DONE;
	return nicam_nic_reply(message, &queue->tasks[nicam_nic_index(queue->taken++, QUEUE_ROOM)],
			       sizeof(struct task));
}
