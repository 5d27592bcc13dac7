/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A port on loopback, driven through /dev/nicam with no library in between. */
#ifndef NICAM_SELFTESTS_RAW_PORT_H
#define NICAM_SELFTESTS_RAW_PORT_H

#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/udp.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <time.h>
#include <uapi/nicam_driver.h>
#include <unistd.h>

#include "firmware/wire.h"

/* The harness defines each fixture's functions without a prototype. */
#pragma GCC diagnostic ignored "-Wmissing-prototypes"

#define LOOPBACK4 "::ffff:127.0.0.1"
#define LOOPBACK6 "::1"
#define PARAMETER(name) "/sys/module/nicam/parameters/" name
#define PATIENCE_MS 20000
#define PAGE 4096L
#define PEERS 4
#define SLOTS 256
#define FRAME_SIZE 1432
#define SEGMENT 3
#define SEGMENT_BYTES (4 * 1024 * 1024)
#define AT(offset) ((u64)SEGMENT << NICAM_SEGMENT_SHIFT | (offset))

/* For steps that only prepare what a test is about. */
#define MUST(condition) \
	((condition) ? (void)0 : err(1, "%s:%d: %s", __FILE__, __LINE__, #condition))

/* Spins until the condition holds, and ends the test if it never does. */
#define AWAIT(condition)                                                        \
	for (u64 give_up = now_ms() + PATIENCE_MS; !(condition); sched_yield()) \
		if (now_ms() > give_up)                                         \
	errx(1, "%s:%d: waited in vain for %s", __FILE__, __LINE__, #condition)

#define STAT(port, name) nicam_load(&(port)->map->mapped.stats.name)

struct raw_port {
	int fd, socket;
	struct nicam_ioc_start start;
	struct nicam_driver_port *map;
	u8 *memory; /* Its one segment. */
	u32 completion_head;
	u32 lengths[SLOTS]; /* Of the frames being packed. */
};

static inline u64 now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000ULL + now.tv_nsec / 1000000;
}

/* Returns 0 or the errno. */
static inline int call(int fd, unsigned long command, const void *argument)
{
	return ioctl(fd, command, argument) ? errno : 0;
}

static inline bool is_readable(int fd, int timeout_ms)
{
	struct pollfd wanted = { .fd = fd, .events = POLLIN };

	return poll(&wanted, 1, timeout_ms) == 1 && wanted.revents == POLLIN;
}

static inline int bound_socket(int family)
{
	struct sockaddr_in6 any = { .sin6_family = family };
	int fd = socket(family, SOCK_DGRAM, 0), on = 1;

	MUST(fd >= 0);
	MUST(!setsockopt(fd, SOL_UDP, UDP_GRO, &on, sizeof(on)));
	MUST(!bind(fd, (struct sockaddr *)&any, sizeof(any)));
	return fd;
}

static inline struct nicam_endpoint endpoint_of(int socket, const char *ip)
{
	struct nicam_endpoint endpoint = {};
	struct sockaddr_in6 name;
	socklen_t length = sizeof(name);

	/* Both families keep the port in the same place. */
	MUST(!getsockname(socket, (struct sockaddr *)&name, &length));
	MUST(inet_pton(AF_INET6, ip, endpoint.ip) == 1);
	endpoint.port = name.sin6_port;
	return endpoint;
}

static inline u8 *shared_memory(size_t size)
{
	int fd = memfd_create("segment", 0);
	void *memory;

	MUST(fd >= 0 && !ftruncate(fd, size));
	memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	MUST(memory != MAP_FAILED);
	close(fd);
	return memory;
}

static inline void *private_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	MUST(memory != MAP_FAILED);
	return memory;
}

static inline bool is_all(const u8 *bytes, u8 value, size_t length)
{
	return !length || (bytes[0] == value && !memcmp(bytes, bytes + 1, length - 1));
}

static inline int add_segment(struct raw_port *port, u32 id, void *memory, u64 size)
{
	struct nicam_ioc_segment segment = { .id = id, .address = (u64)memory, .size = size };

	return call(port->fd, NICAM_IOC_SEGMENT_ADD, &segment);
}

static inline int drop_segment(struct raw_port *port, u32 id)
{
	return call(port->fd, NICAM_IOC_SEGMENT_DROP, &(struct nicam_ioc_segment){ .id = id });
}

static inline void port_init(struct raw_port *port, int fd, int family)
{
	*port = (struct raw_port){
		.fd = fd,
		.socket = bound_socket(family),
		.completion_head = NICAM_QUEUE_START,
	};
	MUST(port->fd >= 0);
	port->start = (struct nicam_ioc_start){
		.version = NICAM_DRIVER_VERSION,
		.socket = port->socket,
		.key = 0x6b65790000000000 + port->fd,
		.peers = PEERS,
		.frame_size = FRAME_SIZE,
		.slots = SLOTS,
		.timeout_ms = PATIENCE_MS,
	};
}

/* The test may change port->start before port_start(). */
static inline void port_open(struct raw_port *port, int family)
{
	port_init(port, open("/dev/nicam", O_RDWR), family);
}

static inline size_t map_size(const struct raw_port *port)
{
	return sizeof(*port->map) + port->start.slots * port->start.frame_size;
}

static inline void port_map(struct raw_port *port)
{
	port->map = mmap(NULL, map_size(port), PROT_READ | PROT_WRITE, MAP_SHARED, port->fd, 0);
	MUST(port->map != MAP_FAILED);
}

static inline void port_start(struct raw_port *port)
{
	MUST(!call(port->fd, NICAM_IOC_START, &port->start));
	port_map(port);
	port->memory = shared_memory(SEGMENT_BYTES);
	MUST(!add_segment(port, SEGMENT, port->memory, SEGMENT_BYTES));
}

/* Leaves the socket and the segment's memory. */
static inline void port_close(struct raw_port *port)
{
	MUST(!munmap(port->map, map_size(port)) && !close(port->fd));
}

/* Two ends use the same index for each other. */
static inline struct nicam_ioc_peer peer_request(struct raw_port *port, u32 index, int socket,
						 u64 key, const char *ip)
{
	return (struct nicam_ioc_peer){
		.index = index,
		.index_there = index,
		.key = key,
		.frame_size = port->start.frame_size,
		.remote = endpoint_of(socket, ip),
		.local = endpoint_of(port->socket, ip),
	};
}

static inline void add_peer(struct raw_port *port, u32 index, int socket, u64 key, const char *ip)
{
	struct nicam_ioc_peer peer = peer_request(port, index, socket, key, ip);

	MUST(!call(port->fd, NICAM_IOC_PEER_ADD, &peer));
}

static inline void introduce(struct raw_port *a, struct raw_port *b, u32 index, const char *ip)
{
	add_peer(a, index, b->socket, b->start.key, ip);
	add_peer(b, index, a->socket, a->start.key, ip);
}

static inline void *slot_data(struct raw_port *port, u32 slot)
{
	return port->map->slots + slot * port->start.frame_size;
}

/* Appends an operation to the frame in a slot. */
static inline void pack(struct raw_port *port, u32 slot, struct nicam_op op, const void *payload)
{
	u32 offset = port->lengths[slot] ?: sizeof(struct nicam_header);
	struct nicam_op *place = slot_data(port, slot) + offset;

	*place = op;
	if (payload)
		memcpy(place + 1, payload, op.length);
	port->lengths[slot] = offset + sizeof(op) + nicam_pad(op.length);
}

static inline void pack_put(struct raw_port *port, u32 slot, u64 address, const void *data,
			    u16 length)
{
	struct nicam_op op = { .code = NICAM_OP_PUT, .length = length, .address = address };

	pack(port, slot, op, data);
}

static inline void queue_command(struct raw_port *port, struct nicam_command command)
{
	u32 tail = port->map->command_tail;

	port->map->commands[tail % NICAM_QUEUE_ENTRIES] = command;
	nicam_release(&port->map->command_tail, tail + 1);
}

static inline void queue_slot(struct raw_port *port, u32 peer, u32 slot, u16 flags)
{
	struct nicam_command command = {
		.peer = peer,
		.slot = slot,
		.length = port->lengths[slot],
		.flags = NICAM_COMMAND_SEND | NICAM_COMMAND_HURRY | flags,
	};

	queue_command(port, command);
	port->lengths[slot] = 0;
}

static inline int ring(struct raw_port *port)
{
	return call(port->fd, NICAM_IOC_DOORBELL, NULL);
}

/* For after the commands are queued. The driver sets the flag, then looks at the queue again. */
static inline bool needs_doorbell(struct raw_port *port)
{
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	return nicam_load(&port->map->need_wakeup);
}

static inline bool has_completion(struct raw_port *port)
{
	return nicam_acquire(&port->map->completion_tail) != port->completion_head;
}

static inline void arm(struct raw_port *port, u32 events)
{
	nicam_store(&port->map->woken, 0);
	nicam_swap(&port->map->mapped.armed, events);
}

/* It sleeps, so every test that completes a frame would notice a lost wake-up. */
static inline struct nicam_completion next_completion(struct raw_port *port)
{
	while (!has_completion(port)) {
		arm(port, NICAM_EVENT_SENT);
		MUST(has_completion(port) || is_readable(port->fd, PATIENCE_MS));
	}
	return port->map->completions[port->completion_head++ % NICAM_QUEUE_ENTRIES];
}

/* Sends the frame in slot 0, and waits for its end. */
static inline struct nicam_completion transact(struct raw_port *port, u32 peer, u16 flags)
{
	queue_slot(port, peer, 0, flags);
	MUST(!ring(port));
	return next_completion(port);
}

/* Returns the completion's status. */
static inline int put_word(struct raw_port *port, u32 peer, u64 address, u64 word)
{
	pack_put(port, 0, address, &word, sizeof(word));
	return transact(port, peer, 0).status;
}

static inline void pack_get(struct raw_port *port, u32 slot, u64 address, u32 length)
{
	struct nicam_op op = { .code = NICAM_OP_GET, .wanted = length, .address = address };

	pack(port, slot, op, NULL);
}

static inline u64 get_word(struct raw_port *port, u32 peer, u64 address)
{
	pack_get(port, 0, address, sizeof(u64));
	MUST(!transact(port, peer, NICAM_COMMAND_FETCH).status);
	return *(u64 *)slot_data(port, 0);
}

static inline u64 word_at(struct raw_port *port, u64 offset)
{
	return nicam_acquire((u64 *)(port->memory + offset));
}

#endif
