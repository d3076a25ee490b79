/* SPDX-License-Identifier: MIT */
/* The lines of Argonne's coolr: a `temp`, an `energy` and a `freq` sample for each frame. */
#include <math.h>

#include "base/statistics.h"
#include "format/cell.h"
#include "format/escape.h"
#include "format/format.h"
#include "format/sensor_pivot.h"

struct coolr {
	struct panel panel;
	/* coolr's energy is a running counter: the joules so far, by line and domain. */
	VEC(double) joules;
};

struct sample {
	struct text *text;
	enum hwt_status status; /* the worst of its values */
};

static void add_key(struct text *text, const char *prefix, const int64_t *number)
{
	if (text->length && text->bytes[text->length - 1] != '{')
		text_add_char(text, ',');
	text_add_char(text, '"');
	text_add(text, prefix);
	if (number)
		text_add_i64(text, *number);
	text_add(text, "\":");
}

static void add_figure(struct text *text, bool is_known, double value, unsigned int decimals)
{
	if (is_known && isfinite(value))
		text_add_fixed(text, value, decimals);
	else
		text_add(text, "null");
}

static bool take(struct sample *sample, const struct panel_line *line, size_t cell, double *value)
{
	if (!panel_value(line, cell, value))
		return false;
	if (status_is_worse(line->cells[cell]->status, sample->status))
		sample->status = line->cells[cell]->status;
	return true;
}

static void add_cell(struct sample *sample, const struct panel_line *line, size_t cell,
		     double factor, unsigned int decimals)
{
	double value = 0;
	const bool is_known = take(sample, line, cell, &value);

	add_figure(sample->text, is_known, value * factor, decimals);
}

static const struct panel_line *end_of(const struct panel *panel)
{
	return panel->lines.items + panel->lines.count;
}

static bool is_in_package(const struct panel *panel, const struct panel_line *line, int64_t package)
{
	return line < end_of(panel) && line->scope != SCOPE_PMU && line->package == package;
}

static void add_frequencies(struct sample *sample, const struct panel *panel,
			    const struct panel_line *first)
{
	add_key(sample->text, "mean", NULL);
	add_cell(sample, first, GAUGE_AVG_MHZ_MEAN, 1e-3, 3);
	add_key(sample->text, "std", NULL);
	add_cell(sample, first, GAUGE_AVG_MHZ_STD, 1e-3, 3);
	for (const struct panel_line *line = first; is_in_package(panel, line, first->package);
	     line++) {
		if (line->scope == SCOPE_CPU && line->cells[GAUGE_AVG_MHZ]) {
			add_key(sample->text, "c", &line->cpu);
			add_cell(sample, line, GAUGE_AVG_MHZ, 1e-3, 3);
		}
	}
}

/* As in coolr, the package's own sensor counts among the cores'. */
static void add_temperature_statistics(struct sample *sample, const struct panel *panel,
				       const struct panel_line *first)
{
	struct moments all = { 0 };
	double least = INFINITY;
	double most = -INFINITY;
	double value;

	for (const struct panel_line *line = first; is_in_package(panel, line, first->package);
	     line++) {
		if (panel_value(line, GAUGE_TEMPERATURE, &value)) {
			moments_add(&all, value);
			least = value < least ? value : least;
			most = value > most ? value : most;
		}
	}
	add_key(sample->text, "mean", NULL);
	add_figure(sample->text, all.count, all.mean, 2);
	add_key(sample->text, "std", NULL);
	add_figure(sample->text, all.count, all.count ? sqrt(all.squares / (double)all.count) : 0,
		   2);
	add_key(sample->text, "min", NULL);
	add_figure(sample->text, all.count, least, 2);
	add_key(sample->text, "max", NULL);
	add_figure(sample->text, all.count, most, 2);
}

/* "3" for a core. coolr knows no dies, whose cores may share ids: "die1" and "die1/3". */
static void add_sensor_key(struct text *text, const struct panel_line *line)
{
	if (line->scope == SCOPE_DIE)
		text_printf(text, ",\"die%lld\":", (long long)line->die);
	else if (line->die)
		text_printf(text, ",\"die%lld/%lld\":", (long long)line->die,
			    (long long)line->core);
	else
		add_key(text, "", &line->core);
}

static void add_temperatures(struct sample *sample, const struct panel *panel,
			     const struct panel_line *first)
{
	add_temperature_statistics(sample, panel, first);
	for (const struct panel_line *line = first; is_in_package(panel, line, first->package);
	     line++) {
		if (line->cells[GAUGE_TEMPERATURE] && line->scope != SCOPE_PACKAGE) {
			add_sensor_key(sample->text, line);
			add_cell(sample, line, GAUGE_TEMPERATURE, 1, 0);
		}
	}
	if (first->scope == SCOPE_PACKAGE && first->cells[GAUGE_TEMPERATURE]) {
		add_key(sample->text, "pkg", NULL);
		add_cell(sample, first, GAUGE_TEMPERATURE, 1, 0);
	}
}

/* Adds "pN":{...} for each package that has @gauge anywhere. Returns whether there was one. */
static bool add_packages(struct sample *sample, const struct panel *panel, enum gauge gauge,
			 void (*add)(struct sample *, const struct panel *,
				     const struct panel_line *))
{
	const struct panel_line *first = NULL;
	const struct panel_line *done = NULL;

	vec_for_each(line, &panel->lines) {
		if (line->scope == SCOPE_MACHINE || line->scope == SCOPE_PMU)
			continue;
		if (!first || first->package != line->package)
			first = line;
		if (first == done || !line->cells[gauge])
			continue;
		done = first;
		add_key(sample->text, "p", &first->package);
		text_add_char(sample->text, '{');
		add(sample, panel, first);
		text_add_char(sample->text, '}');
	}
	return done;
}

