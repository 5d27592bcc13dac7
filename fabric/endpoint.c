// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* An endpoint's life. Its port opens when it is enabled, since only then is the room known. */
#include <inttypes.h>
#include <stdio.h>

#include "operation.h"

#define MAILBOX_HANDLER 0

static struct endpoint *endpoint_of(struct fid *fid)
{
	return container_of(fid, struct endpoint, fid.fid);
}

static int bind_av(struct endpoint *ep, struct av *av)
{
	if (av->domain != ep->domain)
		return -FI_EDOMAIN;
	if (ep->av)
		return -FI_EINVAL;
	ep->av = av;
	hold(&av->users);
	return 0;
}

static void bind_side(struct side *side, struct cq *cq, uint64_t flags)
{
	side->cq = cq;
	side->selective = flags & FI_SELECTIVE_COMPLETION;
	hold(&cq->users);
}

static int bind_cq(struct endpoint *ep, struct cq *cq, uint64_t flags)
{
	if (cq->domain != ep->domain)
		return -FI_EDOMAIN;
	if (!(flags & (FI_SEND | FI_RECV)) ||
	    (flags & ~(FI_SEND | FI_RECV | FI_SELECTIVE_COMPLETION)))
		return -FI_EBADFLAGS;
	if (((flags & FI_SEND) && ep->sends.cq) || ((flags & FI_RECV) && ep->receives.cq))
		return -FI_EINVAL;
	if (flags & FI_SEND)
		bind_side(&ep->sends, cq, flags);
	if (flags & FI_RECV)
		bind_side(&ep->receives, cq, flags);
	return 0;
}

static int bind_to(struct fid *fid, struct fid *other, uint64_t flags)
{
	struct endpoint *ep = endpoint_of(fid);

	if (ep->box)
		return -FI_EOPBADSTATE;
	switch (other->fclass) {
	case FI_CLASS_AV:
		return bind_av(ep, container_of(other, struct av, fid.fid));
	case FI_CLASS_CQ:
		return bind_cq(ep, container_of(other, struct cq, fid.fid), flags);
	case FI_CLASS_EQ:
		return 0;
	default:
		return -FI_ENOSYS;
	}
}

static int open_port(struct endpoint *ep)
{
	struct nicam_mailbox *box = NULL;
	size_t room = ep->av->room;
	int error;

	/* The port itself has a rank too, whether it has an address or not. */
	ep->ranks = calloc(2 * room + 1, sizeof(*ep->ranks));
	if (!ep->ranks)
		return -FI_ENOMEM;
	ep->addresses = ep->ranks + room;
	error = nicam_port_open(&ep->port, (int)room);
	error = error ?: nicam_port_meet_neighbours(ep->port);
	error = error ?: nicam_mailbox_open(ep->port, MAILBOX_HANDLER, &box);

	pthread_rwlock_wrlock(&ep->domain->roster_lock);
	error = error ?: nicam_fi_av_introduce(ep);
	if (!error) {
		ep->box = box;
		LIST_INSERT_HEAD(&ep->domain->enabled, ep, link);
	}
	pthread_rwlock_unlock(&ep->domain->roster_lock);
	if (!error)
		return 0;
	if (ep->port)
		nicam_port_close(ep->port);
	free(ep->ranks);
	ep->ranks = NULL;
	return error;
}

static int enable(struct endpoint *ep)
{
	if (!ep->av)
		return -FI_ENOAV;
	if (((ep->caps & FI_SEND) && !ep->sends.cq) || ((ep->caps & FI_RECV) && !ep->receives.cq))
		return -FI_ENOCQ;
	return ep->box ? 0 : open_port(ep);
}

static int control_defaults(struct endpoint *ep, int command, uint64_t *flags)
{
	uint64_t direction = *flags & (FI_SEND | FI_RECV), wanted = *flags & ~direction;
	struct side *side = direction == FI_SEND ? &ep->sends : &ep->receives;

	if (direction != FI_SEND && direction != FI_RECV)
		return -FI_EINVAL;
	if (command == FI_GETOPSFLAG)
		*flags = side->defaults;
	else if (wanted & ~(direction == FI_SEND ? SEND_DEFAULTS : RECEIVE_DEFAULTS))
		return -FI_EBADFLAGS;
	else
		side->defaults = wanted;
	return 0;
}

static int control(struct fid *fid, int command, void *argument)
{
	switch (command) {
	case FI_ENABLE:
		return enable(endpoint_of(fid));
	case FI_GETOPSFLAG:
	case FI_SETOPSFLAG:
		return control_defaults(endpoint_of(fid), command, argument);
	default:
		return -FI_ENOSYS;
	}
}

