/* SPDX-License-Identifier: MIT */
/* The coolrfreq driver has a file for each CPU, with APERF, a space and MPERF. */
#include "base/number.h"
#include "base/swar.h"
#include "freq/source.h"

enum {
	LINE_SIZE = 128
};

struct amperf {
	struct tsc tsc;
	struct kept_file *files[];
};

static int open_amperf(struct freq_context *context, struct source_handle *handle)
{
	struct amperf *amperf = handle->state;

	for (size_t i = 0; i < context->cpus.count; i++) {
		amperf->files[i] =
			source_add_file(context, handle, i, "amperf", "the coolrfreq driver");
		if (!amperf->files[i])
			return -ENOMEM;
	}
	if (!handle->refusal.status)
		handle->refusal = tsc_init(&amperf->tsc);
	return 0;
}

/* A counter can have twenty digits, which the quick way does not take. */
static inline bool scan_counter(const char **cursor, uint64_t *value)
{
	const char *start = *cursor;

	if (decimal_scan(cursor, value))
		return true;
	*cursor = start;
	return !number_scan_u64(cursor, 10, value);
}

static int read_pair(struct kept_file *file, char *line, struct cpu_sample *sample)
{
	const char *cursor = line;
	const int err = kept_file_read(file, line, LINE_SIZE);

	if (err)
		return err;
	if (!scan_counter(&cursor, &sample->actual))
		return -EBADMSG;
	while (*cursor == ' ' || *cursor == '\t')
		cursor++;
	return scan_counter(&cursor, &sample->reference) && !*cursor ? 0 : -EBADMSG;
}

static void sample_amperf(struct freq_context *context, void *state, struct cpu_sample *samples)
{
	const struct amperf *amperf = state;
	char line[LINE_SIZE + DECIMAL_SCAN_PADDING] = { 0 };

	for (size_t i = 0; i < context->cpus.count; i++) {
		int err;

		if (samples[i].caveat.status)
			continue;
		err = read_pair(amperf->files[i], line, &samples[i]);
		if (err)
			samples[i].caveat = freq_file_caveat(context, amperf->files[i], err);
		else
			tsc_stamp(&amperf->tsc, &samples[i]);
	}
}

const struct freq_source source_amperf = {
	.name = "amperf",
	.method = METHOD_APERF,
	.has_registers = true,
	.state_size = sizeof(struct amperf),
	.cpu_size = sizeof(struct kept_file *),
	.open = open_amperf,
	.sample = sample_amperf,
};
