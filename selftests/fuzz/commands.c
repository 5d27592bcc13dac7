// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A rank that posts any command, and writes anything to the memory that the firmware reads. */
#include "target.h"

static void post(struct nicam_port *port, struct input *input)
{
	struct nicam_command command;

	command.peer = take_near(input, 1, 1);
	command.slot = take_near(input, TARGET_SLOTS - 8, 1);
	command.length = take_near(input, take_byte(input) & 1 ? port->tx.slot_size : 64, 4);
	command.lane = take_near(input, 0, 1);
	command.flags = take_near(input, NICAM_COMMAND_SEND, 1);
	target_post(port, &command);
}

static void scribble(void *area, size_t size, struct input *input)
{
	u64 *word = (u64 *)area + take_near(input, take_byte(input), 1) % (size / sizeof(u64));

	*word = take_near(input, *word, 1ULL << take_byte(input) % 64);
}

static void scribble_on_port(struct nicam_port *port, struct input *input)
{
	struct nicam_mapped *mapped = port->mapped;
	u8 choice = take_byte(input) % (NICAM_RINGS + 3);

	if (choice < NICAM_RINGS)
		scribble(&mapped->inbox.rings[choice], offsetof(struct nicam_ring, bytes), input);
	else if (choice == NICAM_RINGS)
		scribble(mapped->inbox.route, sizeof(mapped->inbox.route), input);
	else if (choice == NICAM_RINGS + 1)
		scribble(mapped->nic, sizeof(mapped->nic), input);
	else
		scribble(mapped, offsetof(struct nicam_mapped, nic), input);
}

static void scribble_on_schedule(struct nicam_port *port, struct input *input)
{
	scribble(target_schedule(port), sizeof(struct nicam_schedule), input);
}

/* The transmit half writes a header there, and must believe nothing in it afterwards. */
static void scribble_on_slot(struct nicam_port *port, struct input *input)
{
	scribble(port->tx.slots + take_byte(input) * port->tx.slot_size, 64, input);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static target_step *const steps[] = {
		post,
		post,
		scribble_on_port,
		scribble_on_port,
		scribble_on_schedule,
		scribble_on_slot,
		target_receive,
		target_receive,
		target_send,
		target_wait,
		target_enter,
	};

	target_play(data, size, steps, sizeof(steps) / sizeof(*steps));
	return 0;
}
