/* SPDX-License-Identifier: MIT */
/* The lines of Argonne's coolr: a `temp`, an `energy` and a `freq` sample for each frame. */
#include <math.h>

#include "base/statistics.h"
#include "format/cell.h"
#include "format/escape.h"
#include "format/format.h"
#include "format/sensor_pivot.h"

struct coolr_sample {
	struct text *text;
	size_t start; /* of its line */
	struct sensor_pivot *pivot;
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

static bool take(struct coolr_sample *sample, const struct sensor_row *row, size_t cell,
		 double *value)
{
	if (!sensor_row_value(row, cell, value))
		return false;
	if (status_is_worse(row->cells[cell]->status, sample->status))
		sample->status = row->cells[cell]->status;
	return true;
}

static void add_cell(struct coolr_sample *sample, const struct sensor_row *row, size_t cell,
		     double factor, unsigned int decimals)
{
	double value = 0;
	const bool is_known = take(sample, row, cell, &value);

	add_figure(sample->text, is_known, value * factor, decimals);
}

/* Whether @row, which may be past the end, is in the package that starts at @first. */
static bool is_in_package(const struct coolr_sample *sample, const struct sensor_row *row,
			  const struct sensor_row *first)
{
	return row <= vec_last(&sample->pivot->rows) && row->scope != SCOPE_PMU &&
	       row->package == first->package;
}

static void add_frequencies(struct coolr_sample *sample, const struct sensor_row *first)
{
	add_key(sample->text, "mean", NULL);
	add_cell(sample, first, CLOCK_CELL(SENSOR_AVG_MHZ, CLOCK_MEAN), 1e-3, 3);
	add_key(sample->text, "std", NULL);
	add_cell(sample, first, CLOCK_CELL(SENSOR_AVG_MHZ, CLOCK_STD), 1e-3, 3);
	for (const struct sensor_row *row = first; is_in_package(sample, row, first); row++) {
		if (row->scope == SCOPE_CPU && row->cells[SENSOR_AVG_MHZ]) {
			add_key(sample->text, "c", &row->cpu);
			add_cell(sample, row, SENSOR_AVG_MHZ, 1e-3, 3);
		}
	}
}

/* As in coolr, the package's own sensor counts among the cores'. */
static void add_temperature_statistics(struct coolr_sample *sample, const struct sensor_row *first)
{
	struct moments all = { 0 };
	double least = INFINITY;
	double most = -INFINITY;
	double value;

	for (const struct sensor_row *row = first; is_in_package(sample, row, first); row++) {
		if (sensor_row_value(row, SENSOR_TEMPERATURE, &value)) {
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
static void add_sensor_key(struct text *text, const struct sensor_row *row)
{
	if (row->scope == SCOPE_DIE)
		text_printf(text, ",\"die%lld\":", (long long)row->die);
	else if (row->die)
		text_printf(text, ",\"die%lld/%lld\":", (long long)row->die, (long long)row->core);
	else
		add_key(text, "", &row->core);
}

static void add_temperatures(struct coolr_sample *sample, const struct sensor_row *first)
{
	add_temperature_statistics(sample, first);
	for (const struct sensor_row *row = first; is_in_package(sample, row, first); row++) {
		if (row->cells[SENSOR_TEMPERATURE] && row->scope != SCOPE_PACKAGE) {
			add_sensor_key(sample->text, row);
			add_cell(sample, row, SENSOR_TEMPERATURE, 1, 0);
		}
	}
	if (first->scope == SCOPE_PACKAGE && first->cells[SENSOR_TEMPERATURE]) {
		add_key(sample->text, "pkg", NULL);
		add_cell(sample, first, SENSOR_TEMPERATURE, 1, 0);
	}
}

/* Adds "pN":{...} for each package that has @cell anywhere. Returns whether there was one. */
static bool add_packages(struct coolr_sample *sample, size_t cell,
			 void (*add)(struct coolr_sample *, const struct sensor_row *))
{
	const struct sensor_row *first = NULL;
	const struct sensor_row *done = NULL;

	vec_for_each(row, &sample->pivot->rows) {
		if (row->scope == SCOPE_MACHINE || row->scope == SCOPE_PMU)
			continue;
		if (!first || first->package != row->package)
			first = row;
		if (first == done || !row->cells[cell])
			continue;
		done = first;
		add_key(sample->text, "p", &first->package);
		text_add_char(sample->text, '{');
		add(sample, first);
		text_add_char(sample->text, '}');
	}
	return done;
}

/* "p0", "p0/dram", "p0/die1/core" or "psys" */
static void add_domain_key(struct text *text, const struct sensor_row *row,
			   enum power_domain domain)
{
	static const char *const suffixes[DOMAIN_COUNT] = { "", "/core", "/uncore", "/dram", "" };

	add_key(text, "p", domain == DOMAIN_PSYS ? NULL : &row->package);
	text_truncate(text, text->length - 2);
	if (domain == DOMAIN_PSYS)
		text_add(text, "sys");
	if (row->scope == SCOPE_DIE) {
		text_add(text, "/die");
		text_add_i64(text, row->die);
	}
	text_add(text, suffixes[domain]);
	text_add(text, "\":");
}

/* coolr's energy is a running counter. */
static void add_microjoules(struct coolr_sample *sample, struct sensor_row *row,
			    enum power_domain domain)
{
	double joules = 0;
	const bool is_known = take(sample, row, RAPL_CELL(RAPL_ENERGY, domain), &joules);

	row->joules[domain] += joules;
	add_figure(sample->text, is_known, row->joules[domain] * 1e6, 0);
}

static bool has_energy(const struct sensor_row *row, enum power_domain domain)
{
	/* The machine's sums would count the packages twice. */
	return row->cells[RAPL_CELL(RAPL_ENERGY, domain)] &&
	       (row->scope != SCOPE_MACHINE || domain == DOMAIN_PSYS);
}

/* The cores and the uncore are parts of their package, and psys holds everything. */
static void add_total_power(struct text *text, const struct sensor_pivot *pivot)
{
	static const enum power_domain parts[] = { DOMAIN_PACKAGE, DOMAIN_DRAM };
	bool is_known = true;
	bool has_parts = false;
	double total = 0;

	vec_for_each(row, &pivot->rows) {
		for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
			double watts = 0;

			if (!has_energy(row, parts[i]))
				continue;
			is_known &= sensor_row_value(row, RAPL_CELL(RAPL_POWER, parts[i]), &watts);
			has_parts = true;
			total += watts;
		}
	}
	add_key(text, "total", NULL);
	add_figure(text, is_known && has_parts, total, 1);
}

static bool add_rapl(struct coolr_sample *sample, enum rapl_value which)
{
	static const char *const keys[RAPL_COUNT] = { "energy", "power", "powercap" };
	bool has_any = false;

	add_key(sample->text, keys[which], NULL);
	text_add_char(sample->text, '{');
	vec_for_each(row, &sample->pivot->rows) {
		for (enum power_domain domain = 0; domain < DOMAIN_COUNT; domain++) {
			if (!has_energy(row, domain))
				continue;
			has_any = true;
			add_domain_key(sample->text, row, domain);
			if (which == RAPL_ENERGY)
				add_microjoules(sample, row, domain);
			else
				add_cell(sample, row, RAPL_CELL(which, domain), 1, 1);
		}
	}
	if (which == RAPL_POWER)
		add_total_power(sample->text, sample->pivot);
	text_add_char(sample->text, '}');
	return has_any;
}

static struct coolr_sample start_sample(struct write_buffer *buffer, const struct hwt_frame *frame,
					const char *kind)
{
	struct text *text = &buffer->text;
	const struct coolr_sample sample = { text, text->length, buffer->state, HWT_STATUS_OK };

	text_add(text, "{\"sample\":");
	escape_json_quoted(text, kind);
	add_key(text, "time", NULL);
	digits_add_seconds(text, frame->unix_ns, 3);
	add_key(text, "node", NULL);
	escape_json_quoted(text, buffer->meta.host ?: "");
	return sample;
}

/* A kind of sample for which the machine has no sensor gets no line. */
static void end_sample(const struct coolr_sample *sample, bool has_sensors)
{
	if (sample->status != HWT_STATUS_OK)
		text_printf(sample->text, ",\"status\":\"%s\"", hwt_status_name(sample->status));
	text_add(sample->text, "}\n");
	if (!has_sensors)
		text_truncate(sample->text, sample->start);
}

static int coolr_frame(struct write_buffer *buffer, const struct hwt_frame *frame)
{
	struct coolr_sample sample;

	/* No field could distinguish a total from the samples that it sums up. */
	if (buffer_has_flag(buffer, HWT_WRITER_STREAM) && frame->span == HWT_SPAN_TOTAL)
		return 0;
	if (sensor_pivot_build(buffer->state, frame))
		return -ENOMEM;
	sample = start_sample(buffer, frame, "temp");
	end_sample(&sample, add_packages(&sample, SENSOR_TEMPERATURE, add_temperatures));

	sample = start_sample(buffer, frame, "energy");
	text_add(sample.text, ",\"label\":\"sample\"");
	end_sample(&sample, add_rapl(&sample, RAPL_ENERGY) && add_rapl(&sample, RAPL_POWER) &&
				    add_rapl(&sample, RAPL_CAP));

	sample = start_sample(buffer, frame, "freq");
	end_sample(&sample, add_packages(&sample, SENSOR_AVG_MHZ, add_frequencies));
	return 0;
}

static void coolr_free(void *state)
{
	sensor_pivot_free(state);
}

const struct format coolr_format = {
	.name = "coolr",
	.contents = FORMAT_SENSORS,
	.state_size = sizeof(struct sensor_pivot),
	.frame = coolr_frame,
	.free_state = coolr_free,
};
