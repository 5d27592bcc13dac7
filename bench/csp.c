// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* nicam's side of the rows of processes and channels. csp.go has the same programs. */
#include <nicam/vchan.h>

#include "peer.h"

#define RING 255
#define LAPS 256

static struct nicam_channel links[RING + 1];

static void relay(void *argument)
{
	struct nicam_channel *in = argument;

	for (int token;;) {
		nicam_channel_receive(in, &token, sizeof(token));
		token++;
		nicam_channel_send(in + 1, &token, sizeof(token));
	}
}

static void drive_ring(const struct peer_run *run)
{
	size_t laps = LAPS + run->times;

	for (size_t i = 0; i < laps + run->times; i++) {
		int token = 0;

		if (i >= run->times) {
			nicam_channel_receive(&links[RING], &token, sizeof(token));
			if (token != RING)
				errx(1, "a token has passed %d processes", token);
		}
		token = 0;
		if (i < laps)
			nicam_channel_send(&links[0], &token, sizeof(token));
	}
}

/* TIMES tokens go round. The figure is for 1,000 communications. */
static double time_ring(const struct peer_run *run)
{
	static bool started;
	double start;

	for (int i = 0; i < RING && !started; i++)
		nicam_spawn(NULL, &(struct nicam_task){ .function = relay, .argument = &links[i] });
	started = true;
	start = samples_now_us();
	drive_ring(run);
	return (samples_now_us() - start) * 1000 / (double)((LAPS + run->times) * (RING + 1));
}

static void mark(void *argument)
{
	*(char *)argument = 1;
}

static double time_spawn(const struct peer_run *run)
{
	char *marks = calloc(run->times, 1);
	double start = samples_now_us(), time;
	struct nicam_group group = {};

	for (size_t i = 0; i < run->times; i++)
		nicam_spawn(&group,
			    &(struct nicam_task){ .function = mark, .argument = marks + i });
	nicam_join(&group);
	time = samples_now_us() - start;
	if (memchr(marks, 0, run->times))
		errx(1, "a process has not run");
	free(marks);
	return time;
}

/*
 * Agents roam a torus of cells. Each cell has a server process. In each step an agent asks the
 * nine cells around it who is there, is pushed away by those, and after a barrier tells the
 * servers of its move.
 */
#define SIDE 10
#define CELL 256
#define WORLD (SIDE * CELL)
#define CELL_ROOM 256

struct body {
	int id, x, y;
};

struct view {
	int count;
	struct body bodies[CELL_ROOM];
};

struct request {
	enum {
		LOOK,
		ENTER,
		LEAVE
	} kind;
	struct body body;
	struct nicam_channel *reply;
};

static struct nicam_channel cells[SIDE * SIDE];
static struct nicam_phase step;

static void serve_cell(void *channel)
{
	struct view *view = calloc(1, sizeof(*view));
	struct request request;

	for (;;) {
		int i = 0;

		nicam_channel_receive(channel, &request, sizeof(request));
		if (request.kind == LOOK) {
			nicam_channel_send(request.reply, &view, sizeof(struct view *));
			continue;
		}
		while (i < view->count && view->bodies[i].id != request.body.id)
			i++;
		if (i == CELL_ROOM)
			errx(1, "a cell is full");
		view->count += i == view->count;
		view->bodies[i] =
			request.kind == ENTER ? request.body : view->bodies[--view->count];
	}
}

static struct nicam_channel *cell_at(int x, int y)
{
	return &cells[(y + WORLD) % WORLD / CELL * SIDE + (x + WORLD) % WORLD / CELL];
}

static void ask(struct nicam_channel *cell, struct request request)
{
	nicam_channel_send(cell, &request, sizeof(request));
}

static struct body pushed(struct body self)
{
	struct nicam_channel reply = {};
	int push_x = 0, push_y = 0;

	for (int near = 0; near < 9; near++) {
		const struct view *view;

		ask(cell_at(self.x + (near % 3 - 1) * CELL, self.y + (near / 3 - 1) * CELL),
		    (struct request){ LOOK, self, &reply });
		nicam_channel_receive(&reply, &view, sizeof(struct view *));
		for (int i = 0; i < view->count; i++) {
			int x = (self.x - view->bodies[i].x + WORLD * 3 / 2) % WORLD - WORLD / 2;
			int y = (self.y - view->bodies[i].y + WORLD * 3 / 2) % WORLD - WORLD / 2;

			push_x += x * 1024 / (x * x + y * y + 1);
			push_y += y * 1024 / (x * x + y * y + 1);
		}
	}
	return (struct body){ self.id, (self.x + push_x % 16 + WORLD) % WORLD,
			      (self.y + push_y % 16 + WORLD) % WORLD };
}

static void roam(void *id)
{
	int number = (int)(intptr_t)id;
	struct body self = { number, number * 7919 % WORLD, number * 6007 / 3 % WORLD };

	for (struct body moved = self;;) {
		if (cell_at(moved.x, moved.y) != cell_at(self.x, self.y))
			ask(cell_at(self.x, self.y), (struct request){ LEAVE, self, NULL });
		ask(cell_at(moved.x, moved.y), (struct request){ ENTER, moved, NULL });
		self = moved;
		nicam_phase_sync(&step);
		moved = pushed(self);
		nicam_phase_sync(&step);
	}
}

/* One step of TIMES agents. */
static double time_agents(const struct peer_run *run)
{
	static bool started;
	double start;

	if (!started) {
		nicam_phase_enrol(&step, (int)run->times + 1);
		for (int i = 0; i < SIDE * SIDE; i++)
			nicam_spawn(NULL, &(struct nicam_task){ .function = serve_cell,
								.argument = &cells[i] });
		for (size_t i = 0; i < run->times; i++)
			nicam_spawn(NULL, &(struct nicam_task){ .function = roam,
								.argument = (void *)i });
	}
	started = true;
	start = samples_now_us();
	nicam_phase_sync(&step);
	nicam_phase_sync(&step);
	return samples_now_us() - start;
}

/* Between nodes 1 and 2, on handle 2. */
static double time_exchange(const struct peer_run *run)
{
	static struct nicam_channel *channel;
	static void *buffer;
	double start;

	channel = channel ?: nicam_vchan(2);
	buffer = buffer ?: peer_buffer(run);
	start = samples_now_us();
	if (!run->rank)
		nicam_channel_send(channel, buffer, run->bytes);
	nicam_channel_receive(channel, buffer, run->bytes);
	if (run->rank)
		nicam_channel_send(channel, buffer, run->bytes);
	return (samples_now_us() - start) / 2;
}

int main(int argc, char **argv)
{
	static const struct peer_op ops[] = { { "ring", time_ring },
					      { "spawn", time_spawn },
					      { "agents", time_agents },
					      { "exchange", time_exchange },
					      {} };
	struct peer_run run = { .rank = nicam_node_number() - 1, .size = 1 };

	peer_measure(&run, peer_parse(&run, ops, argc, argv));
	return 0;
}
