// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Each user's share of kernel memory. A cgroup's limit is optional; this one is not. */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/mutex.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/user_namespace.h>

#include "account.h"

static unsigned int user_memory_mb;
module_param(user_memory_mb, uint, 0644);
MODULE_PARM_DESC(user_memory_mb, "Kernel memory for one user's ports (default: a quarter of RAM)");

/* It exists while any port is charged to it. */
struct nicam_account {
	struct list_head link;
	kuid_t uid;
	size_t bytes;
};

static DEFINE_MUTEX(accounts_mutex);
static LIST_HEAD(accounts);

void __init nicam_account_init(void)
{
	if (!user_memory_mb)
		user_memory_mb = totalram_pages() / 4 / (SZ_1M / PAGE_SIZE);
}

/* All the ids of a user namespace share the account of the user who made it. */
static kuid_t payer(void)
{
	kuid_t uid = current_uid();

	for (struct user_namespace *ns = current_user_ns(); ns->parent; ns = ns->parent)
		uid = ns->owner;
	return uid;
}

static struct nicam_account *find_or_make(kuid_t uid)
{
	struct nicam_account *account;

	lockdep_assert_held(&accounts_mutex);
	list_for_each_entry(account, &accounts, link) {
		if (uid_eq(account->uid, uid))
			return account;
	}
	account = kzalloc(sizeof(*account), GFP_KERNEL);
	if (account) {
		account->uid = uid;
		list_add(&account->link, &accounts);
	}
	return account;
}

static void give_back(struct nicam_charge *charge, size_t bytes)
{
	struct nicam_account *account = charge->account;

	lockdep_assert_held(&accounts_mutex);
	WRITE_ONCE(charge->bytes, charge->bytes - bytes);
	account->bytes -= bytes;
	if (account->bytes)
		return;
	list_del(&account->link);
	kfree(account);
}

static int take(struct nicam_charge *charge, size_t bytes)
{
	lockdep_assert_held(&accounts_mutex);
	WRITE_ONCE(charge->bytes, charge->bytes + bytes);
	charge->account->bytes += bytes;
	if (charge->account->bytes <= (size_t)READ_ONCE(user_memory_mb) * SZ_1M ||
	    capable(CAP_SYS_RESOURCE))
		return 0;
	give_back(charge, bytes);
	return -EDQUOT;
}

int nicam_charge_open(struct nicam_charge *charge, size_t bytes)
{
	int err;

	mutex_lock(&accounts_mutex);
	charge->account = find_or_make(payer());
	err = charge->account ? take(charge, bytes) : -ENOMEM;
	mutex_unlock(&accounts_mutex);
	return err;
}

int nicam_charge_add(struct nicam_charge *charge, size_t bytes)
{
	int err;

	mutex_lock(&accounts_mutex);
	err = take(charge, bytes);
	mutex_unlock(&accounts_mutex);
	return err;
}

void nicam_charge_drop(struct nicam_charge *charge, size_t bytes)
{
	mutex_lock(&accounts_mutex);
	give_back(charge, bytes);
	mutex_unlock(&accounts_mutex);
}

void nicam_charge_close(struct nicam_charge *charge)
{
	nicam_charge_drop(charge, charge->bytes);
}
