// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Address vectors: each entry is a peer of every endpoint that is bound to the vector. */
#include <stdio.h>

#include "provider.h"

/* What nicam_port_open() allows. */
#define PEERS_MAX (NICAM_RANKS_MAX - 1)

static struct av *av_of(struct fid_av *fid)
{
	return container_of(fid, struct av, fid);
}

/* A peer that has spoken first keeps its rank, so what it has sent gets this address too. */
static int introduce(struct endpoint *ep, size_t address)
{
	int rank = nicam_peer_add(ep->port, &ep->av->entries[address].name);

	if (rank < 0)
		return rank;
	ep->ranks[address] = rank + 1;
	ep->has_twins |= !!ep->addresses[rank];
	__atomic_store_n(&ep->addresses[rank], address + 1, __ATOMIC_RELAXED);
	return 0;
}

int nicam_fi_av_introduce(struct endpoint *ep)
{
	int error = 0;

	for (size_t address = 0; !error && address < ep->av->room; address++) {
		if (ep->av->entries[address].used)
			error = introduce(ep, address);
	}
	return error;
}

/* One name may have been inserted twice. Returns 1 + another address of the rank, or 0. */
static size_t other_address(const struct endpoint *ep, int rank)
{
	for (size_t address = 0; ep->has_twins && address < ep->av->room; address++) {
		if (rank_of(ep, address) == rank)
			return address + 1;
	}
	return 0;
}

static void forget(struct av *av, size_t address)
{
	struct endpoint *ep;

	LIST_FOREACH(ep, &av->domain->enabled, link) {
		int rank = ep->av == av ? rank_of(ep, address) : -1;

		if (rank < 0)
			continue;
		ep->ranks[address] = 0;
		if (ep->addresses[rank] == address + 1)
			__atomic_store_n(&ep->addresses[rank], other_address(ep, rank),
					 __ATOMIC_RELAXED);
	}
	av->entries[address].used = false;
	if (address < av->full_below)
		av->full_below = address;
}

/* Returns the address, or an error. */
static ssize_t insert_one(struct av *av, const struct nicam_name *name)
{
	struct endpoint *ep;
	size_t address;

	while (av->full_below < av->room && av->entries[av->full_below].used)
		av->full_below++;
	address = av->full_below;
	if (address == av->room) {
		FI_WARN(&nicam_fi_provider, FI_LOG_AV,
			"the address vector is full at %zu; raise its count, or FI_NICAM_PEERS\n",
			av->room);
		return -FI_ENOSPC;
	}
	av->entries[address] = (struct av_entry){ *name, true };
	LIST_FOREACH(ep, &av->domain->enabled, link) {
		int error = ep->av == av ? introduce(ep, address) : 0;

		if (error) {
			forget(av, address);
			return error;
		}
	}
	return (ssize_t)address;
}

static int insert(struct fid_av *fid, const void *names, size_t count, fi_addr_t *addresses,
		  uint64_t flags, void *context)
{
	int *errors = flags & FI_SYNC_ERR ? context : NULL;
	struct av *av = av_of(fid);
	int inserted = 0;

	if (flags & ~(FI_MORE | FI_SYNC_ERR))
		return -FI_EBADFLAGS;
	pthread_rwlock_wrlock(&av->domain->roster_lock);
	for (size_t i = 0; i < count; i++) {
		ssize_t result = insert_one(av, (const struct nicam_name *)names + i);

		if (addresses)
			addresses[i] = result < 0 ? FI_ADDR_NOTAVAIL : (fi_addr_t)result;
		if (errors)
			errors[i] = result < 0 ? (int)-result : 0;
		inserted += result >= 0;
	}
	pthread_rwlock_unlock(&av->domain->roster_lock);
	return inserted;
}

static bool holds(const struct av *av, fi_addr_t address)
{
	return address < av->room && av->entries[address].used;
}

static int remove_entries(struct fid_av *fid, fi_addr_t *addresses, size_t count, uint64_t flags)
{
	struct av *av = av_of(fid);
	int error = 0;

	if (flags)
		return -FI_EBADFLAGS;
	pthread_rwlock_wrlock(&av->domain->roster_lock);
	for (size_t i = 0; i < count; i++) {
		if (holds(av, addresses[i]))
			forget(av, addresses[i]);
		else
			error = -FI_EINVAL;
	}
	pthread_rwlock_unlock(&av->domain->roster_lock);
	return error;
}

void nicam_fi_name_copy(const struct nicam_name *name, void *to, size_t *length)
{
	if (*length)
		memcpy(to, name, *length < sizeof(*name) ? *length : sizeof(*name));
	*length = sizeof(*name);
}

static int look_up(struct fid_av *fid, fi_addr_t address, void *name, size_t *length)
{
	struct av *av = av_of(fid);
	bool found;

	pthread_rwlock_rdlock(&av->domain->roster_lock);
	found = holds(av, address);
	if (found)
		nicam_fi_name_copy(&av->entries[address].name, name, length);
	pthread_rwlock_unlock(&av->domain->roster_lock);
	return found ? 0 : -FI_EINVAL;
}

/* The text is for logs, and a name holds its port's key. So this gives only a hash of it. */
static const char *spell(struct fid_av *fid, const void *name, char *text, size_t *size)
{
	uint32_t hash = 0;

	for (int i = 0; i < NICAM_NAME_BYTES; i++)
		hash = (hash ^ ((const unsigned char *)name)[i]) * 0x9e3779b1;
	*size = snprintf(text, *size, PROVIDER_NAME "://%08x", hash) + 1;
	return text;
}

static int close_av(struct fid *fid)
{
	struct av *av = container_of(fid, struct av, fid.fid);

	if (is_held(&av->users))
		return -FI_EBUSY;
	release(&av->domain->users);
	free(av);
	return 0;
}

static struct fi_ops fid_ops = CLOSE_ONLY(close_av);

static struct fi_ops_av av_ops = {
	.size = sizeof(av_ops),
	.insert = insert,
	.insertsvc = UNSUPPORTED,
	.insertsym = UNSUPPORTED,
	.remove = remove_entries,
	.lookup = look_up,
	.straddr = spell,
	.av_set = UNSUPPORTED,
};

int nicam_fi_av_open(struct fid_domain *domain, struct fi_av_attr *attr, struct fid_av **opened,
		     void *context)
{
	size_t spare = SPARE_PEERS, room;
	struct av *av;

	if (attr->name || attr->rx_ctx_bits || (attr->flags & ~FI_SYMMETRIC))
		return -FI_ENOSYS;
	if (attr->count > PEERS_MAX)
		return -FI_EINVAL;
	fi_param_get_size_t(&nicam_fi_provider, "peers", &spare);
	room = spare < PEERS_MAX - attr->count ? attr->count + spare : PEERS_MAX;
	av = calloc(1, sizeof(*av) + room * sizeof(*av->entries));
	if (!av)
		return -FI_ENOMEM;
	attr->type = attr->type ?: FI_AV_TABLE;
	av->fid = (struct fid_av){ { FI_CLASS_AV, context, &fid_ops }, &av_ops };
	av->domain = container_of(domain, struct domain, fid);
	av->room = room;
	hold(&av->domain->users);
	*opened = &av->fid;
	return 0;
}
