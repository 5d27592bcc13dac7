/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A port's name: its key, and the addresses at which it may be found. */
#ifndef NICAM_NAME_H
#define NICAM_NAME_H

#include <arpa/inet.h>
#include <nicam.h>

#include "firmware/wire.h"

/* The version keeps its place in every version. */
struct nicam_identity {
	u8 version;
	u8 counts; /* IPv6 addresses above 4 bits of IPv4 ones. */
	__be16 port;
	u8 addresses[NICAM_NAME_BYTES - 12]; /* IPv4 first. */
	u64 key;
};

_Static_assert(sizeof(struct nicam_identity) == sizeof(struct nicam_name), "a name is 64 bytes");

#define NICAM_ENDPOINT_TEXT (INET6_ADDRSTRLEN + sizeof("[]:65535"))

/* Names the port after its socket and this node's interfaces, and sets its frame size. */
int nicam_identity_make(struct nicam_port *port, __be16 udp_port);

/* An identity with just this address. */
void nicam_identity_of(struct nicam_identity *identity, u64 key,
		       const struct nicam_endpoint *endpoint);

/* False past the last address. */
bool nicam_identity_endpoint(const struct nicam_identity *identity, u32 index,
			     struct nicam_endpoint *endpoint);

void nicam_identity_text(const struct nicam_identity *identity, char *text, size_t size);
const char *nicam_endpoint_text(const struct nicam_endpoint *endpoint,
				char text[NICAM_ENDPOINT_TEXT]);

static inline void nicam_endpoint_set_v4(struct nicam_endpoint *endpoint, __be32 ip)
{
	endpoint->ip[0] = 0;
	endpoint->ip[1] = 0;
	endpoint->ip[2] = htonl(0xffff);
	endpoint->ip[3] = ip;
}

#endif
