/* SPDX-License-Identifier: MIT */
#include "format/snippet_finding.h"

#include <string.h>

#include "base/match.h"
#include "format/cell.h"

/* Saved results qualify unless they were summed over snippets, runs or hosts. */
bool frame_is_of_snippet(const struct hwt_meta *meta, const struct hwt_frame *frame)
{
	const struct hwt_reading *first = frame->readings.items;
	const bool is_of_bench = match_equal(meta->command, "bench");

	if (!(meta->flags & HWT_META_SAVED))
		return is_of_bench && (!frame->readings.count || first->kind == HWT_READING_RATIO);
	vec_for_each(reading, &frame->readings) {
		const char *host = labels_text(&reading->labels, HWT_LABEL_HOST);

		if (reading->kind != HWT_READING_RATIO ||
		    (host && !match_equal(host, meta->host)) ||
		    reading->labels.present &
			    ~(BY(HOST) | BY(LEVEL) | BY(PARAMETER) | BY(BENCHMARK)) ||
		    !(is_of_bench || labels_have(&reading->labels, HWT_LABEL_BENCHMARK)) ||
		    labels_compare(&first->labels, &reading->labels, BY(BENCHMARK) | BY(PARAMETER)))
			return false;
	}
	return frame->readings.count && frame->runs <= 1;
}

static const struct hwt_reading *find_value(const struct hwt_frame *frame, const char *name)
{
	vec_for_each(reading, &frame->readings) {
		if (cell_has_value(reading) && (!name || !strcmp(reading->name, name)))
			return reading;
	}
	return NULL;
}

static void keep_cost(struct snippet_cost *cost, const struct hwt_reading *reading)
{
	const char *benchmark = labels_text(&reading->labels, HWT_LABEL_BENCHMARK);
	const char *parameter = labels_text(&reading->labels, HWT_LABEL_PARAMETER);

	text_truncate(&cost->name, 0);
	if (parameter || benchmark)
		text_printf(&cost->name, parameter ? " at %s" : " for '%s'",
			    parameter ?: benchmark);
	cost->value = reading->value;
	cost->is_exact = reading->status == HWT_STATUS_OK;
}

const struct hwt_reading *snippet_finding_add(struct snippet_finding *finding,
					      const struct hwt_frame *frame)
{
	const struct hwt_reading *reading =
		finding->measured ? find_value(frame, text_string(&finding->event))
				  : find_value(frame, "Core cycles") ?: find_value(frame, NULL);

	finding->count++;
	if (!reading)
		return NULL;
	if (!finding->measured) {
		text_add(&finding->event, reading->name);
		text_add(&finding->unit, reading->unit);
	}
	if (!finding->measured || reading->value < finding->least.value)
		keep_cost(&finding->least, reading);
	if (!finding->measured || reading->value > finding->most.value)
		keep_cost(&finding->most, reading);
	finding->measured++;
	finding->contended += reading->status == HWT_STATUS_CONTENDED;
	return reading;
}

static void add_cost(struct text *text, const struct snippet_finding *finding,
		     const struct snippet_cost *cost, bool names_event)
{
	text_add(text, cost->is_exact ? "" : "about ");
	cell_add_hundredths(text, cost->value);
	if (finding->unit.length)
		text_printf(text, " %s%s", text_string(&finding->unit), names_event ? " of" : "");
	if (names_event)
		text_printf(text, " %s", text_string(&finding->event));
	text->failed |= cost->name.failed | finding->event.failed | finding->unit.failed;
}

void snippet_finding_write(struct text *text, const struct snippet_finding *finding)
{
	const bool differ = finding->most.value - finding->least.value >= 0.01; /* as printed */

	if (!finding->measured) {
		text_add(text, "No snippet has a result.");
		return;
	}
	if (finding->count == 1)
		text_add(text, "The snippet takes ");
	else if (finding->measured == 1)
		text_add(text, "One snippet takes ");
	else
		text_printf(text, "%zu snippets take %s", finding->measured, differ ? "from " : "");
	add_cost(text, finding, &finding->least, true);
	if (differ) {
		text_printf(text, "%s to ", text_string(&finding->least.name));
		add_cost(text, finding, &finding->most, false);
		text_add(text, text_string(&finding->most.name));
	}
	text_add_char(text, '.');
	if (finding->measured < finding->count)
		text_printf(text, " %zu more %s no such result.",
			    finding->count - finding->measured,
			    finding->count - finding->measured == 1 ? "has" : "have");
	if (finding->contended)
		text_printf(text, " Other work disturbed %zu of %zu results.", finding->contended,
			    finding->measured);
}

void snippet_finding_free(struct snippet_finding *finding)
{
	text_free(&finding->event);
	text_free(&finding->unit);
	text_free(&finding->least.name);
	text_free(&finding->most.name);
}
