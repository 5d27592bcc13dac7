// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Setting NIC handlers, and running them for the messages that come through a ring. */
#include "wait.h"

/* The verifier follows offsets up to this. */
#define STATE_BYTES_MAX ((size_t)512 * 1024 * 1024)

static void take_message(struct nicam_message *message, void *context)
{
	struct nicam_delivery *delivery = container_of(message, struct nicam_delivery, message);
	const struct nicam_nic_options *options = context;
	struct nicam_port *port = message->port;
	struct nicam_nic_message nic;

	if (!delivery->passed_up) {
		if (nicam_mail_check_nic(port, message->length)) {
			nicam_mail_refuse(delivery, -EMSGSIZE);
			return;
		}
		nicam_nic_fill(&nic, message->source, message->data, message->length);
		nicam_nic_run(port, delivery->index, &nic);
		if (nic.outcome == 1 + NICAM_NIC_DONE) {
			if (delivery->token)
				nicam_reply(message, nic.reply, nicam_nic_reply_length(&nic));
			return;
		}
	}
	if (options->host)
		options->host(message, options->context);
	else
		nicam_mail_refuse(
			delivery,
			nicam_report(port, -ENOENT,
				     "NIC handler %s passed a message up, but has no host handler",
				     port->nics[delivery->index].handler->name));
}

static int check_setting(struct nicam_port *port, int index,
			 const struct nicam_nic_handler *handler,
			 const struct nicam_nic_options *options)
{
	const struct nicam_addr *counter = &options->counter;
	int error = nicam_mail_check_index(nicam_core_of(port), index);

	if (error)
		return error;
	if (!handler || !handler->state_size || handler->state_size >= STATE_BYTES_MAX)
		return nicam_report(port, -EINVAL, "a NIC handler needs a state of 1 to %zu bytes",
				    STATE_BYTES_MAX - 1);
	if ((counter->address || counter->room) &&
	    (counter->room < sizeof(u64) || counter->address % sizeof(u64)))
		return nicam_report(port, -EINVAL,
				    "a NIC handler's counter must be an aligned word");
	return 0;
}

int nicam_nic_handler_set(struct nicam_port *port, int index,
			  const struct nicam_nic_handler *handler,
			  const struct nicam_nic_options *options, void **state)
{
	const struct nicam_nic_options chosen = options ? *options : (struct nicam_nic_options){};
	struct nicam_core *core = nicam_core_of(port);
	int status = nicam_check_caller(port) ?: check_setting(port, index, handler, &chosen);
	struct nicam_nic nic = { .handler = status ? NULL : handler };
	int error;

	status = status ?: nicam_nic_load(port, &nic);
	error = nicam_team_agree(nicam_world(port), __func__, index, status) ?: status;
	if (error) {
		nicam_nic_unload(&nic);
		return error;
	}
	nicam_nic_install(port, index, &nic,
			  chosen.counter.room ? chosen.counter.address : NICAM_NOWHERE);
	core->mail.bindings[index].nic_options = chosen;
	if (state)
		*state = nic.state;
	return nicam_handler_set(port, index, take_message, &core->mail.bindings[index].nic_options, NICAM_BACKGROUND) ?:
		       nicam_sync(nicam_world(port));
}

int nicam_nic_handler_place(const struct nicam_port *port, int index)
{
	if ((u32)index >= NICAM_HANDLERS || !port->nics[index].handler)
		return nicam_report(port, -ENOENT, "there is no NIC handler %d", index);
	return port->nics[index].in_kernel ? NICAM_IN_KERNEL : NICAM_IN_LIBRARY;
}
