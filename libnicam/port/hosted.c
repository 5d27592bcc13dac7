// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>
#include <string.h>

#include "contact.h"
#include "firmware/receive.h"
#include "hosted.h"
#include "stream.h"

static size_t state_size(const struct nicam_port *port)
{
	return sizeof(struct nicam_state) + port->peer_room * sizeof(struct nicam_peer);
}

int nicam_hosted_map_state(struct nicam_port *port)
{
	port->state = nicam_map(-1, 0, state_size(port));
	if (!port->state)
		return -errno;
	port->peers = (u8 *)(port->state + 1);
	port->peer_stride = sizeof(struct nicam_peer);
	return 0;
}

void nicam_hosted_unmap_state(struct nicam_port *port)
{
	nicam_unmap(port->state, state_size(port));
	port->state = NULL;
}

int nicam_hosted_map_slots(struct nicam_port *port)
{
	port->slots = nicam_map(-1, 0, (size_t)port->slot_count * port->frame_size);
	port->tx.frames = calloc(port->slot_count, sizeof(*port->tx.frames));
	return port->slots && port->tx.frames ? 0 : -ENOMEM;
}

void nicam_hosted_unmap_slots(struct nicam_port *port)
{
	nicam_unmap(port->slots, (size_t)port->slot_count * port->frame_size);
	free(port->tx.frames);
	port->slots = NULL;
	port->tx.frames = NULL;
}

int nicam_hosted_open(struct nicam_port *port, struct nicam_reason *reason)
{
	port->mapped = nicam_map(-1, 0, sizeof(*port->mapped));
	if (!port->mapped || nicam_hosted_map_state(port) || nicam_hosted_map_slots(port))
		return nicam_explain(reason, -ENOMEM, "%s", strerror(ENOMEM));
	return 0;
}

void nicam_hosted_close(struct nicam_port *port)
{
	nicam_hosted_unmap_slots(port);
	nicam_hosted_unmap_state(port);
	nicam_unmap(port->mapped, sizeof(*port->mapped));
	port->mapped = NULL;
}

int nicam_hosted_start(struct nicam_port *port)
{
	port->state->key = port->identity.key;
	port->state->frame_size = port->frame_size;
	port->tx.ctx = port;
	port->tx.mapped = port->mapped;
	port->tx.slots = port->slots;
	port->tx.slot_count = port->slot_count;
	port->tx.slot_size = port->frame_size;
	port->tx.timeout = port->settings.timeout;
	port->hosted = nicam_map(-1, 0, sizeof(*port->hosted));
	return port->hosted ? 0 : -errno;
}

void nicam_hosted_stop(struct nicam_port *port)
{
	nicam_unmap(port->hosted, sizeof(*port->hosted));
}

struct nicam_state *nicam_board_state(struct nicam_port *port, struct nicam_rx *rx)
{
	return port->state;
}

struct nicam_mapped *nicam_board_mapped(struct nicam_port *port, struct nicam_rx *rx)
{
	return port->mapped;
}

struct nicam_peer *nicam_board_peer(struct nicam_port *port, struct nicam_rx *rx, u32 index)
{
	return index < port->peer_count ? nicam_port_peer(port, index) : NULL;
}

void *nicam_board_object(struct nicam_port *port, struct nicam_rx *rx, u64 address, u32 size)
{
	return nicam_segment_find(port->segments, port->node.index, address, size);
}

bool nicam_board_write(struct nicam_port *port, struct nicam_rx *rx, u64 address, const void *from,
		       u32 length)
{
	void *to = nicam_board_object(port, rx, address, length);

	if (to)
		memcpy(to, from, length);
	return to;
}

bool nicam_board_read(struct nicam_port *port, struct nicam_rx *rx, u64 address, void *to,
		      u32 length)
{
	const void *from = nicam_board_object(port, rx, address, length);

	if (!from)
		return false;
	nicam_prefetch_after(from, length);
	memcpy(to, from, length);
	return true;
}

void nicam_board_copy_in(void *area, u32 size, u32 offset, const void *from, u32 length)
{
	if (length)
		memcpy((u8 *)area + offset, from, length);
}

void nicam_board_copy_out(void *area, u32 size, u32 offset, void *to, u32 length)
{
	memcpy(to, (u8 *)area + offset, length);
}

u64 nicam_board_now(struct nicam_port *port)
{
	return nicam_now();
}

bool nicam_board_feedback(struct nicam_port *port, struct nicam_rx *rx,
			  const struct nicam_frame *frame, u32 length)
{
	nicam_tx_feedback(&port->tx, &port->entries[rx->peer].conn->tx, &frame->header, length,
			  port->hosted->now);
	return true;
}

static void flush_frames(struct nicam_port *port)
{
	struct nicam_hosted *hosted = port->hosted;

	if (hosted->out_count)
		port->board->send(port, port->entries[hosted->out_peer].conn, hosted->out_frames,
				  hosted->out_count, false);
	hosted->out_count = 0;
	hosted->out_length = 0;
}

static bool joins_batch(const struct nicam_hosted *hosted, u32 peer, u32 length)
{
	size_t size = hosted->out_frames[0].iov_len;

	return peer == hosted->out_peer && length <= size &&
	       hosted->out_length == hosted->out_count * size &&
	       hosted->out_count < NICAM_BATCH_FRAMES &&
	       hosted->out_length + length <= NICAM_BATCH_BYTES;
}

