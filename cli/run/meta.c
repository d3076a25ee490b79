/* SPDX-License-Identifier: MIT */
#include "run/meta.h"

#include <string.h>
#include <time.h>

int meta_describe(struct output_meta *meta, struct meta_texts *texts, enum output_format format,
		  const struct hwt_events_options *roots)
{
	struct timespec now;
	int err;

	clock_gettime(CLOCK_REALTIME, &now);
	meta->started_unix_ns = (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
	meta->host = texts->system.nodename;
	meta->kernel = texts->system.release;
	if (uname(&texts->system))
		return error_from_errno("cannot get the host's name");
	if (format != OUTPUT_JSONL && format != OUTPUT_HTML)
		return 0;

	err = machine_init(&texts->machine, roots->sysfs, roots->procfs);
	if (err)
		return err;
	texts->has_machine = true;
	meta->cpu_model = machine_cpu_model(&texts->machine);
	return 0;
}

void meta_name_command(const char *const *argv, struct text *subject)
{
	for (const char *const *word = argv; *word; word++) {
		text_add_char(subject, word == argv ? '\'' : ' ');
		text_add(subject, *word);
	}
	text_add_char(subject, '\'');
}

void meta_name_cpus(const char *list, struct text *subject)
{
	if (!strcmp(list, "all"))
		text_add(subject, "all CPUs");
	else
		text_printf(subject, "CPU%s %s", strpbrk(list, ",-") ? "s" : "", list);
}

void meta_name_rank(const struct output_options *output, struct text *subject)
{
	if (!output->rank.is_launched)
		return;
	text_printf(subject, ", rank %d", output->rank.number);
	if (output->rank.count)
		text_printf(subject, " of %d", output->rank.count);
	if (output->is_bystander)
		text_add(subject, " (its host's first rank has the readings)");
}

void meta_texts_release(struct meta_texts *texts)
{
	if (texts->has_machine)
		machine_release(&texts->machine);
}
