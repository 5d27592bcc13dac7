// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Channels within a node. Whichever party comes second copies the message, and goes on. */
#include <string.h>

#include "channel.h"

void nicam_channel_mismatch(const struct channel *channel, size_t sent, size_t wanted)
{
	char name[128] = "a soft channel";

	if (channel->kind)
		channel->kind->describe(channel, name, sizeof(name));
	nicam_fail("%s: the sender has %zu bytes and the receiver takes %zu; counts must match",
		   name, sent, wanted);
}

static inline void copy(void *to, const void *from, size_t length)
{
	if (length == sizeof(u32))
		memcpy(to, from, sizeof(u32));
	else if (length == sizeof(u64))
		memcpy(to, from, sizeof(u64));
	else if (length)
		memmove(to, from, length);
}

static inline __attribute__((always_inline)) void meet(struct channel *channel, void *data,
						       size_t length, bool sending)
{
	struct nicam_party *other;

	nicam_spin_lock(&channel->lock);
	other = channel->first;
	if (!other || channel->is_offered == sending) {
		struct nicam_party self = { nicam_self(), data, length, NULL };

		*(other ? &channel->last->next : &channel->first) = &self;
		channel->last = &self;
		nicam_store(&channel->is_offered, sending);
		if (sending)
			nicam_channel_alert(channel);
		nicam_spin_unlock(&channel->lock);
		nicam_block(sending ? "a receiver" : "a sender");
		/* NOLINTNEXTLINE(clang-analyzer-core.StackAddressEscape): a partner unlinks it */
		return;
	}
	channel->first = other->next;
	if (!sending && !other->next)
		nicam_store(&channel->is_offered, false);
	nicam_spin_unlock(&channel->lock);
	if (unlikely(other->length != length))
		nicam_channel_mismatch(channel, sending ? length : other->length,
				       sending ? other->length : length);
	copy(sending ? other->data : data, sending ? data : other->data, length);
	nicam_ready(other->process);
}

__attribute__((flatten)) void nicam_soft_send(struct channel *channel, const void *data,
					      size_t length)
{
	meet(channel, (void *)data, length, true);
}

__attribute__((flatten)) void nicam_soft_receive(struct channel *channel, void *buffer,
						 size_t length)
{
	meet(channel, buffer, length, false);
}

static inline struct channel *checked(struct nicam_channel *channel, const void *data,
				      size_t length)
{
	if (unlikely(!channel || (!data && length) || length > PTRDIFF_MAX))
		nicam_fail("a message of %td bytes needs a channel, a buffer and a count from 0",
			   (ptrdiff_t)length);
	return (struct channel *)channel;
}

void nicam_channel_send(struct nicam_channel *users, const void *data, size_t length)
{
	struct channel *channel = checked(users, data, length);

	if (unlikely(channel->kind))
		channel->kind->send(channel, data, length);
	else
		nicam_soft_send(channel, data, length);
}

void nicam_channel_receive(struct nicam_channel *users, void *buffer, size_t length)
{
	struct channel *channel = checked(users, buffer, length);

	if (unlikely(channel->kind))
		channel->kind->receive(channel, buffer, length);
	else
		nicam_soft_receive(channel, buffer, length);
}

void nicam_channel_claim(struct nicam_channel *users, enum nicam_end end)
{
	struct channel *channel = checked(users, NULL, 0);

	nicam_turn_take(&channel->claims[end == NICAM_RECEIVING], &channel->lock);
}

void nicam_channel_release(struct nicam_channel *users, enum nicam_end end)
{
	struct channel *channel = checked(users, NULL, 0);

	nicam_turn_pass(&channel->claims[end == NICAM_RECEIVING], &channel->lock);
}
