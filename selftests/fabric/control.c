// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the provider offers and declines, and the lives of its objects. */
#include <pthread.h>
#include <rdma/fi_rma.h>

#include "suite.h"

/* Frees the hints. */
static int answer_to(struct fi_info *hints)
{
	struct fi_info *offered = NULL;
	int error = fi_getinfo(VERSION, NULL, NULL, 0, hints, &offered);

	fi_freeinfo(offered);
	fi_freeinfo(hints);
	return error;
}

static struct fi_info *asked;

#define ANSWER(setting) (asked = suite_hints(), asked->setting, answer_to(asked))
#define DECLINED(setting) EQUAL(ANSWER(setting), -FI_ENODATA)

CASE(getinfo_declines_what_cannot_be_done)
{
	OK(ANSWER(caps = ALL_CAPS | FI_LOCAL_COMM | FI_REMOTE_COMM));
	DECLINED(caps = FI_MSG | FI_RMA);
	DECLINED(caps = FI_ATOMIC);
	DECLINED(caps = FI_MSG | FI_MULTI_RECV);
	DECLINED(caps = FI_TAGGED | FI_HMEM);
	DECLINED(addr_format = FI_SOCKADDR_IN);
	DECLINED(ep_attr->type = FI_EP_SOCK_STREAM);
	DECLINED(ep_attr->type = FI_EP_MSG);
	DECLINED(ep_attr->type = FI_EP_DGRAM);
	DECLINED(ep_attr->max_msg_size = SIZE_MAX);
	DECLINED(ep_attr->mem_tag_format = UINT64_MAX);
	DECLINED(ep_attr->rx_ctx_cnt = FI_SHARED_CONTEXT);
	DECLINED(tx_attr->msg_order = FI_ORDER_SAW);
	DECLINED(tx_attr->op_flags = FI_COMMIT_COMPLETE);
	OK(ANSWER(tx_attr->inject_size = 256));
	DECLINED(tx_attr->inject_size = 257);
	DECLINED(tx_attr->iov_limit = 2);
	DECLINED(rx_attr->comp_order = FI_ORDER_STRICT);
	DECLINED(domain_attr->cq_data_size = 8);
	DECLINED(domain_attr->cntr_cnt = 1);
	DECLINED(domain_attr->name = strdup("eth0"));
}

CASE(getinfo_gives_what_was_asked_and_demands_no_mode)
{
	struct fi_info *hints = suite_hints(), *offered;

	hints->caps = FI_TAGGED;
	hints->mode = FI_CONTEXT | FI_MSG_PREFIX;
	hints->tx_attr->op_flags = FI_COMPLETION;
	hints->domain_attr->av_type = FI_AV_MAP;
	EQUAL(fi_getinfo(VERSION, "localhost", NULL, 0, hints, &offered), -FI_ENODATA);
	OK(fi_getinfo(VERSION, NULL, NULL, 0, hints, &offered));
	CHECK(!offered->next && !offered->mode && !offered->domain_attr->mr_mode);
	EQUAL(offered->caps, FI_TAGGED | FI_SEND | FI_RECV | FI_LOCAL_COMM | FI_REMOTE_COMM);
	EQUAL(offered->tx_attr->op_flags, FI_COMPLETION | FI_INJECT_COMPLETE);
	EQUAL(offered->domain_attr->av_type, FI_AV_MAP);
	EQUAL(offered->domain_attr->threading, FI_THREAD_SAFE);
	OK(answer_to(offered));
	fi_freeinfo(hints);
}

static void refuse_objects(void)
{
	struct fid_cntr *counter;
	struct fid_mr *region;
	struct fid_av *vector;
	struct fid_cq *queue;

	EQUAL(fi_cq_open(domain, &(struct fi_cq_attr){ .wait_obj = FI_WAIT_FD }, &queue, NULL),
	      -FI_ENOSYS);
	EQUAL(fi_av_open(domain, &(struct fi_av_attr){ .flags = FI_EVENT }, &vector, NULL),
	      -FI_ENOSYS);
	EQUAL(fi_cntr_open(domain, &(struct fi_cntr_attr){}, &counter, NULL), -FI_ENOSYS);
	EQUAL(fi_mr_reg(domain, names, 1, FI_REMOTE_WRITE, 0, 0, 0, &region, NULL), -FI_EOPNOTSUPP);
	OK(fi_mr_reg(domain, names, 1, FI_SEND, 0, 0, 0, &region, NULL) ?: fi_close(&region->fid));
	EQUAL(fi_close(&av->fid), -FI_EBUSY);
	EQUAL(fi_close(&sends->fid), -FI_EBUSY);
	EQUAL(fi_close(&domain->fid), -FI_EBUSY);
	EQUAL(fi_close(&fabric->fid), -FI_EBUSY);
}

