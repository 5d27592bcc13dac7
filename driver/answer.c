// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The receive half's frames. A large get is a batch of requests, which reach
 * the hook one by one, and its replies leave as one segmented buffer.
 *
 * The batch needs no timer. If its last request is lost the sender probes, and
 * no other answer may pass the replies.
 */
#include <linux/skbuff.h>

#include "firmware/board.h"
#include "peer.h"
#include "port.h"
#include "xmit.h"

static void flush(struct nicam_port *port)
{
	struct nicam_answers *answers = &port->answers;
	struct sk_buff *skb = answers->skb;

	lockdep_assert_held(&answers->lock);
	if (!skb)
		return;
	WRITE_ONCE(answers->skb, NULL);
	nicam_xmit_send(port, answers->peer, skb, answers->peer->rx.frame_size);
}

/* Other ports fill the same page meanwhile, so each reply may need fragments of its own. */
static bool has_room(const struct sk_buff *skb, u32 length)
{
	return skb->len + length <= NICAM_BATCH_BYTES &&
	       skb_shinfo(skb)->nr_frags + DIV_ROUND_UP(length, PAGE_SIZE) < MAX_SKB_FRAGS;
}

static void gather(struct nicam_port *port, struct nicam_driver_peer *peer, const void *reply,
		   u32 length)
{
	struct nicam_answers *answers = &port->answers;

	lockdep_assert_held(&answers->lock);
	if (answers->skb && (answers->peer != peer || !has_room(answers->skb, length)))
		flush(port);
	if (!answers->skb) {
		WRITE_ONCE(answers->skb, nicam_xmit_alloc(0));
		answers->peer = peer;
	}
	if (!answers->skb || !nicam_xmit_append(answers->skb, reply, length))
		nicam_answers_discard(port);
	else if (length < peer->rx.frame_size)
		flush(port);
}

void nicam_answers_flush(struct nicam_port *port)
{
	if (!READ_ONCE(port->answers.skb))
		return;
	spin_lock(&port->answers.lock);
	flush(port);
	spin_unlock(&port->answers.lock);
}

void nicam_answers_discard(struct nicam_port *port)
{
	kfree_skb(port->answers.skb);
	WRITE_ONCE(port->answers.skb, NULL);
}

void nicam_board_send(struct nicam_port *port, struct nicam_rx *rx, u32 index, u32 length)
{
	struct nicam_driver_peer *peer = nicam_peer_find(port, index);

	lockdep_assert_in_softirq();
	if (rx->out.header.type == NICAM_FRAME_REPLY && !READ_ONCE(peer->unsegmented) &&
	    (length == peer->rx.frame_size || READ_ONCE(port->answers.skb))) {
		spin_lock(&port->answers.lock);
		gather(port, peer, &rx->out, length);
		spin_unlock(&port->answers.lock);
		return;
	}
	nicam_answers_flush(port);
	nicam_xmit_frame(port, peer, &rx->out, length);
}
