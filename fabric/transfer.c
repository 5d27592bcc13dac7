// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The many forms of fi_send() and fi_recv(), with tags and without. */
#include "transfer.h"

#define SEND_FLAGS (SEND_DEFAULTS | FI_REMOTE_CQ_DATA | FI_MORE)
#define RECEIVE_FLAGS (RECEIVE_DEFAULTS | FI_MORE)
#define INJECTED (FI_INJECT | UNREPORTED)

#define TAGGED(...) ((struct transfer){ FI_TAGGED, __VA_ARGS__ })
#define UNTAGGED(...) ((struct transfer){ FI_MSG, __VA_ARGS__ })

static uint64_t send_defaults(struct fid_ep *ep)
{
	return endpoint_from(ep)->sends.defaults;
}

static uint64_t receive_defaults(struct fid_ep *ep)
{
	return endpoint_from(ep)->receives.defaults;
}

static int take_vector(struct transfer *transfer, const struct iovec *vector, size_t count)
{
	if (count == 1) {
		transfer->buffer = vector->iov_base;
		transfer->length = vector->iov_len;
	}
	return count > 1 ? -FI_EINVAL : 0;
}

static ssize_t send_vector(struct fid_ep *ep, struct transfer transfer, const struct iovec *vector,
			   size_t count, uint64_t flags)
{
	if (flags & ~SEND_FLAGS)
		return -FI_EBADFLAGS;
	return take_vector(&transfer, vector, count) ?: start_send(ep, transfer, flags);
}

static ssize_t receive_vector(struct fid_ep *ep, struct transfer transfer,
			      const struct iovec *vector, size_t count, uint64_t flags)
{
	int error = flags & FI_DISCARD ? 0 : take_vector(&transfer, vector, count);

	if (flags & ~(RECEIVE_FLAGS | (transfer.kind == FI_TAGGED ? PROBE_FLAGS : 0)))
		return -FI_EBADFLAGS;
	if (error)
		return error;
	return flags & PROBE_FLAGS ? nicam_fi_probe(endpoint_from(ep), &transfer, flags) :
				     start_receive(ep, transfer, flags);
}

static ssize_t tagged_recv(struct fid_ep *ep, void *buffer, size_t room, void *descriptor,
			   fi_addr_t from, uint64_t tag, uint64_t ignore, void *context)
{
	return start_receive(ep, TAGGED(buffer, room, from, tag, ignore, .context = context),
			     receive_defaults(ep));
}

static ssize_t tagged_recvv(struct fid_ep *ep, const struct iovec *vector, void **descriptors,
			    size_t count, fi_addr_t from, uint64_t tag, uint64_t ignore,
			    void *context)
{
	return receive_vector(ep, TAGGED(.address = from, tag, ignore, .context = context), vector,
			      count, receive_defaults(ep));
}

static ssize_t tagged_recvmsg(struct fid_ep *ep, const struct fi_msg_tagged *msg, uint64_t flags)
{
	return receive_vector(
		ep, TAGGED(.address = msg->addr, msg->tag, msg->ignore, .context = msg->context),
		msg->msg_iov, msg->iov_count, flags);
}

static ssize_t tagged_send(struct fid_ep *ep, const void *buffer, size_t length, void *descriptor,
			   fi_addr_t to, uint64_t tag, void *context)
{
	return start_send(ep, TAGGED(buffer, length, to, tag, .context = context),
			  send_defaults(ep));
}

static ssize_t tagged_sendv(struct fid_ep *ep, const struct iovec *vector, void **descriptors,
			    size_t count, fi_addr_t to, uint64_t tag, void *context)
{
	return send_vector(ep, TAGGED(.address = to, tag, .context = context), vector, count,
			   send_defaults(ep));
}

static ssize_t tagged_sendmsg(struct fid_ep *ep, const struct fi_msg_tagged *msg, uint64_t flags)
{
	return send_vector(ep,
			   TAGGED(.address = msg->addr, msg->tag, .data = msg->data, msg->context),
			   msg->msg_iov, msg->iov_count, flags);
}

static ssize_t tagged_inject(struct fid_ep *ep, const void *buffer, size_t length, fi_addr_t to,
			     uint64_t tag)
{
	return start_send(ep, TAGGED(buffer, length, to, .tag = tag), INJECTED);
}

