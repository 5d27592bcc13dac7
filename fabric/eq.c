// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Programs open an event queue as a matter of course. With no connections, and
 * with control operations that end within their calls, it is always empty.
 */
#include <poll.h>
#include <stdio.h>

#include "provider.h"

struct eq {
	struct fid_eq fid;
	struct fabric *fabric;
};

static ssize_t read_event(struct fid_eq *eq, uint32_t *event, void *buffer, size_t room,
			  uint64_t flags)
{
	return -FI_EAGAIN;
}

static ssize_t read_error(struct fid_eq *eq, struct fi_eq_err_entry *entry, uint64_t flags)
{
	return -FI_EAGAIN;
}

static ssize_t await_event(struct fid_eq *eq, uint32_t *event, void *buffer, size_t room,
			   int timeout, uint64_t flags)
{
	poll(NULL, 0, timeout);
	return -FI_EAGAIN;
}

const char *nicam_fi_error_text(int error, char *text, size_t size)
{
	if (!text || !size)
		return fi_strerror(error);
	snprintf(text, size, "%s", fi_strerror(error));
	return text;
}

static const char *explain(struct fid_eq *eq, int error, const void *data, char *text, size_t size)
{
	return nicam_fi_error_text(error, text, size);
}

static int close_eq(struct fid *fid)
{
	struct eq *eq = container_of(fid, struct eq, fid.fid);

	release(&eq->fabric->users);
	free(eq);
	return 0;
}

static struct fi_ops fid_ops = CLOSE_ONLY(close_eq);

static struct fi_ops_eq eq_ops = {
	.size = sizeof(eq_ops),
	.read = read_event,
	.readerr = read_error,
	.write = UNSUPPORTED,
	.sread = await_event,
	.strerror = explain,
};

int nicam_fi_eq_open(struct fid_fabric *fabric, struct fi_eq_attr *attr, struct fid_eq **opened,
		     void *context)
{
	struct eq *eq;

	if ((attr->flags & FI_WRITE) || !can_wait_by(attr->wait_obj))
		return -FI_ENOSYS;
	eq = calloc(1, sizeof(*eq));
	if (!eq)
		return -FI_ENOMEM;
	eq->fid = (struct fid_eq){ { FI_CLASS_EQ, context, &fid_ops }, &eq_ops };
	eq->fabric = container_of(fabric, struct fabric, fid);
	hold(&eq->fabric->users);
	*opened = &eq->fid;
	return 0;
}
