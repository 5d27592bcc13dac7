/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Active messages: handlers for what arrives, and calls that wait for a reply. */
#ifndef NICAM_MESSAGE_H
#define NICAM_MESSAGE_H

#include "../port/port.h"

struct nicam_core;

/* Calls that a port may have outstanding. Further ones wait. */
#define NICAM_CALLS 4096

struct nicam_call {
	u32 token; /* 0 while free. */
	u32 peer;
	u8 *reply;
	size_t room;
	struct nicam_request *request;
	struct nicam_call *next_free;
};

struct nicam_delivery {
	struct nicam_message message;
	u32 token; /* 0 if there is nobody to answer, or no longer. */
	u8 index;
	bool passed_up;
};

/* One kind of ring, in the port and in the station alike. */
struct nicam_reader {
	u32 busy; /* Claimed by whoever reads the rings, and guards the rest. */
	LIST_HEAD(, nicam_assembly) assemblies;
	struct nicam_assembly *spare;
	u64 overdue; /* If not 0, the station's ring waits until the port's is read to here. */
};

struct nicam_mail {
	struct nicam_binding {
		nicam_handler handler; /* Published last, and never changed. */
		void *context;
		struct nicam_nic_options nic_options;
		u64 missed_since; /* When a message first found it unset. */
	} bindings[NICAM_HANDLERS];
	struct nicam_reader readers[NICAM_RINGS];

	bool has_background; /* Only ever set. */

	/* Under the port's lock. */
	u32 call_count;
	u32 calls_used; /* Entries from here on have never been. */
	u32 call_serial;
	u32 lost_peers_seen;
	u64 keepalive_at;
	struct nicam_call *free_calls;
	struct nicam_call calls[NICAM_CALLS];
};

/* From now on the progress thread takes background and system messages. */
void nicam_mail_listen(struct nicam_core *core);

/* Runs the handlers that a caller may, or the progress thread. True if anything was taken. */
bool nicam_mail_run(struct nicam_core *core, bool caller);

/* Runs, as a caller, the handlers of at least all that had arrived. */
void nicam_mail_drain(struct nicam_core *core);
bool nicam_mail_has_arrived(struct nicam_core *core);

/* Whether there is mail that the progress thread could take. */
bool nicam_mail_is_waiting(struct nicam_core *core);
void nicam_mail_stop(struct nicam_core *core);

int nicam_mail_check_data(struct nicam_port *port, const void *data, size_t length);
int nicam_mail_check_nic(struct nicam_port *port, size_t length);
int nicam_mail_check_index(struct nicam_core *core, int index);

/* A message that cannot be handled is the caller's error if there is one, and else the port's. */
void nicam_mail_refuse(struct nicam_delivery *delivery, int error);

/* Under the lock: take a fragment of a reply, and the results of a NIC handler. */
void nicam_calls_answer(struct nicam_core *core, const struct nicam_record *record);
void nicam_calls_answer_nic(struct nicam_port *port, u32 token, const u64 *results, u32 length);

/* Under the lock: fails the calls to lost peers, and tests that the others are alive. */
void nicam_calls_watch(struct nicam_core *core, u64 now);
u64 nicam_calls_deadline(struct nicam_core *core);

#endif