void nicam_board_send(struct nicam_port *port, struct nicam_rx *rx, u32 peer, u32 length)
{
	struct nicam_hosted *hosted = port->hosted;
	u8 *bytes;

	if (!joins_batch(hosted, peer, length))
		flush_frames(port);
	bytes = memcpy(&hosted->out_bytes[hosted->out_length], &rx->out, length);
	hosted->out_frames[hosted->out_count++] = (struct iovec){ bytes, length };
	hosted->out_length += length;
	hosted->out_peer = peer;
}

void nicam_board_transmit(struct nicam_port *port, struct nicam_tx_peer *peer,
			  struct nicam_tx_frame *const *frames, u32 count, bool cautious)
{
	struct iovec buffers[NICAM_BATCH_FRAMES];

	for (u32 i = 0; i < count; i++)
		buffers[i] = (struct iovec){ frames[i]->data, frames[i]->length };
	port->board->send(port, container_of(peer, struct nicam_conn, tx), buffers, count,
			  cautious);
}

void nicam_hosted_send(struct nicam_port *port, struct nicam_conn *conn, struct iovec *frames,
		       u32 count, bool cautious)
{
	nicam_socket_send(&port->socket, &conn->path, frames, count, cautious);
}

void nicam_hosted_post(struct nicam_port *port, struct nicam_conn *conn,
		       const struct nicam_command *command)
{
	nicam_tx_post(&port->tx, &conn->tx, command);
}

void nicam_hosted_doorbell(struct nicam_port *port, u64 now)
{
	nicam_tx_run(&port->tx, now);
}

struct nicam_rx *nicam_hosted_begin(struct nicam_port *port)
{
	nicam_receive_begin(&port->hosted->rx);
	return &port->hosted->rx;
}

void nicam_hosted_end(struct nicam_port *port)
{
	struct nicam_rx *rx = &port->hosted->rx;

	/* That disarms every waiter, so each must look again. */
	if (nicam_receive_end(port, rx))
		port->events |= NICAM_EVENTS_ALL;
	flush_frames(port);
	port->events |= rx->events;
	if (rx->events)
		nicam_note_activity(port);
}

void nicam_hosted_farewell(struct nicam_port *port)
{
	for (u32 index = 0; index < port->peer_count; index++) {
		if (port->entries[index].conn)
			nicam_receive_farewell(port, &port->hosted->rx, index);
	}
	flush_frames(port);
}

/* What a kernel board sends its own socket to wake the rank. */
static bool is_wake_up(const struct nicam_buffer *buffer)
{
	static const struct nicam_header zeros;

	return buffer->length == sizeof(zeros) && !memcmp(buffer->bytes, &zeros, sizeof(zeros));
}

/* A step of first contact is left to the caller. */
static int serve_frame(struct nicam_port *port, struct nicam_rx *rx,
		       const struct nicam_frame *frame, u32 length)
{
	int verdict = nicam_receive(port, rx, frame, length);

	if (unlikely(verdict == NICAM_STRAY) &&
	    nicam_contact_confirm(port, &rx->source, &frame->header, length))
		verdict = nicam_receive(port, rx, frame, length);
	if (verdict == NICAM_STRAY) {
		nicam_count(port->mapped, strays, 1);
	} else if (frame->header.type == NICAM_FRAME_DATA) {
		/* Even a get should keep a waiting caller up. */
		rx->events |= NICAM_EVENT_SENT;
		port->data_frames++;
	}
	return verdict;
}

static struct nicam_rx *begin_run(struct nicam_port *port, const struct nicam_endpoint *source,
				  u64 now)
{
	port->hosted->now = now;
	port->hosted->rx.source = *source;
	return nicam_hosted_begin(port);
}

void nicam_hosted_serve(struct nicam_port *port, const struct nicam_endpoint *source,
			const struct nicam_frame *frame, u32 length, u64 now)
{
	serve_frame(port, begin_run(port, source, now), frame, length);
	nicam_hosted_end(port);
}

bool nicam_hosted_receive(struct nicam_port *port, u64 now)
{
	struct nicam_datagram *datagram = &port->hosted->datagram;
	struct nicam_buffer *buffer = &datagram->buffer;
	struct nicam_rx *rx;

	if (!nicam_socket_receive(&port->socket, datagram))
		return false;
	if (is_wake_up(buffer)) {
		port->events |= NICAM_EVENTS_ALL;
		return true;
	}
	if (buffer->frame_size % 8 || !buffer->frame_size) {
		nicam_count(port->mapped, strays, 1);
		return true;
	}

	rx = begin_run(port, &datagram->path.remote, now);
	for (buffer->offset = 0; buffer->offset < buffer->length;
	     buffer->offset += buffer->frame_size) {
		const struct nicam_frame *frame = nicam_buffer_frame(buffer, 0);
		u32 length = nicam_buffer_left(buffer);
		int verdict;

		/* The board has served it, and it came up only in one buffer with another. */
		if (port->board->keeps_lanes && frame->header.type < NICAM_FRAME_SIGNAL)
			continue;
		verdict = serve_frame(port, rx, frame, length);
		if (verdict == NICAM_TAKEN)
			nicam_stream_take(port, rx, buffer);
		else if (verdict == NICAM_CONTACT)
			nicam_contact_receive(port, datagram, frame, length);
	}
	nicam_hosted_end(port);
	return true;
}