static void refuse_an_unready_endpoint(void)
{
	struct fid_ep *unready;

	OK(fi_endpoint(domain, info, &unready, NULL));
	EQUAL(fi_inject(unready, NULL, 0, 0), -FI_EOPBADSTATE);
	EQUAL(fi_enable(unready), -FI_ENOAV);
	OK(fi_ep_bind(unready, &av->fid, 0));
	EQUAL(fi_enable(unready), -FI_ENOCQ);
	OK(fi_close(&unready->fid));
}

CASE(misuse_is_refused_and_leaves_no_entry)
{
	char bytes[257] = "";
	struct iovec two[2] = { { bytes, 1 }, { bytes, 1 } };
	size_t length = 8;

	suite_open((struct setup){});
	refuse_objects();
	refuse_an_unready_endpoint();
	EQUAL(fi_getname(&ep->fid, bytes, &length), -FI_ETOOSMALL);
	CHECK(length == NICAM_NAME_BYTES && suite_is_zero(bytes + 8, NICAM_NAME_BYTES));
	EQUAL(fi_inject(ep, bytes, sizeof(bytes), next), -FI_EMSGSIZE);
	EQUAL(fi_send(ep, bytes, 1, NULL, size, NULL), -FI_EINVAL);
	EQUAL(fi_send(ep, bytes, 1, NULL, FI_ADDR_UNSPEC, NULL), -FI_EINVAL);
	EQUAL(fi_recv(ep, bytes, 1, NULL, size, NULL), -FI_EINVAL);
	EQUAL(fi_recv(ep, NULL, 1, NULL, next, NULL), -FI_EINVAL);
	EQUAL(fi_sendv(ep, two, NULL, 2, next, NULL), -FI_EINVAL);
	EQUAL(fi_sendmsg(ep, &(struct fi_msg){}, FI_FENCE), -FI_EBADFLAGS);
	EQUAL(fi_recvmsg(ep, &(struct fi_msg){}, FI_MULTI_RECV), -FI_EBADFLAGS);
	EQUAL(fi_trecvmsg(ep, &(struct fi_msg_tagged){}, FI_DISCARD), -FI_EBADFLAGS);
	EQUAL(fi_trecvmsg(ep, &(struct fi_msg_tagged){}, FI_PEEK | FI_CLAIM), -FI_EINVAL);
	EQUAL(fi_write(ep, bytes, 1, NULL, next, 0, 0, NULL), -FI_ENOSYS);
	CHECK(suite_is_empty(sends) && suite_is_empty(receives));
}

CASE(an_address_is_the_lowest_free_index)
{
	struct nicam_name three[3] = {}, found;
	size_t length = sizeof(found);
	fi_addr_t addresses[3];
	int errors[3];

	suite_open((struct setup){ .strangers = true });
	three[0] = names[next];
	three[2] = names[previous];
	EQUAL(fi_av_insert(av, three, 3, addresses, FI_SYNC_ERR, errors), 2);
	CHECK(addresses[0] == 0 && addresses[1] == FI_ADDR_NOTAVAIL && addresses[2] == 1);
	CHECK(!errors[0] && errors[1] == FI_EINVAL && !errors[2]);
	OK(fi_av_remove(av, addresses, 1, 0));
	EQUAL(fi_inject(ep, NULL, 0, 0), -FI_EINVAL);
	EQUAL(fi_av_lookup(av, 0, &found, &length), -FI_EINVAL);
	EQUAL(fi_av_insert(av, &names[rank], 1, addresses, 0, NULL), 1);
	OK(fi_av_lookup(av, 0, &found, &length));
	CHECK(addresses[0] == 0 && !memcmp(&found, &names[rank], sizeof(found)));
}

CASE(a_name_that_was_inserted_twice_keeps_its_other_address)
{
	fi_addr_t twin, source;

	suite_open((struct setup){});
	EQUAL(fi_av_insert(av, &names[previous], 1, &twin, 0, NULL), 1);
	OK(fi_av_remove(av, &twin, 1, 0));
	OK(fi_recv(ep, NULL, 0, NULL, FI_ADDR_UNSPEC, NULL) ?: fi_inject(ep, NULL, 0, next));
	suite_entry(receives, &source);
	EQUAL(source, previous);
}

