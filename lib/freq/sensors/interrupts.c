/* SPDX-License-Identifier: MIT */
/* The interrupts that each CPU served: the sum of its column in /proc/interrupts. */
#include <string.h>

#include "base/number.h"
#include "freq/sensor.h"
#include "kernel/files.h"

#define CAVEAT_NO_COLUMN                                                                   \
	((struct caveat){ HWT_STATUS_GONE, "/proc/interrupts had no column for a CPU, as " \
					   "when it is offline" })

static int find_interrupts(struct freq_context *context, struct open_sensor *open)
{
	if ((context->has_own_sysfs && !context->has_own_procfs) ||
	    !file_exists("%s/interrupts", context->machine.procfs))
		return 0;
	vec_for_each(cpu, &context->cpus) {
		struct sensor_channel channel = sensor_channel_of_cpu(context, cpu);

		channel.source = "proc-interrupts";
		channel.is_listed = !(context->flags & HWT_FREQ_NO_CPUS);
		if (vec_push(&open->channels, channel))
			return -ENOMEM;
	}
	return 0;
}

static bool scan_count(const char **cursor, uint64_t *count)
{
	*cursor += strspn(*cursor, " ");
	return !number_scan_u64(cursor, 10, count);
}

/* Lists the channel of each column, or NULL for a CPU that was not chosen. */
static int read_heading(struct open_sensor *open, const char *cursor)
{
	int number;

	open->columns.count = 0;
	for (cursor += strspn(cursor, " "); place_scan_id(&cursor, "CPU", &number);
	     cursor += strspn(cursor, " ")) {
		struct sensor_channel *found = NULL;

		vec_for_each(cpu, &open->channels)
			found = cpu->cpu == number ? cpu : found;
		if (found)
			found->caveat = (struct caveat){ 0 };
		if (vec_push(&open->columns, found))
			return -ENOMEM;
	}
	return 0;
}

/* The lines ERR and MIS have one count for the whole machine, and no description after it. */
static void add_line(struct open_sensor *open, const char *line)
{
	const char *cursor = line + strcspn(line, ":\n");
	uint64_t count;

	if (*cursor++ != ':')
		return;
	for (size_t i = 0; i < open->columns.count && scan_count(&cursor, &count); i++) {
		if (open->columns.items[i] && (i || *cursor == ' '))
			open->columns.items[i]->count.raw += count;
	}
}

static void read_file(struct freq_context *context, struct open_sensor *open)
{
	const int err = file_read_all(&open->contents, "%s/interrupts", context->machine.procfs);
	const char *line = text_string(&open->contents);

	vec_for_each(cpu, &open->channels) {
		cpu->count.raw = 0;
		cpu->caveat = CAVEAT_NO_COLUMN;
	}
	if (!err && !read_heading(open, line)) {
		while ((line = strchr(line, '\n')))
			add_line(open, ++line);
	} else {
		vec_for_each(cpu, &open->channels)
			cpu->caveat = (struct caveat){ HWT_STATUS_NOT_COUNTED,
						       "/proc/interrupts could not be read" };
	}
	vec_for_each(cpu, &open->channels)
		cpu->total.has_last &= !cpu->caveat.status;
}

/* The kernel's counts wrap at 32 bits. */
static void poll_interrupts(struct freq_context *context, struct sensor_channel *cpu)
{
	struct sensor_step step;

	if (!sensor_total_step(&cpu->total, cpu->count.raw, context->now_ns, &step))
		return;
	if ((uint32_t)(step.to - step.from) <= INT32_MAX)
		sensor_total_add(&cpu->total, (uint32_t)(step.to - step.from), step.ns);
	else
		sensor_total_note_loss(&cpu->total,
				       (struct caveat){ HWT_STATUS_NOT_COUNTED,
							"an interrupt line was removed in this "
							"span, and its count with it" });
}

const struct sensor interrupt_sensor = {
	.column = SENSOR_INTERRUPTS,
	.summary = SUMMARY_SUM,
	.flag = HWT_FREQ_INTERRUPTS,
	.absence_code = "no_interrupts",
	.absence = "there is no /proc/interrupts",
	.remedy = "with --sysfs, give --procfs too",
	.find = find_interrupts,
	.poll_all = read_file,
	.poll = poll_interrupts,
	.read = sensor_read_count,
};
