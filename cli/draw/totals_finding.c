/* SPDX-License-Identifier: MIT */
#include "draw/totals_finding.h"

#include <sys/param.h>

#include "format/cell.h"
#include "format/count_finding.h"

/* 0 if it is unknown, as when the intervals of several runs share the bins. */
static uint64_t span_of(const struct page_totals *totals, const struct quantity *quantity)
{
	if (!quantity->bins)
		return quantity->elapsed_ns;
	return totals->run > 1 ? 0 : (uint64_t)(quantity_seconds(quantity) * NS_PER_SECOND + 0.5);
}

static void add_quantity(struct count_finding *finding, const struct page_totals *totals,
			 const struct quantity *quantity)
{
	struct hwt_reading reading = quantity->last;

	reading.name = quantity->name;
	reading.unit = quantity->unit;
	reading.labels = quantity->labels;
	reading.labels.present |= quantity->last.labels.present & TOPOLOGY_LABELS;
	reading.status = quantity->total.reading.status;
	reading.value = quantity->total.reading.value;
	reading.elapsed_ns = span_of(totals, quantity);
	/* It is that of the last interval. */
	if (quantity->bins)
		reading.derived.unit = NULL;
	if (quantity->places.count < 2 || quantity->total.weight <= 0) {
		count_finding_add(finding, &reading, NULL, NULL);
		return;
	}
	for (size_t i = 0; i <= quantity->places.count; i++) {
		const struct page_place *place =
			i < quantity->places.count ? quantity->places.items[i] : &quantity->others;

		reading.value = place->total.sum;
		if (place->total.weight > 0)
			count_finding_add(finding, &reading, quantity->noun,
					  place->name ?: "all others");
	}
}

static void add_rates(struct rate_range *rates, const struct page_totals *totals,
		      const struct quantity *quantity, struct hwt_reading lead)
{
	for (size_t i = 0; i < totals->bin_count; i++) {
		const struct time_bin *bin = &quantity->bins[i];
		const uint64_t end_ns = totals->origin_ns + (i + 1) * totals->bin_ns;

		lead.value = bin->sum.sum;
		lead.status = bin->status;
		rate_range_add(rates, &lead, bin->seconds, MIN(end_ns, totals->end_ns));
	}
}

static void add_times(struct chart_page *page, const struct hwt_reading *cpu_time)
{
	struct chart_bar *bars = page_array(page, 2, sizeof(*bars));
	double divisor;
	const char *unit = cell_scale_unit("ns", (double)cpu_time->elapsed_ns, &divisor);

	if (!bars)
		return;
	bars[0] = (struct chart_bar){ .name = "elapsed",
				      .value = (double)cpu_time->elapsed_ns / divisor };
	bars[1] = (struct chart_bar){ .name = "CPU time",
				      .value = cpu_time->value / divisor,
				      .annotation = cpu_time->status ? cell_status(cpu_time->status)
								     : NULL };
	page_add_chart(
		page, &(struct chart){ CHART_BARS, "Time", .bars = { { .unit = unit }, bars, 2 } });
}

struct quantity *totals_finding_add(struct chart_page *page, const struct page_totals *totals)
{
	struct count_finding finding = { .follows_regions = page->findings.count };
	struct quantity *lead = NULL;
	struct rate_range rates = { 0 };
	struct text text = { 0 };

	vec_for_each(quantity, &totals->quantities) {
		const struct hwt_reading before = finding.lead;

		add_quantity(&finding, totals, *quantity);
		if (finding.lead.name != before.name || finding.lead.role != before.role)
			lead = *quantity;
	}
	if (lead && lead->bins && finding.lead.elapsed_ns)
		add_rates(&rates, totals, lead, finding.lead);
	count_finding_write(&text, &finding, &rates);
	rate_range_free(&rates);
	page_add_findings(page, page_take_text(page, &text));
	if (count_finding_has_cpu_time(&finding) && finding.lead.elapsed_ns && !finding.noun &&
	    totals->bin_count < 2 && !page->charts.count)
		add_times(page, &finding.lead);
	count_finding_free(&finding);
	return lead;
}