CASE(a_peer_may_send_before_its_address_is_inserted)
{
	fi_addr_t source;
	int got;

	suite_open((struct setup){ .strangers = true });
	EQUAL(fi_av_insert(av, &names[next], 1, NULL, 0, NULL), 1);
	OK(fi_inject(ep, &rank, sizeof(rank), 0) ?: fi_inject(ep, &rank, sizeof(rank), 0));
	OK(fi_recv(ep, &got, sizeof(got), NULL, FI_ADDR_UNSPEC, NULL));
	suite_entry(receives, &source);
	CHECK(got == previous && source == FI_ADDR_NOTAVAIL);

	EQUAL(fi_av_insert(av, &names[previous], 1, NULL, 0, NULL), 1);
	OK(fi_recv(ep, &got, sizeof(got), NULL, 1, NULL));
	suite_entry(receives, &source);
	EQUAL(source, 1);
}

CASE(closing_an_endpoint_drops_only_its_own_entries_from_a_shared_queue)
{
	struct fid_ep *second;
	fi_addr_t source;

	suite_open((struct setup){});
	OK(fi_endpoint(domain, info, &second, NULL));
	OK(fi_ep_bind(second, &av->fid, 0));
	OK(fi_ep_bind(second, &sends->fid, FI_TRANSMIT | FI_RECV));
	OK(fi_enable(second));
	OK(fi_recv(second, NULL, 0, NULL, FI_ADDR_UNSPEC, NULL));
	OK(fi_send(second, NULL, 0, NULL, next, &second));
	OK(fi_send(ep, NULL, 0, NULL, rank, &ep));
	OK(fi_recv(ep, NULL, 0, NULL, rank, NULL));
	suite_entry(receives, NULL);
	OK(fi_recv(ep, NULL, 0, NULL, FI_ADDR_UNSPEC, NULL));
	suite_entry(receives, &source);
	CHECK(source == FI_ADDR_NOTAVAIL);
	suite_sync();
	OK(fi_close(&second->fid));
	CHECK(suite_entry(sends, NULL).op_context == &ep && suite_is_empty(sends));
}

static void *read_for_ever(void *result)
{
	struct fi_cq_tagged_entry entry;

	*(ssize_t *)result = fi_cq_sread(receives, &entry, 1, NULL, -1);
	return NULL;
}

/* The wait on the other queue gives the reader time to fall asleep. */
static double time_to_wake(ssize_t *result, bool by_message)
{
	struct fi_cq_tagged_entry entry;
	double start = suite_now();
	pthread_t reader;

	OK(pthread_create(&reader, NULL, read_for_ever, result));
	EQUAL(fi_cq_sread(sends, &entry, 1, NULL, 20), -FI_EAGAIN);
	CHECK(suite_now() - start >= 0.02);
	OK(by_message ? fi_inject(ep, NULL, 0, rank) : fi_cq_signal(receives));
	start = suite_now();
	OK(pthread_join(reader, NULL));
	return suite_now() - start;
}

/* A sleeper also looks by itself four times a second. One quick wake-up of five rules that out. */
CASE(a_blocking_read_ends_by_timeout_signal_or_message)
{
	suite_open((struct setup){ .threading = FI_THREAD_SAFE });
	for (int by_message = 0; by_message < 2; by_message++) {
		ssize_t result = 0;
		int tries = 0;

		do {
			CHECK(tries++ < 5);
			if (by_message)
				OK(fi_recv(ep, NULL, 0, NULL, rank, NULL));
		} while (time_to_wake(&result, by_message) > 0.1);
		EQUAL(result, by_message ? 1 : -FI_EAGAIN);
	}
}

CASE(a_lost_peer_fails_its_operations, ALONE)
{
	struct fi_cq_err_entry error;

	OK(setenv("NICAM_TIMEOUT", "1", 1));
	suite_open((struct setup){});
	if (rank == 0) {
		OK(fi_close(&ep->fid));
		ep = NULL;
	}
	suite_sync();
	if (rank == 0)
		return;
	OK(fi_recv(ep, NULL, 0, NULL, 0, &error));
	OK(fi_sendmsg(ep, &(struct fi_msg){ .context = &error }, FI_TRANSMIT_COMPLETE));
	CHECK(suite_error(sends).op_context == &error);
	error = suite_error(receives);
	CHECK(error.op_context == &error);
	CHECK(error.err == FI_ETIMEDOUT || error.err == FI_ECONNRESET);
}
