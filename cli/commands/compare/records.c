/* SPDX-License-Identifier: MIT */
#include "commands/compare/records.h"

#include "format/record.h"

/* All the records have one set of columns, so that a CSV has one header. */
enum {
	COLUMN_RUN = RECORD_RUN,
	COLUMN_BASELINE,
	COLUMN_RATIO,
	COLUMN_VERDICT,
	COLUMN_METHOD,
	COLUMN_CONFIDENCE,
	COLUMN_TOLERANCE,
	COLUMN_GATE,
	COLUMN_COUNT
};

static struct listing describe(struct listing_column columns[COLUMN_COUNT])
{
	static const char *const names[COLUMN_COUNT - COLUMN_RUN] = {
		"run", "baseline", "ratio", "verdict", "method", "confidence", "tolerance", "gate",
	};
	struct listing listing = record_describe(columns);

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		columns[COLUMN_RUN + i] = (struct listing_column){ .name = names[i] };
	listing.column_count = COLUMN_COUNT;
	return listing;
}

static void fill_reading(struct field row[COLUMN_COUNT], const struct hwt_frame *frame,
			 const struct hwt_reading *reading)
{
	struct field record[RECORD_FIELD_COUNT];

	record_fill(record, frame, reading, false);
	for (size_t i = 0; i < COLUMN_RUN; i++)
		row[i] = record[i];
}

static int flush(struct output *output, struct listing *listing, const char *record, int err)
{
	listing->record = record;
	if (!err)
		err = output_listing(output, listing);
	listing_free(listing);
	return err;
}

static int add_summaries(const struct study *study, const struct side *side,
			 struct listing *listing)
{
	struct hwt_frame frame = { .runs = (unsigned int)side->run_count };
	int err = 0;

	for (size_t i = 0; i < side->run_count; i++) {
		frame.time_ns = study_run(study, side, i)->time_ns;
		frame.elapsed.ns += study_run(study, side, i)->elapsed_ns / side->run_count;
	}
	for (size_t i = 0; !err && i < study->measure_count; i++) {
		struct field row[COLUMN_COUNT] = { 0 };
		struct hwt_reading summary;

		err = study_summarise(study, side, i, &summary);
		if (err)
			break;
		fill_reading(row, &frame, &summary);
		/* A median over a mean time would be the rate of no run. */
		row[RECORD_RATE] = field_absent();
		err = listing_add(listing, row);
	}
	return err;
}

static int add_verdict(const struct study *study, const struct finding *finding,
		       struct listing *listing)
{
	static const char *const gates[] = { [GATE_PASS] = "pass",
					     [GATE_UNDECIDED] = "undecided",
					     [GATE_FAIL] = "fail",
					     [GATE_UNMEASURED] = "unmeasured" };
	const struct side *b = &study->sides.items[finding->b];
	const struct hwt_reading *measure = &b->measures[finding->measure];
	const struct ratio *ratio = &finding->ratio;
	const struct field row[COLUMN_COUNT] = {
		[RECORD_INDEX] = field_whole(measure->index),
		[RECORD_NAME] = field_text(measure->name),
		[RECORD_REASON] = field_text(finding->obstacle),
		[RECORD_RUNS] = field_whole(b->run_count),
		[RECORD_LOW] = field_number(ratio_is_bounded(ratio) ? ratio->low : NAN),
		[RECORD_HIGH] = field_number(ratio->high),
		[RECORD_FIRST_LABEL + HWT_LABEL_PMU] =
			field_text(labels_text(&measure->labels, HWT_LABEL_PMU)),
		[RECORD_FIRST_LABEL + HWT_LABEL_BENCHMARK] = field_text(b->name),
		[COLUMN_BASELINE] = field_text(study->sides.items[finding->a].name),
		[COLUMN_RATIO] = field_number(ratio->estimate),
		[COLUMN_VERDICT] = field_text(ratio_verdict_name(finding->verdict)),
		[COLUMN_METHOD] = field_text(finding->method),
		[COLUMN_CONFIDENCE] = field_ratio(1 - study->settings->risk),
		[COLUMN_TOLERANCE] = field_ratio(study->settings->tolerance),
		[COLUMN_GATE] = field_text(gates[finding->gate]),
	};

	return listing_add(listing, row);
}

int records_write_results(const struct study *study, struct output *output)
{
	struct listing_column columns[COLUMN_COUNT];
	struct listing listing = describe(columns);
	int err = 0;

	for (size_t i = 0; !err && i < study->sides.count; i++)
		err = add_summaries(study, &study->sides.items[i], &listing);
	err = flush(output, &listing, "reading", err);

	for (size_t i = 0; !err && i < study->findings.count; i++)
		err = add_verdict(study, &study->findings.items[i], &listing);
	err = flush(output, &listing, "verdict", err);

	for (size_t i = 0; !err && i < study->warnings.count; i++) {
		const struct field row[COLUMN_COUNT] = {
			[RECORD_REASON] = field_text(study->warnings.items[i]),
		};

		err = listing_add(&listing, row);
	}
	return flush(output, &listing, "warning", err);
}

static int add_run(const struct study *study, const struct side *side, size_t position,
		   struct listing *listing)
{
	const struct run *run = study_run(study, side, position);
	const struct hwt_frame frame = { .time_ns = run->time_ns, .elapsed.ns = run->elapsed_ns };
	int err = 0;

	for (size_t i = 0; !err && i < study->measure_count; i++) {
		struct field row[COLUMN_COUNT] = { [COLUMN_RUN] = field_whole(position + 1) };
		struct hwt_reading reading = side->measures[i];

		reading_set_value(&reading, run->values[i]);
		fill_reading(row, &frame, &reading);
		err = listing_add(listing, row);
	}
	return err;
}

int records_write_runs(const struct study *study, struct output *output)
{
	struct listing_column columns[COLUMN_COUNT];
	struct listing listing = describe(columns);
	int err = 0;

	for (size_t run = 0; run < study->sides.items[0].run_count; run++) {
		for (size_t i = 0; !err && i < study->command_count; i++)
			err = add_run(study, &study->sides.items[i], run, &listing);
	}
	return flush(output, &listing, "reading", err);
}
