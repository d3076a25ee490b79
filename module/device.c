// SPDX-License-Identifier: MIT
/*
 * /dev/hwtally_bench: who may use it, and what they may ask for.
 * See docs/guides/bench-kernel.md.
 */
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "run.h"

/* Much longer without interrupts, and the kernel's watchdogs would complain. */
/* The clocksource watchdog warns if its timer is half a second late. */
static unsigned int longest_ms = 400;
module_param(longest_ms, uint, 0644);
MODULE_PARM_DESC(longest_ms, "How long a run may hold off interrupts (default 400)");

/* To run any code in ring 0 is to load an unsigned module. */
static int check_permission(void)
{
	if (!capable(CAP_SYS_MODULE))
		return -EPERM;
	if (is_module_sig_enforced() || security_locked_down(LOCKDOWN_MODULE_SIGNATURE))
		return -EKEYREJECTED;
	return 0;
}

static int device_open(struct inode *inode __always_unused, struct file *file)
{
	const int err = check_permission();

	if (err)
		return err;
	file->private_data = snippet_space_new();
	return file->private_data ? 0 : -ENOMEM;
}

static int device_release(struct inode *inode __always_unused, struct file *file)
{
	snippet_space_free(file->private_data);
	return 0;
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	if (vma->vm_pgoff > HWTALLY_BENCH_CODE || !(vma->vm_flags & VM_SHARED))
		return -EINVAL;
	if (vma_pages(vma) > totalram_pages())
		return -ENOMEM;
	return snippet_space_map(file->private_data, vma, vma->vm_pgoff);
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	void __user *user = (void __user *)argument;
	struct hwtally_bench_run run;
	/* The kernel may have been locked down since the open, or the descriptor passed on. */
	int err = check_permission();

	if (err)
		return err;
	if (command != HWTALLY_BENCH_RUN)
		return -ENOTTY;
	if (copy_from_user(&run, user, sizeof(run)))
		return -EFAULT;
	if (!run.calls || run.calls > HWTALLY_BENCH_MOST_CALLS || !run.limit_ms)
		return -EINVAL;
	run.limit_ms = min(run.limit_ms, READ_ONCE(longest_ms));
	err = run_routine(file->private_data, &run);
	if (err)
		return err;
	return copy_to_user(user, &run, sizeof(run)) ? -EFAULT : 0;
}

static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.mmap = device_mmap,
	.unlocked_ioctl = device_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = HWTALLY_BENCH_DEVICE,
	.fops = &device_operations,
	.mode = 0600,
};

static int __init device_init(void)
{
	int err = run_init();

	if (err)
		return err;
	err = misc_register(&device);
	if (err)
		run_exit();
	return err;
}

static void __exit device_exit(void)
{
	misc_deregister(&device);
	run_exit();
}

module_init(device_init);
module_exit(device_exit);
MODULE_DESCRIPTION("Runs the snippets of hwtally bench --kernel in ring 0");
MODULE_LICENSE("Dual MIT/GPL");