/* "p0", "p0/dram", "p0/die1/core" or "psys" */
static void add_domain_key(struct text *text, const struct panel_line *line, enum domain domain)
{
	static const char *const suffixes[DOMAIN_COUNT] = { "", "/core", "/uncore", "/dram", "" };

	add_key(text, "p", domain == DOMAIN_PSYS ? NULL : &line->package);
	text_truncate(text, text->length - 2);
	if (domain == DOMAIN_PSYS)
		text_add(text, "sys");
	if (line->scope == SCOPE_DIE) {
		text_add(text, "/die");
		text_add_i64(text, line->die);
	}
	text_add(text, suffixes[domain]);
	text_add(text, "\":");
}

static void add_microjoules(struct sample *sample, const struct panel_line *line, size_t cell,
			    double *so_far)
{
	double joules = 0;
	const bool is_known = take(sample, line, cell, &joules);

	*so_far += joules;
	add_figure(sample->text, is_known, *so_far * 1e6, 0);
}

static bool has_meter(const struct panel_line *line, enum domain domain)
{
	/* The machine's sums would count the packages twice. */
	return line->cells[METER_CELL(METER_ENERGY, domain)] &&
	       (line->scope != SCOPE_MACHINE || domain == DOMAIN_PSYS);
}

/* The cores and the uncore are parts of their package, and psys holds everything. */
static void add_total_power(struct text *text, const struct panel *panel)
{
	static const enum domain parts[] = { DOMAIN_PACKAGE, DOMAIN_DRAM };
	bool is_known = true;
	bool has_parts = false;
	double total = 0;

	vec_for_each(line, &panel->lines) {
		for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
			double watts = 0;

			if (!has_meter(line, parts[i]))
				continue;
			is_known &= panel_value(line, METER_CELL(METER_POWER, parts[i]), &watts);
			has_parts = true;
			total += watts;
		}
	}
	add_key(text, "total", NULL);
	add_figure(text, is_known && has_parts, total, 1);
}

static bool add_meters(struct sample *sample, struct coolr *coolr, enum meter meter)
{
	static const char *const keys[METER_COUNT] = { "energy", "power", "powercap" };
	double *joules = coolr->joules.items;
	bool has_any = false;

	add_key(sample->text, keys[meter], NULL);
	text_add_char(sample->text, '{');
	vec_for_each(line, &coolr->panel.lines) {
		for (enum domain domain = 0; domain < DOMAIN_COUNT; domain++, joules++) {
			if (!has_meter(line, domain))
				continue;
			has_any = true;
			add_domain_key(sample->text, line, domain);
			if (meter == METER_ENERGY)
				add_microjoules(sample, line, METER_CELL(meter, domain), joules);
			else
				add_cell(sample, line, METER_CELL(meter, domain), 1, 1);
		}
	}
	if (meter == METER_POWER)
		add_total_power(sample->text, &coolr->panel);
	text_add_char(sample->text, '}');
	return has_any;
}

static bool add_temp(struct sample *sample, struct coolr *coolr)
{
	return add_packages(sample, &coolr->panel, GAUGE_TEMPERATURE, add_temperatures);
}

static bool add_energy(struct sample *sample, struct coolr *coolr)
{
	text_add(sample->text, ",\"label\":\"sample\"");
	return add_meters(sample, coolr, METER_ENERGY) && add_meters(sample, coolr, METER_POWER) &&
	       add_meters(sample, coolr, METER_CAP);
}

static bool add_freq(struct sample *sample, struct coolr *coolr)
{
	return add_packages(sample, &coolr->panel, GAUGE_AVG_MHZ, add_frequencies);
}

/* A kind of sample for which the machine has no sensor gets no line. */
static void add_sample(struct write_buffer *page, const struct hwt_frame *frame, const char *kind,
		       bool (*add)(struct sample *, struct coolr *))
{
	struct sample sample = { .text = &page->text };
	struct text *text = &page->text;
	const size_t start = text->length;

	text_add(text, "{\"sample\":");
	escape_json_quoted(text, kind);
	add_key(text, "time", NULL);
	digits_add_seconds(text, frame->unix_ns, 3);
	add_key(text, "node", NULL);
	escape_json_quoted(text, page->meta.host ? page->meta.host : "");
	if (!add(&sample, page->state)) {
		text_truncate(text, start);
		return;
	}
	if (sample.status != HWT_STATUS_OK) {
		add_key(text, "status", NULL);
		escape_json_quoted(text, hwt_status_name(sample.status));
	}
	text_add(text, "}\n");
}

static int coolr_frame(struct write_buffer *page, const struct hwt_frame *frame)
{
	struct coolr *coolr = page->state;

	/* Nothing in a line could tell a total from the samples that it sums up. */
	if (buffer_has_flag(page, HWT_WRITER_STREAM) && frame->span == HWT_SPAN_TOTAL)
		return 0;
	if (panel_build(&coolr->panel, frame))
		return -ENOMEM;
	while (coolr->joules.count < coolr->panel.lines.count * DOMAIN_COUNT) {
		if (vec_push(&coolr->joules, 0))
			return -ENOMEM;
	}
	add_sample(page, frame, "temp", add_temp);
	add_sample(page, frame, "energy", add_energy);
	add_sample(page, frame, "freq", add_freq);
	return 0;
}

static void coolr_free(void *state)
{
	struct coolr *coolr = state;

	panel_free(&coolr->panel);
	vec_free(&coolr->joules);
}

const struct format coolr_format = {
	.name = "coolr",
	.contents = FORMAT_SENSORS,
	.state_size = sizeof(struct coolr),
	.frame = coolr_frame,
	.free_state = coolr_free,
};
