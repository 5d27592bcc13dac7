/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The firmware, run by the library under the port's lock. This is the whole of
 * the thread board. Other boards use it for what they pass up, for the signals
 * that a rank sends itself and, if they have none, as their transmit half.
 */
#ifndef NICAM_HOSTED_H
#define NICAM_HOSTED_H

#include "port.h"

struct nicam_hosted {
	struct nicam_rx rx;
	struct nicam_datagram datagram;
	struct nicam_nic_message nic_message;
	u64 now;

	/* For system messages, whose answers are sent while rx may be in use. */
	struct nicam_rx system_rx;
	struct nicam_peer system_peer;

	/* Frames that the receive half has made, for one peer, and that can leave as one batch. */
	u32 out_peer;
	u32 out_count;
	u32 out_length;
	struct iovec out_frames[NICAM_BATCH_FRAMES];
	u8 out_bytes[NICAM_BATCH_BYTES] __attribute__((aligned(64)));
};

int nicam_hosted_start(struct nicam_port *port);
void nicam_hosted_stop(struct nicam_port *port);

/* Serves one datagram from the socket. False if there is none. */
bool nicam_hosted_receive(struct nicam_port *port, u64 now);

/* Serves a frame that has come another way. */
void nicam_hosted_serve(struct nicam_port *port, const struct nicam_endpoint *source,
			const struct nicam_frame *frame, u32 length, u64 now);

/* Brackets a direct call of the firmware. */
struct nicam_rx *nicam_hosted_begin(struct nicam_port *port);
void nicam_hosted_end(struct nicam_port *port);

/* For struct nicam_board. */
int nicam_hosted_open(struct nicam_port *port, struct nicam_reason *reason);
void nicam_hosted_close(struct nicam_port *port);
void nicam_hosted_post(struct nicam_port *port, struct nicam_conn *conn,
		       const struct nicam_command *command);
void nicam_hosted_doorbell(struct nicam_port *port, u64 now);
void nicam_hosted_farewell(struct nicam_port *port);
void nicam_hosted_send(struct nicam_port *port, struct nicam_conn *conn, struct iovec *frames,
		       u32 count, bool cautious);

/* Private memory for the parts of a port that a board does not provide. */
int nicam_hosted_map_state(struct nicam_port *port);
void nicam_hosted_unmap_state(struct nicam_port *port);
int nicam_hosted_map_slots(struct nicam_port *port);
void nicam_hosted_unmap_slots(struct nicam_port *port);

#endif
