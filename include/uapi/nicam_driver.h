/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * /dev/nicam: one open file is one port.
 *
 * Ask NICAM_IOC_QUERY what the driver is, bind a UDP socket, hand it over with
 * NICAM_IOC_START, and map the port. From then on the driver serves the peers
 * named with NICAM_IOC_PEER_ADD. firmware/wire.h has the frames.
 *
 * Three kinds of frame still reach the socket, all with the port's key: those
 * of first contact, signals for a segment that the driver does not have, and
 * those of another wire version, which also count as strays. No others do,
 * unless the kernel hands them over in one merged buffer with such a frame.
 *
 * The driver's frames are charged to the socket's send buffer, and are lost
 * when it is full. Closing the port makes the socket an ordinary one again.
 *
 * The driver's memory is charged to the caller's memory cgroup, and to the
 * opener's share, which the parameter user_memory_mb sets. Past that share,
 * open() and the calls that add something fail with EDQUOT.
 *
 * /proc/PID/fdinfo shows a started port and its counters, as "nicam-" keys.
 *
 * Reserved fields must be zero. Calls other than NICAM_IOC_QUERY and
 * NICAM_IOC_START fail with ENOTCONN until the port has started.
 */
#ifndef _UAPI_NICAM_DRIVER_H
#define _UAPI_NICAM_DRIVER_H

#include <linux/ioctl.h>

#include "nicam_port.h"

/* It changes when a layout or a meaning does, the wire's included. Additions get a feature bit. */
#define NICAM_DRIVER_VERSION 3

/* The kernel has IPv6, so a peer may have such an address. */
#define NICAM_FEATURE_IPV6 (1ULL << 0)
/* The kernel can load BPF, so NICAM_IOC_HANDLER_SET can work. */
#define NICAM_FEATURE_HANDLERS (1ULL << 1)
/* A port that starts now gets a polling thread: the parameter poll_us is not 0. */
#define NICAM_FEATURE_POLLER (1ULL << 2)

/* Its layout never changes. Ignore the bits that you do not know. */
struct nicam_ioc_query {
	__u32 version;
	__u32 reserved;
	__u64 features;
};

#define NICAM_SLOTS_MAX 2048
#define NICAM_SLOT_BYTES_MAX (4 * 1024 * 1024)
#define NICAM_QUEUE_ENTRIES 2048

/*
 * The end of a NICAM_COMMAND_SEND. A reply's payload overwrites the slot from
 * its first byte, and length says how much there is. Errors:
 *   ETIMEDOUT  the peer was silent for the port's timeout;
 *   EFAULT     the peer refused an operation as out of bounds.
 * Both are final for that peer.
 */
struct nicam_completion {
	__u32 slot;
	__u32 length;
	__s32 status; /* 0 or a negative errno. */
	__u32 reserved;
};

/*
 * Indices run freely and select an entry modulo NICAM_QUEUE_ENTRIES. Each has
 * one writer, which stores it with release ordering after the entries. They
 * start at NICAM_QUEUE_START, so that every port crosses the wrap early.
 */
#define NICAM_QUEUE_START 0xffffff00U

/*
 * What mmap(MAP_SHARED) gives at offset 0. The slots follow it.
 *
 * To send: fill slots and commands, store command_tail, make a full memory
 * barrier, and call NICAM_IOC_DOORBELL if need_wakeup is set.
 *
 * To sleep: clear woken, set the events in mapped.armed, make a full memory
 * barrier, look once more for what you wait for, and poll() for POLLIN.
 */
struct nicam_driver_port {
	__u32 command_tail; /* Written by the rank. */
	__u32 reserved1[15];
	__u32 command_head; /* Written by the driver. */
	/* Written by the driver. There is always room: a slot completes once. */
	__u32 completion_tail;
	/* The driver sets it for an armed event. poll() gives POLLIN until the rank clears it. */
	__u32 woken;
	__u32 reserved2[13];
	/* Written by the driver: 0 only while a polling thread watches command_tail. */
	__u32 need_wakeup;
	__u32 reserved3[15];
	struct nicam_command commands[NICAM_QUEUE_ENTRIES];
	struct nicam_completion completions[NICAM_QUEUE_ENTRIES];
	struct nicam_mapped mapped;
	__u8 slots[];
};

