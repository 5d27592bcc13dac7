// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* /dev/nicam. include/uapi/nicam_driver.h specifies it. */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/nsproxy.h>
#include <linux/poll.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

#include "fdinfo.h"
#include "handler.h"
#include "peer.h"
#include "poller.h"
#include "port.h"
#include "run.h"
#include "segment.h"
#include "xmit.h"

static int nicam_open(struct inode *inode, struct file *file)
{
	struct nicam_port *port = nicam_port_create(current->nsproxy->net_ns);

	if (IS_ERR(port))
		return PTR_ERR(port);
	file->private_data = port;
	return nonseekable_open(inode, file);
}

static int nicam_close(struct inode *inode, struct file *file)
{
	nicam_port_destroy(file->private_data);
	return 0;
}

static int ioctl_query(struct nicam_ioc_query __user *argument)
{
	struct nicam_ioc_query answer = { .version = NICAM_DRIVER_VERSION };

	if (IS_ENABLED(CONFIG_IPV6))
		answer.features |= NICAM_FEATURE_IPV6;
	if (IS_ENABLED(CONFIG_BPF_SYSCALL))
		answer.features |= NICAM_FEATURE_HANDLERS;
	if (nicam_poller_is_offered())
		answer.features |= NICAM_FEATURE_POLLER;
	return copy_to_user(argument, &answer, sizeof(answer)) ? -EFAULT : 0;
}

static int ioctl_doorbell(struct nicam_port *port)
{
	int err = nicam_queue_doorbell(port);

	nicam_poller_wake(port);
	return err;
}

static int ioctl_start(struct nicam_port *port, struct nicam_ioc_start __user *argument)
{
	struct nicam_ioc_start request;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	if (request.version != NICAM_DRIVER_VERSION)
		return put_user(NICAM_DRIVER_VERSION, &argument->version) ?: -EPROTO;
	return nicam_port_start(port, &request);
}

static int ioctl_peer_add(struct nicam_port *port, const void __user *argument)
{
	struct nicam_ioc_peer request;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	return nicam_peer_add(port, &request);
}

static int ioctl_segment_add(struct nicam_port *port, const void __user *argument)
{
	struct nicam_ioc_segment request;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	return nicam_segment_add(port, &request);
}

static int ioctl_segment_drop(struct nicam_port *port, struct nicam_ioc_segment __user *argument)
{
	u32 id;

	if (get_user(id, &argument->id))
		return -EFAULT;
	return nicam_segment_drop(port, id);
}

static int ioctl_handler_set(struct nicam_port *port, const void __user *argument)
{
	struct nicam_ioc_handler request;

	if (copy_from_user(&request, argument, sizeof(request)))
		return -EFAULT;
	return nicam_handler_set(port, &request);
}

static long nicam_ioctl(struct file *file, unsigned int command, unsigned long value)
{
	struct nicam_port *port = file->private_data;
	void __user *argument = (void __user *)value;

	if (_IOC_TYPE(command) != NICAM_IOC_TYPE)
		return -ENOTTY;
	if (command == NICAM_IOC_QUERY)
		return ioctl_query(argument);
	if (command != NICAM_IOC_START && !nicam_port_is_started(port))
		return -ENOTCONN;

	switch (command) {
	case NICAM_IOC_START:
		return ioctl_start(port, argument);
	case NICAM_IOC_PEER_ADD:
		return ioctl_peer_add(port, argument);
	case NICAM_IOC_SEGMENT_ADD:
		return ioctl_segment_add(port, argument);
	case NICAM_IOC_SEGMENT_DROP:
		return ioctl_segment_drop(port, argument);
	case NICAM_IOC_HANDLER_SET:
		return ioctl_handler_set(port, argument);
	case NICAM_IOC_DOORBELL:
		return ioctl_doorbell(port);
	case NICAM_IOC_FAREWELL:
		nicam_run_farewell(port);
		return 0;
	default:
		return -ENOTTY;
	}
}

static int nicam_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct nicam_port *port = file->private_data;

	return nicam_port_is_started(port) ? nicam_port_map(port, vma) : -ENOTCONN;
}

static __poll_t nicam_poll(struct file *file, poll_table *table)
{
	struct nicam_port *port = file->private_data;

	poll_wait(file, &port->sleepers, table);
	if (!nicam_port_is_started(port))
		return EPOLLERR;
	return READ_ONCE(port->user->woken) ? EPOLLIN | EPOLLRDNORM : 0;
}

static const struct file_operations nicam_operations = {
	.owner = THIS_MODULE,
	.open = nicam_open,
	.release = nicam_close,
	.unlocked_ioctl = nicam_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.mmap = nicam_mmap,
	.poll = nicam_poll,
	.show_fdinfo = nicam_fdinfo_show,
};

static struct miscdevice nicam_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KBUILD_MODNAME,
	.fops = &nicam_operations,
	.mode = 0600,
};

static int __init nicam_init(void)
{
	int err = nicam_run_init();

	if (err)
		return err;
	nicam_account_init();
	err = misc_register(&nicam_device);
	if (err)
		nicam_run_exit();
	return err;
}

/* Each port holds the module, and closing one waits for its hook, timer and poller. */
static void __exit nicam_exit(void)
{
	misc_deregister(&nicam_device);
	nicam_xmit_exit();
	nicam_run_exit();
}

module_init(nicam_init);
module_exit(nicam_exit);

MODULE_DESCRIPTION("Remote memory access and active messages, served where UDP frames arrive");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_VERSION(NICAM_VERSION);
