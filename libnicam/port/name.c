// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <ifaddrs.h>
#include <net/if.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/random.h>

#include "port.h"

#define V4_BYTES 4
#define V6_BYTES 16

static u32 v4_count(const struct nicam_identity *identity)
{
	return identity->counts & 0xf;
}

static u32 bytes_used(const struct nicam_identity *identity)
{
	return v4_count(identity) * V4_BYTES + (identity->counts >> 4) * V6_BYTES;
}

/* A link-local IPv6 address means nothing without the far end's own interface number. */
static bool is_offered(const struct nicam_port *port, const struct ifaddrs *entry, int family,
		       bool loopback)
{
	const struct sockaddr_in6 *v6 = (const void *)entry->ifa_addr;

	if (!entry->ifa_addr || entry->ifa_addr->sa_family != family ||
	    !(entry->ifa_flags & IFF_UP) || (bool)(entry->ifa_flags & IFF_LOOPBACK) != loopback ||
	    !nicam_settings_allow(&port->settings, entry->ifa_name))
		return false;
	return family == AF_INET ||
	       (port->socket.family == AF_INET6 && !IN6_IS_ADDR_LINKLOCAL(&v6->sin6_addr));
}

static void note_mtu(struct nicam_port *port, const char *interface)
{
	struct ifreq request = {};
	u32 size;

	snprintf(request.ifr_name, sizeof(request.ifr_name), "%s", interface);
	if (ioctl(port->socket.fd, SIOCGIFMTU, &request))
		return;
	size = nicam_frame_size_for(request.ifr_mtu, true);
	if (size > port->frame_size)
		port->frame_size = size;
}

/* Adds addresses while they fit below limit. Interfaces with a carrier come first. */
static void add_family(struct nicam_port *port, const struct ifaddrs *list, int family,
		       bool loopback, u32 limit)
{
	struct nicam_identity *identity = &port->identity;
	u32 size = family == AF_INET ? V4_BYTES : V6_BYTES;

	for (int running = 1; running >= 0; running--) {
		for (const struct ifaddrs *entry = list; entry; entry = entry->ifa_next) {
			const struct sockaddr_in6 *v6 = (const void *)entry->ifa_addr;
			const struct sockaddr_in *v4 = (const void *)entry->ifa_addr;

			if (!is_offered(port, entry, family, loopback) ||
			    (bool)(entry->ifa_flags & IFF_RUNNING) != running ||
			    bytes_used(identity) + size > limit)
				continue;
			memcpy(&identity->addresses[bytes_used(identity)],
			       family == AF_INET ? (const void *)&v4->sin_addr : &v6->sin6_addr,
			       size);
			identity->counts += family == AF_INET ? 1 : 1 << 4;
			note_mtu(port, entry->ifa_name);
		}
	}
}

int nicam_identity_make(struct nicam_port *port, __be16 udp_port)
{
	struct nicam_identity *identity = &port->identity;
	u32 room = sizeof(identity->addresses);
	struct ifaddrs *list;

	identity->version = NICAM_WIRE_VERSION;
	identity->port = udp_port;
	port->frame_size = NICAM_FRAME_MIN;
	if (getentropy(&identity->key, sizeof(identity->key)) || getifaddrs(&list))
		return nicam_report(port, -errno, "cannot name the port: %m");
	for (int loopback = 0; loopback <= 1 && !identity->counts; loopback++) {
		add_family(port, list, AF_INET, loopback, room - 2 * V6_BYTES);
		add_family(port, list, AF_INET6, loopback, room);
	}
	freeifaddrs(list);

	if (!identity->counts && port->settings.interfaces[0])
		return nicam_report(
			port, -ENODEV,
			"NICAM_IFACE is \"%s\", but no such interface is up and has an address",
			port->settings.interfaces);
	return 0;
}

void nicam_identity_of(struct nicam_identity *identity, u64 key,
		       const struct nicam_endpoint *endpoint)
{
	*identity = (struct nicam_identity){
		.version = NICAM_WIRE_VERSION, .counts = 1 << 4, .port = endpoint->port, .key = key
	};
	memcpy(identity->addresses, endpoint->ip, V6_BYTES);
}

bool nicam_identity_endpoint(const struct nicam_identity *identity, u32 index,
			     struct nicam_endpoint *endpoint)
{
	size_t v4s = v4_count(identity);
	__be32 ip;

	if (index >= v4s + (identity->counts >> 4) ||
	    bytes_used(identity) > sizeof(identity->addresses))
		return false;
	*endpoint = (struct nicam_endpoint){ .port = identity->port };
	if (index < v4s) {
		memcpy(&ip, &identity->addresses[(size_t)index * V4_BYTES], V4_BYTES);
		nicam_endpoint_set_v4(endpoint, ip);
	} else {
		memcpy(endpoint->ip,
		       &identity->addresses[v4s * V4_BYTES + (index - v4s) * V6_BYTES], V6_BYTES);
	}
	return true;
}

const char *nicam_endpoint_text(const struct nicam_endpoint *endpoint,
				char text[NICAM_ENDPOINT_TEXT])
{
	bool v4 = nicam_endpoint_is_v4(endpoint);
	char ip[INET6_ADDRSTRLEN];

	inet_ntop(v4 ? AF_INET : AF_INET6, &endpoint->ip[v4 ? 3 : 0], ip, sizeof(ip));
	snprintf(text, NICAM_ENDPOINT_TEXT, v4 ? "%s:%u" : "[%s]:%u", ip, ntohs(endpoint->port));
	return text;
}

void nicam_identity_text(const struct nicam_identity *identity, char *text, size_t size)
{
	struct nicam_endpoint endpoint;
	char one[NICAM_ENDPOINT_TEXT];
	size_t used = 0;

	snprintf(text, size, "no address");
	for (u32 i = 0; used < size && nicam_identity_endpoint(identity, i, &endpoint); i++)
		used += snprintf(text + used, size - used, "%s%s", i ? " or " : "",
				 nicam_endpoint_text(&endpoint, one));
}