/*
 * EPROTO: version differs, and now holds the driver's. EBUSY: the port is
 * started, or the socket has another user. EINVAL: a value is out of range, or
 * the socket is not a bound UDP socket of the opener's network namespace.
 */
struct nicam_ioc_start {
	__u32 version; /* NICAM_DRIVER_VERSION */
	__s32 socket;
	__u64 key; /* Every frame to this port must carry it. */
	__u32 peers; /* Up to NICAM_PEERS_MAX. */
	__u32 frame_size; /* The largest frame, and the size of a slot. */
	__u32 slots; /* Up to NICAM_SLOTS_MAX, and NICAM_SLOT_BYTES_MAX in all. */
	__u32 timeout_ms;
};

/*
 * EEXIST: the index is taken. EINVAL: a value is out of range, remote is not a
 * unicast address that the socket can reach, or local is of another family. A
 * peer stays until the port closes.
 */
struct nicam_ioc_peer {
	__u32 index;
	__u32 index_there; /* This port's index at the peer. */
	__u64 key; /* The peer's. */
	__u32 frame_size; /* At most the port's. */
	__u32 reserved;
	struct nicam_endpoint remote;
	struct nicam_endpoint local; /* The source address, or :: for any. The port is ignored. */
};

/*
 * Lets peers use exactly these bytes of the caller's writable memory, at the
 * offsets from address % NICAM_SEGMENT_ALIGN on. The pages that hold them are
 * pinned, and charged to RLIMIT_MEMLOCK (ENOMEM past it). The segment keeps
 * those pages whatever becomes of the mapping: a fork() leaves them with the
 * parent, and new memory at the same address is no part of the segment.
 *
 * NICAM_IOC_SEGMENT_DROP reads only id, and returns once no frame can touch the
 * pages. EEXIST: the id is taken. ENOENT: it is not. EINVAL: the range is empty
 * or wraps. EFAULT: it cannot be pinned. EPERM: the caller's address space is
 * not the one that started the port.
 */
struct nicam_ioc_segment {
	__u32 id; /* Below NICAM_SEGMENTS. */
	__u32 reserved;
	__u64 address;
	__u64 size;
};

/*
 * Gives a handler a BPF_PROG_TYPE_SOCKET_FILTER program, until the port closes
 * (EEXIST: it has one). For each message, the driver fills in the running CPU's
 * struct nicam_nic_message in segment NICAM_EXCHANGE_SEGMENT, runs the program,
 * and reads that message again. So the segment should be a map of the program's.
 */
struct nicam_ioc_handler {
	__u32 index; /* Below NICAM_HANDLER_SLOTS. */
	__s32 program;
};

#define NICAM_IOC_TYPE 0xbd
#define NICAM_IOC_START _IOWR(NICAM_IOC_TYPE, 0, struct nicam_ioc_start)
#define NICAM_IOC_PEER_ADD _IOW(NICAM_IOC_TYPE, 1, struct nicam_ioc_peer)
#define NICAM_IOC_SEGMENT_ADD _IOW(NICAM_IOC_TYPE, 2, struct nicam_ioc_segment)
#define NICAM_IOC_SEGMENT_DROP _IOW(NICAM_IOC_TYPE, 3, struct nicam_ioc_segment)
/*
 * Takes every queued command, and wakes the polling thread. EINVAL: a bad
 * command was skipped. The polling thread skips one without a word.
 */
#define NICAM_IOC_DOORBELL _IO(NICAM_IOC_TYPE, 4)
/* Acknowledges to every peer all that it has sent. For a port that is about to close. */
#define NICAM_IOC_FAREWELL _IO(NICAM_IOC_TYPE, 5)
#define NICAM_IOC_HANDLER_SET _IOW(NICAM_IOC_TYPE, 6, struct nicam_ioc_handler)
#define NICAM_IOC_QUERY _IOR(NICAM_IOC_TYPE, 7, struct nicam_ioc_query)

#endif
