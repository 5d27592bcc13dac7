/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The tracepoints. A port is named by the id that its fdinfo shows. No event carries a key. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM nicam

#if !defined(NICAM_DRIVER_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define NICAM_DRIVER_TRACE_H

#include <linux/tracepoint.h>

#include "firmware/receive.h"

/* clang-format off */
TRACE_DEFINE_ENUM(NICAM_FRAME_DATA);
TRACE_DEFINE_ENUM(NICAM_FRAME_PROBE);
TRACE_DEFINE_ENUM(NICAM_FRAME_ACK);
TRACE_DEFINE_ENUM(NICAM_FRAME_REPLY);
TRACE_DEFINE_ENUM(NICAM_FRAME_SIGNAL);
TRACE_DEFINE_ENUM(NICAM_FRAME_CONTACT);

TRACE_EVENT(nicam_command,
	    TP_PROTO(u64 port, const struct nicam_command *command),
	    TP_ARGS(port, command),
	    TP_STRUCT__entry(__field(u64, port)
			     __field(u32, peer)
			     __field(u32, slot)
			     __field(u32, length)
			     __field(u16, lane)
			     __field(u16, flags)),
	    TP_fast_assign(__entry->port = port;
			   __entry->peer = command->peer;
			   __entry->slot = command->slot;
			   __entry->length = command->length;
			   __entry->lane = command->lane;
			   __entry->flags = command->flags;),
	    TP_printk("port=%llu peer=%u slot=%u length=%u lane=%u flags=%#x", __entry->port,
		      __entry->peer, __entry->slot, __entry->length, __entry->lane,
		      __entry->flags));

TRACE_EVENT(nicam_complete,
	    TP_PROTO(u64 port, u32 slot, int status, u32 length),
	    TP_ARGS(port, slot, status, length),
	    TP_STRUCT__entry(__field(u64, port)
			     __field(u32, slot)
			     __field(int, status)
			     __field(u32, length)),
	    TP_fast_assign(__entry->port = port;
			   __entry->slot = slot;
			   __entry->status = status;
			   __entry->length = length;),
	    TP_printk("port=%llu slot=%u status=%d length=%u", __entry->port, __entry->slot,
		      __entry->status, __entry->length));

/* One buffer goes to IP. With more than one frame, it is a segmented send. */
TRACE_EVENT(nicam_send,
	    TP_PROTO(u64 port, u32 peer, u32 length, u32 frames),
	    TP_ARGS(port, peer, length, frames),
	    TP_STRUCT__entry(__field(u64, port)
			     __field(u32, peer)
			     __field(u32, length)
			     __field(u32, frames)),
	    TP_fast_assign(__entry->port = port;
			   __entry->peer = peer;
			   __entry->length = length;
			   __entry->frames = frames;),
	    TP_printk("port=%llu peer=%u length=%u frames=%u", __entry->port, __entry->peer,
		      __entry->length, __entry->frames));

/* busy: another CPU had the lane. direct: a put went from the buffer's pages to its place. */
TRACE_EVENT(nicam_receive,
	    TP_PROTO(u64 port, const struct nicam_header *header, u32 length, int verdict,
		     bool direct),
	    TP_ARGS(port, header, length, verdict, direct),
	    TP_STRUCT__entry(__field(u64, port)
			     __field(u32, peer)
			     __field(u32, seq)
			     __field(u32, length)
			     __field(u16, flags)
			     __field(u8, type)
			     __field(bool, busy)
			     __field(bool, direct)),
	    TP_fast_assign(__entry->port = port;
			   __entry->peer = header->peer;
			   __entry->seq = header->seq;
			   __entry->length = length;
			   __entry->flags = header->flags;
			   __entry->type = header->type;
			   __entry->busy = verdict == NICAM_BUSY;
			   __entry->direct = direct;),
	    TP_printk("port=%llu peer=%u type=%s flags=%#x seq=%u length=%u busy=%d direct=%d",
		      __entry->port, __entry->peer,
		      __print_symbolic(__entry->type,
				       { NICAM_FRAME_DATA, "data" },
				       { NICAM_FRAME_PROBE, "probe" },
				       { NICAM_FRAME_ACK, "ack" },
				       { NICAM_FRAME_REPLY, "reply" },
				       { NICAM_FRAME_SIGNAL, "signal" },
				       { NICAM_FRAME_CONTACT, "contact" }),
		      __entry->flags, __entry->seq, __entry->length, __entry->busy,
		      __entry->direct));

TRACE_EVENT(nicam_stray,
	    TP_PROTO(u64 port, const struct nicam_endpoint *source, u32 length),
	    TP_ARGS(port, source, length),
	    TP_STRUCT__entry(__field(u64, port)
			     __array(u8, ip, 16)
			     __field(u32, length)
			     __field(u16, udp_port)),
	    TP_fast_assign(__entry->port = port;
			   memcpy(__entry->ip, source->ip, sizeof(__entry->ip));
			   __entry->length = length;
			   __entry->udp_port = ntohs(source->port);),
	    TP_printk("port=%llu source=[%pI6c]:%u length=%u", __entry->port, __entry->ip,
		      __entry->udp_port, __entry->length));

TRACE_EVENT(nicam_wake,
	    TP_PROTO(u64 port),
	    TP_ARGS(port),
	    TP_STRUCT__entry(__field(u64, port)),
	    TP_fast_assign(__entry->port = port;),
	    TP_printk("port=%llu", __entry->port));
/* clang-format on */

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH .
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
