/* SPDX-License-Identifier: MIT */
/* The JSON of Cforall's process_stat_array.py, to the byte: rows of [hex id, TSC, high, low]. */
#include <inttypes.h>
#include <sys/param.h>

#include "commands/trace/merge_writer.h"

struct cfa {
	struct phrases sources;
	bool has_rows;
	int64_t least_cpu; /* above most_cpu until a row has a CPU */
	int64_t most_cpu;
	uint64_t first_time;
	uint64_t last_time;
	struct decimal_memo *times;
};

static void spell_source(struct text *text, const struct hwt_merge *merge, uint32_t source)
{
	text_printf(text, "[\"%s\", ", hwt_merge_source_id(merge, source));
}

static inline void note_cpu(struct cfa *cfa, int64_t cpu)
{
	cfa->least_cpu = MIN(cfa->least_cpu, cpu);
	cfa->most_cpu = MAX(cfa->most_cpu, cpu);
}

static inline char *put_row(char *out, struct cfa *cfa, const struct hwt_point *point,
			    enum decode decode, int64_t total)
{
	int64_t high = point->value;
	int64_t low = 0;

	if (decode == DECODE_MIGRATION) {
		high = migration_from(point->value);
		low = migration_to(point->value);
		note_cpu(cfa, high);
		note_cpu(cfa, low);
	} else if (decode == DECODE_NUMBER) {
		high = number_of(point->value);
		low = number_cpu(point->value);
		note_cpu(cfa, low);
	} else if (decode == DECODE_SWITCH) {
		high = !!(point->value & HWT_SWITCH_PREEMPTED);
		low = switch_cpu(point->value);
		note_cpu(cfa, low);
	} else if (decode == DECODE_COUNTER) {
		low = total;
	}

	cfa->last_time = point->time;
	if (cfa->has_rows)
		out = put_literal(out, ", ");
	else
		cfa->first_time = point->time;
	cfa->has_rows = true;

	out = put_phrase(out, &cfa->sources.items[point->source]);
	out = put_literal(decimal_put_close(out, cfa->last_time, cfa->times), ", ");
	out = put_literal(decimal_put_i64(out, high), ", ");
	return put_literal(decimal_put_i64(out, low), "]");
}

static int write_batch(struct merge_job *job, struct cfa *state, int count)
{
	const struct stream *stream = &job->stream;
	const size_t row_room = state->sources.room + 3 * (size_t)DECIMAL_ROOM + sizeof(", , , ]");
	char *out = bulk_room(&job->out, (size_t)count * row_room);
	/* A copy, which the compiler knows that no store of a character can change. */
	struct cfa cfa = *state;

	if (!out)
		return job->out.err;
	for (int i = 0; i < count; i++) {
		const enum decode decode = stream->decodes[stream->points[i].series];

		if (decode != DECODE_SWITCH || job->series_were_named)
			out = put_row(out, &cfa, &stream->points[i], decode, stream->totals[i]);
	}
	bulk_keep(&job->out, out);
	*state = cfa;
	return 0;
}

static void add_summary(struct text *text, const struct cfa *cfa)
{
	if (cfa->least_cpu <= cfa->most_cpu)
		text_printf(text, "], \"max-cpu\": %" PRId64 ", \"min-cpu\": %" PRId64,
			    cfa->most_cpu, cfa->least_cpu);
	else
		text_add(text, "], \"max-cpu\": null, \"min-cpu\": null");
	if (cfa->has_rows)
		text_printf(text, ", \"max-tsc\": %" PRIu64 ", \"min-tsc\": %" PRIu64 "}\n",
			    cfa->last_time, cfa->first_time);
	else
		text_add(text, ", \"max-tsc\": null, \"min-tsc\": null}\n");
}

int write_cfa(struct merge_job *job)
{
	const struct hwt_merge *merge = job->stream.merge;
	struct decimal_memo times = { 0 };
	struct cfa cfa = { .least_cpu = INT64_MAX, .most_cpu = INT64_MIN, .times = &times };
	struct text text = { 0 };
	int result = phrases_make(&cfa.sources, merge, hwt_merge_source_count(merge), spell_source);

	text_add(&text, "{\"values\": [");
	result = result ?: bulk_add(&job->out, &text);
	while (!result && (result = stream_next(&job->stream)) > 0)
		result = write_batch(job, &cfa, result);

	text_truncate(&text, 0);
	add_summary(&text, &cfa);
	result = result ?: bulk_add(&job->out, &text);
	text_free(&text);
	phrases_free(&cfa.sources);
	return result;
}
