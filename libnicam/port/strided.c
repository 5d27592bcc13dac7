// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Strided transfers into frames. */
#include "packer.h"

/* A larger block is worth an operation of its own, which may be split between frames. */
#define SMALL_BLOCK 256

#define HEAD_BYTES (NICAM_OP_BYTES + (u32)sizeof(u64))

static int pack_large_blocks(struct nicam_packer *packer, bool put)
{
	struct nicam_transfer *transfer = packer->transfer;
	const struct nicam_strides *strides = &transfer->strides;
	struct nicam_packer inner = *packer;
	int error = 0;

	while (!error && transfer->done < transfer->length) {
		size_t index = transfer->done / strides->block;
		struct nicam_transfer block = {
			.code = put ? NICAM_OP_PUT : NICAM_OP_GET,
			.address = transfer->address + index * strides->remote,
			.length = strides->block,
			.done = transfer->done % strides->block,
			.request = transfer->request,
		};

		if (put)
			block.from = transfer->from + index * strides->local;
		else
			block.to = (u8 *)transfer->to + index * strides->local;
		inner.transfer = &block;
		error = put ? nicam_pack_bytes(&inner) : nicam_pack_get(&inner);
		transfer->done = index * strides->block + block.done;
	}
	return error;
}

/*
 * Adds an operation for as many blocks as room bytes hold, and returns the place
 * after its stride.
 */
static u8 *add_blocks(struct nicam_packer *packer, struct nicam_slot *slot, struct nicam_op *op,
		      u32 room)
{
	struct nicam_transfer *transfer = packer->transfer;
	const struct nicam_strides *strides = &transfer->strides;
	size_t index = transfer->done / strides->block;
	u64 *stride;

	op->code = transfer->code;
	op->block = strides->block;
	op->blocks = nicam_min(nicam_min(strides->count - index, room / strides->block),
			       NICAM_STRIDED_BLOCKS);
	op->address = transfer->address + index * strides->remote;
	op->length =
		sizeof(*stride) + (op->code == NICAM_OP_PUT_STRIDED ? op->blocks * op->block : 0);
	stride = nicam_pack_op(slot, *op);
	*stride = op->blocks > 1 ? strides->remote : 0;
	transfer->done += (size_t)op->blocks * op->block;
	return (u8 *)(stride + 1);
}

static int put_small_blocks(struct nicam_packer *packer)
{
	struct nicam_transfer *transfer = packer->transfer;
	const struct nicam_strides *strides = &transfer->strides;
	const u8 *from = transfer->from + transfer->done / strides->block * strides->local;
	struct nicam_slot *slot =
		nicam_pack_room(packer, HEAD_BYTES + nicam_pad(strides->block), 0);
	struct nicam_op op = {};
	u8 *to;

	if (!slot)
		return -EAGAIN;
	to = add_blocks(packer, slot, &op, packer->conn->frame_size - slot->length - HEAD_BYTES);
	nicam_copy_blocks(to, op.block, from, strides->local, op.block, op.blocks);
	return 0;
}

static int get_small_blocks(struct nicam_packer *packer)
{
	struct nicam_transfer *transfer = packer->transfer;
	const struct nicam_strides *strides = &transfer->strides;
	u8 *to = (u8 *)transfer->to + transfer->done / strides->block * strides->local;
	int error = nicam_pack_reserve(packer);
	struct nicam_fetch *fetch;
	struct nicam_slot *slot;
	struct nicam_op op = {};

	if (error)
		return error;
	slot = nicam_pack_room(packer, HEAD_BYTES, nicam_pad(strides->block));
	if (!slot)
		return -EAGAIN;
	add_blocks(packer, slot, &op, packer->conn->frame_size - nicam_reply_used(slot));
	fetch = nicam_pack_fetch(packer, slot, to, op.blocks * op.block, 0);
	fetch->block = op.block;
	fetch->stride = strides->local;
	return 0;
}

int nicam_pack_strided(struct nicam_packer *packer)
{
	struct nicam_transfer *transfer = packer->transfer;
	bool put = transfer->code == NICAM_OP_PUT_STRIDED;
	int error = 0;

	if (transfer->strides.block > SMALL_BLOCK)
		return pack_large_blocks(packer, put);
	while (!error && transfer->done < transfer->length)
		error = put ? put_small_blocks(packer) : get_small_blocks(packer);
	return error;
}