static ssize_t tagged_senddata(struct fid_ep *ep, const void *buffer, size_t length,
			       void *descriptor, uint64_t data, fi_addr_t to, uint64_t tag,
			       void *context)
{
	return start_send(ep, TAGGED(buffer, length, to, tag, .data = data, context),
			  send_defaults(ep) | FI_REMOTE_CQ_DATA);
}

static ssize_t tagged_injectdata(struct fid_ep *ep, const void *buffer, size_t length,
				 uint64_t data, fi_addr_t to, uint64_t tag)
{
	return start_send(ep, TAGGED(buffer, length, to, tag, .data = data),
			  INJECTED | FI_REMOTE_CQ_DATA);
}

struct fi_ops_tagged nicam_fi_tagged_ops = {
	.size = sizeof(nicam_fi_tagged_ops),
	.recv = tagged_recv,
	.recvv = tagged_recvv,
	.recvmsg = tagged_recvmsg,
	.send = tagged_send,
	.sendv = tagged_sendv,
	.sendmsg = tagged_sendmsg,
	.inject = tagged_inject,
	.senddata = tagged_senddata,
	.injectdata = tagged_injectdata,
};

static ssize_t msg_recv(struct fid_ep *ep, void *buffer, size_t room, void *descriptor,
			fi_addr_t from, void *context)
{
	return start_receive(ep, UNTAGGED(buffer, room, from, .context = context),
			     receive_defaults(ep));
}

static ssize_t msg_recvv(struct fid_ep *ep, const struct iovec *vector, void **descriptors,
			 size_t count, fi_addr_t from, void *context)
{
	return receive_vector(ep, UNTAGGED(.address = from, .context = context), vector, count,
			      receive_defaults(ep));
}

static ssize_t msg_recvmsg(struct fid_ep *ep, const struct fi_msg *msg, uint64_t flags)
{
	return receive_vector(ep, UNTAGGED(.address = msg->addr, .context = msg->context),
			      msg->msg_iov, msg->iov_count, flags);
}

static ssize_t msg_send(struct fid_ep *ep, const void *buffer, size_t length, void *descriptor,
			fi_addr_t to, void *context)
{
	return start_send(ep, UNTAGGED(buffer, length, to, .context = context), send_defaults(ep));
}

static ssize_t msg_sendv(struct fid_ep *ep, const struct iovec *vector, void **descriptors,
			 size_t count, fi_addr_t to, void *context)
{
	return send_vector(ep, UNTAGGED(.address = to, .context = context), vector, count,
			   send_defaults(ep));
}

static ssize_t msg_sendmsg(struct fid_ep *ep, const struct fi_msg *msg, uint64_t flags)
{
	return send_vector(ep, UNTAGGED(.address = msg->addr, .data = msg->data, msg->context),
			   msg->msg_iov, msg->iov_count, flags);
}

static ssize_t msg_inject(struct fid_ep *ep, const void *buffer, size_t length, fi_addr_t to)
{
	return start_send(ep, UNTAGGED(buffer, length, .address = to), INJECTED);
}

static ssize_t msg_senddata(struct fid_ep *ep, const void *buffer, size_t length, void *descriptor,
			    uint64_t data, fi_addr_t to, void *context)
{
	return start_send(ep, UNTAGGED(buffer, length, to, .data = data, context),
			  send_defaults(ep) | FI_REMOTE_CQ_DATA);
}

static ssize_t msg_injectdata(struct fid_ep *ep, const void *buffer, size_t length, uint64_t data,
			      fi_addr_t to)
{
	return start_send(ep, UNTAGGED(buffer, length, to, .data = data),
			  INJECTED | FI_REMOTE_CQ_DATA);
}

struct fi_ops_msg nicam_fi_msg_ops = {
	.size = sizeof(nicam_fi_msg_ops),
	.recv = msg_recv,
	.recvv = msg_recvv,
	.recvmsg = msg_recvmsg,
	.send = msg_send,
	.sendv = msg_sendv,
	.sendmsg = msg_sendmsg,
	.inject = msg_inject,
	.senddata = msg_senddata,
	.injectdata = msg_injectdata,
};
