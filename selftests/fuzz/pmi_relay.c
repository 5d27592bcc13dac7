// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What the relay's three parties say. Each line must reach one party, or be answered or refused. */
#include "libnicam/job/relay.c"
#include "pmi.h"

/* Returns false once the relay has hung up on the speaker. */
static bool speak(struct input *input, const int *far_ends)
{
	enum party speaker = take_byte(input) % PARTIES;
	char said[FUZZ_TEXT_MAX], heard[FUZZ_TEXT_MAX];
	size_t length = take_text(input, said, sizeof(said));
	bool refused = false;
	int hearers = 0;

	if (!length)
		return true;
	sim_check(send(far_ends[speaker], said, length, 0) > 0);
	listen_to(speaker);
	for (enum party party = 0; party < PARTIES; party++) {
		ssize_t got = recv(far_ends[party], heard, sizeof(heard), MSG_DONTWAIT);

		hearers += got >= 0;
		refused |= !got;
		sim_check(got || (party == speaker && party != LAUNCHER));
		if (got <= 0 || party == speaker)
			continue;
		sim_check(party == LAUNCHER || speaker == LAUNCHER);
		sim_check((size_t)got <= length && !memcmp(heard, said, got));
	}
	sim_check(hearers == !!said[0]);
	return !refused;
}

void fuzz_pmi_relay(struct input *input)
{
	int far_ends[PARTIES], ends[2];

	for (enum party party = 0; party < PARTIES; party++) {
		sim_check(!socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends));
		parties[party].fd = ends[0];
		far_ends[party] = ends[1];
	}
	asker = NICAM;
	active[NICAM] = false;
	active[MPI] = take_byte(input) & 1;
	for (int i = 0; i < FUZZ_WRITES_MAX && input->left; i++) {
		if (!speak(input, far_ends))
			break;
	}
	for (enum party party = 0; party < PARTIES; party++) {
		close(parties[party].fd);
		close(far_ends[party]);
	}
}
