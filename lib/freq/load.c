/* SPDX-License-Identifier: MIT */
#include "freq/load.h"

#include <string.h>

#include "base/swar.h"

/* A guest's time, which follows, is already a part of the first two. */
enum {
	USER,
	NICE,
	SYSTEM,
	IDLE,
	IOWAIT,
	IRQ,
	SOFTIRQ,
	STEAL,
	FIELDS
};

enum {
	LONGEST_LINE = 256,
};

int load_reader_init(struct load_reader *reader, struct scene *scene)
{
	/* The machine's line comes first, then the CPUs' in rising order, and then much else. */
	const size_t size = ((size_t)vec_last(&scene->cpus)->number + 2) * LONGEST_LINE;

	*reader = (struct load_reader){
		.file = kept_files_add(&scene->files, "%s/stat", scene->machine.procfs),
		.buffer = arena_alloc(&scene->machine.arena, size + DECIMAL_SCAN_PADDING),
		.size = size,
	};
	return reader->file && reader->buffer ? 0 : -ENOMEM;
}

/* Five of them are added up. */
static inline bool scan_ticks(const char **cursor, uint64_t *ticks)
{
	return decimal_scan(cursor, ticks) && *ticks <= UINT64_MAX / FIELDS;
}

/* Old kernels, and imitations of procfs, end a line after the idle time or later. */
static bool parse_times(const char *cursor, struct load *load)
{
	uint64_t times[FIELDS] = { 0 };
	size_t count = 0;

	for (; count < FIELDS && *cursor == ' '; count++) {
		while (*cursor == ' ')
			cursor++;
		if (!scan_ticks(&cursor, &times[count]))
			return false;
	}
	*load = (struct load){
		.busy = times[USER] + times[NICE] + times[SYSTEM] + times[IRQ] + times[SOFTIRQ],
		.idle = times[IDLE] + times[IOWAIT],
		.steal = times[STEAL],
	};
	return count > IDLE && (unsigned char)*cursor <= ' ';
}

/* Moves *@line on to the line of @cpu, and returns its times. NULL if there is none. */
static const char *find_times(const char **line, int cpu)
{
	while (*line && strncmp(*line, "cpu", 3) == 0) {
		const char *cursor = *line + 3;
		uint64_t number;

		if (scan_ticks(&cursor, &number) && number >= (uint64_t)cpu)
			return number == (uint64_t)cpu ? cursor : NULL;
		*line = strchr(cursor, '\n');
		if (*line)
			++*line;
	}
	return NULL;
}

void load_reader_read(struct load_reader *reader, struct scene *scene, struct load *loads)
{
	const int err = kept_file_read(reader->file, reader->buffer, reader->size);
	const char *line = reader->buffer;
	struct fault fault = { 0 };

	if (err || strncmp(line, "cpu", 3) != 0)
		fault = scene_file_fault(scene, reader->file, err ? err : -EBADMSG);
	for (size_t i = 0; i < scene->cpus.count; i++) {
		const char *times = find_times(&line, scene->cpus.items[i].number);

		if (fault.status)
			loads[i].fault = fault;
		else if (!times)
			loads[i].fault = (struct fault){ HWT_STATUS_GONE,
							 "/proc/stat had no line for a CPU, as "
							 "when it is offline" };
		else if (!parse_times(times, &loads[i]))
			loads[i].fault = scene_file_fault(scene, reader->file, -EBADMSG);
		else
			reader->has_steal |= loads[i].steal > 0;
	}
}