static void log_counters(const struct endpoint *ep)
{
	char text[640] = "";
	size_t used = 0;
	const char *name;
	uint64_t value;

	for (int i = 0; used < sizeof(text) && (name = nicam_stat(ep->port, i, &value)); i++)
		used += snprintf(text + used, sizeof(text) - used, " %s=%" PRIu64, name, value);
	FI_INFO(&nicam_fi_provider, FI_LOG_EP_CTRL,
		"closing: board=%s sends=%" PRIu64 " receives=%" PRIu64 "%s\n",
		nicam_board(ep->port), ep->sends.started, ep->receives.started, text);
}

/* The port reports a peer that never acknowledged. The endpoint is gone all the same. */
static int close_endpoint(struct fid *fid)
{
	struct endpoint *ep = endpoint_of(fid);

	if (ep->box) {
		pthread_rwlock_wrlock(&ep->domain->roster_lock);
		LIST_REMOVE(ep, link);
		pthread_rwlock_unlock(&ep->domain->roster_lock);
		log_counters(ep);
		nicam_port_close(ep->port);
	}
	nicam_fi_operations_free(ep);
	if (ep->sends.cq)
		release(&ep->sends.cq->users);
	if (ep->receives.cq)
		release(&ep->receives.cq->users);
	if (ep->av)
		release(&ep->av->users);
	release(&ep->domain->users);
	free(ep->ranks);
	free(ep);
	return 0;
}

static int get_name(struct fid *fid, void *to, size_t *length)
{
	struct endpoint *ep = endpoint_of(fid);
	struct nicam_name name;
	size_t room = *length;

	if (!ep->box)
		return -FI_EOPBADSTATE;
	nicam_port_name(ep->port, &name);
	nicam_fi_name_copy(&name, to, length);
	return room < *length ? -FI_ETOOSMALL : 0;
}

static int get_option(struct fid *fid, int level, int option, void *value, size_t *length)
{
	return -FI_ENOPROTOOPT;
}

static int set_option(struct fid *fid, int level, int option, const void *value, size_t length)
{
	return -FI_ENOPROTOOPT;
}

static struct fi_ops fid_ops = FID_OPS(close_endpoint, bind_to, control);

static struct fi_ops_ep endpoint_ops = {
	.size = sizeof(endpoint_ops),
	.cancel = nicam_fi_cancel,
	.getopt = get_option,
	.setopt = set_option,
	.tx_ctx = UNSUPPORTED,
	.rx_ctx = UNSUPPORTED,
	.rx_size_left = UNSUPPORTED,
	.tx_size_left = UNSUPPORTED,
};

static struct fi_ops_cm connection_ops = {
	.size = sizeof(connection_ops),
	.setname = UNSUPPORTED,
	.getname = get_name,
	.getpeer = UNSUPPORTED,
	.connect = UNSUPPORTED,
	.listen = UNSUPPORTED,
	.accept = UNSUPPORTED,
	.reject = UNSUPPORTED,
	.shutdown = UNSUPPORTED,
	.join = UNSUPPORTED,
};

/* Stands for the tables of RMA, atomics and collectives, which libfabric calls unchecked. */
static struct {
	size_t size;
	void *calls[32];
} no_ops = { sizeof(no_ops), { [0 ... 31] = UNSUPPORTED } };

int nicam_fi_endpoint_open(struct fid_domain *domain, struct fi_info *info, struct fid_ep **opened,
			   void *context)
{
	struct endpoint *ep;

	if (!info || !nicam_fi_satisfies(info))
		return -FI_EINVAL;
	ep = calloc(1, sizeof(*ep));
	if (!ep)
		return -FI_ENOMEM;
	ep->fid = (struct fid_ep){
		.fid = { FI_CLASS_EP, context, &fid_ops },
		.ops = &endpoint_ops,
		.cm = &connection_ops,
		.msg = &nicam_fi_msg_ops,
		.tagged = &nicam_fi_tagged_ops,
		.rma = (void *)&no_ops,
		.atomic = (void *)&no_ops,
		.collective = (void *)&no_ops,
	};
	ep->domain = container_of(domain, struct domain, fid);
	ep->caps = nicam_fi_caps(info->caps);
	ep->sends.defaults = info->tx_attr ? info->tx_attr->op_flags : 0;
	ep->receives.defaults = info->rx_attr ? info->rx_attr->op_flags : 0;
	hold(&ep->domain->users);
	*opened = &ep->fid;
	return 0;
}
