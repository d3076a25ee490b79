/* SPDX-License-Identifier: MIT */
#include "freq/tachometer.h"

#include <string.h>

#include "base/number.h"

enum {
	/* Between the moments that make up a long frame of a source that sees only moments. */
	SPOT_PAUSE_MS = 100,
	LONGEST_CPU_IN_LIST = 8,
};

/* A source that has its own load needs /proc/stat only for steal time, and the file is costly. */
static int open_load(struct tachometer *meter)
{
	struct scene *scene = meter->scene;
	int err;

	if (scene->has_own_sysfs && !scene->has_own_procfs) {
		meter->no_load = (struct fault){ HWT_STATUS_UNSUPPORTED,
						 "the load is in /proc/stat, and a tree stands in "
						 "for /sys but none for /proc; give --procfs too" };
		return 0;
	}
	err = load_reader_init(&meter->load_reader, scene);
	if (err)
		return err;
	meter->reads_load = meter->tap.method != METHOD_APERF || scene->has_own_procfs;
	if (!meter->reads_load) {
		load_reader_read(&meter->load_reader, scene, meter->loads);
		meter->reads_load = meter->load_reader.has_steal;
	}
	return 0;
}

int tachometer_open(struct tachometer *meter, struct scene *scene, const char *source)
{
	struct arena *arena = &scene->machine.arena;
	const size_t count = scene->cpus.count;
	const size_t online_size =
		((size_t)vec_last(&scene->cpus)->number + 3) * LONGEST_CPU_IN_LIST;
	int err;

	*meter = (struct tachometer){
		.scene = scene,
		.online_file = kept_files_add(&scene->files, "%s/devices/system/cpu/online",
					      scene->machine.sysfs),
		.online_list = arena_alloc(arena, online_size),
		.online_size = online_size,
		.samples = arena_alloc(arena, count * sizeof(struct sample)),
		.loads = arena_alloc(arena, count * sizeof(struct load)),
		.tracks = arena_alloc(arena, count * sizeof(struct track)),
	};
	if (!meter->online_file || !meter->online_list || !meter->samples || !meter->loads ||
	    !meter->tracks)
		return -ENOMEM;
	err = tap_open(scene, source, &meter->tap);
	if (err)
		return err;
	if (meter->tap.source) {
		/* A trial opens files and calibrates, which would make the first span too long. */
		meter->tap.source->sample(scene, meter->tap.state, meter->samples);
		log_line(&scene->log, "frequency: from %s, on %zu CPU%s", meter->tap.source->name,
			 count, count == 1 ? "" : "s");
	}
	err = open_load(meter);
	return err ? err : rows_init(&meter->rows, scene);
}

uint64_t tachometer_pause_ms(const struct tachometer *meter, uint64_t frame_ms)
{
	if (!meter->tap.source)
		return 0;
	if (meter->tap.method == METHOD_SPOT && !frame_ms)
		return SPOT_PAUSE_MS;
	return meter->tap.source->wrap_ms;
}

/* Takes the next range of a list such as "0,4-7". False at its end, and where it is damaged. */
static bool next_range(const char **cursor, uint64_t *first, uint64_t *last)
{
	if (number_scan_u64(cursor, 10, first))
		return false;
	*last = *first;
	if (**cursor == '-' && (++*cursor, number_scan_u64(cursor, 10, last)))
		return false;
	*cursor += **cursor == ',';
	return true;
}

/* A list that cannot be read says nothing against any CPU. */
static void note_offline_cpus(struct tachometer *meter)
{
	const struct scene *scene = meter->scene;
	const char *cursor = meter->online_list;
	uint64_t first = 0;
	uint64_t last = 0;
	bool has_range;

	if (kept_file_read(meter->online_file, meter->online_list, meter->online_size) ||
	    !next_range(&cursor, &first, &last))
		return;
	has_range = true;
	for (size_t i = 0; i < scene->cpus.count; i++) {
		const uint64_t cpu = (uint64_t)scene->cpus.items[i].number;

		while (has_range && last < cpu)
			has_range = next_range(&cursor, &first, &last);
		if (!has_range && *cursor)
			return;
		if (!has_range || cpu < first) {
			meter->samples[i].fault = meter->loads[i].fault = FAULT_OFFLINE;
			track_break(&meter->tracks[i], FAULT_OFFLINE);
		}
	}
}

void tachometer_sample(struct tachometer *meter)
{
	struct scene *scene = meter->scene;
	const struct tap *tap = &meter->tap;
	const struct round round = { tap->method, scene->now_ns, !meter->has_begun };
	const bool has_load = meter->reads_load || tap->method != METHOD_APERF;

	meter->has_begun = true;
	memset(meter->samples, 0, scene->cpus.count * sizeof(*meter->samples));
	if (meter->reads_load)
		load_reader_read(&meter->load_reader, scene, meter->loads);
	note_offline_cpus(meter);
	/* A moment stands for the time before it, so the first would stand for none. */
	if (tap->source && !(round.is_first && tap->method == METHOD_SPOT))
		tap->source->sample(scene, tap->state, meter->samples);

	for (size_t i = 0; i < scene->cpus.count; i++) {
		struct track *track = &meter->tracks[i];

		if (scene->was_suspended)
			track_break(track, FAULT_SUSPENDED);
		if (!tap->source)
			meter->samples[i].fault = tap->refusal;
		if (meter->no_load.status)
			meter->loads[i].fault = meter->no_load;
		if (has_load)
			track_add_load(track, &round, &meter->loads[i]);
		track_add_sample(track, &round, &meter->samples[i]);
	}
}

void tachometer_read(struct tachometer *meter, enum hwt_span span, uint64_t elapsed_ns)
{
	rows_begin(&meter->rows, elapsed_ns);
	for (size_t i = 0; i < meter->scene->cpus.count; i++) {
		struct tally tally;

		track_settle(&meter->tracks[i], meter->tap.method, span, elapsed_ns, &tally);
		rows_add_cpu(&meter->rows, i, &tally);
	}
	rows_end(&meter->rows);
}

void tachometer_close(struct tachometer *meter)
{
	tap_close(&meter->tap);
}
