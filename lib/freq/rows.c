/* SPDX-License-Identifier: MIT */
#include "freq/rows.h"

#include <math.h>
#include <sys/param.h>

enum {
	CLOCK_COLUMNS = SENSOR_BUSY_MHZ + 1, /* those that have statistics */
	/* With fewer ticks of /proc/stat for each CPU, a load may be off by over a fifth. */
	FEW_TICKS = 5,
};

enum package_statistic {
	MEAN,
	STD,
	LEAST,
	MOST,
	STATISTICS
};

static const char *const statistic_names[STATISTICS] = { "mean", "std", "min", "max" };

/* The values of a package's CPUs, as distances from the first so that the squares stay exact. */
struct clock_spread {
	size_t count;
	double first;
	double distances;
	double squares;
	double least;
	double most;
};

/* One column over several CPUs. */
struct column_sum {
	double dividend;
	double divisor;
	uint64_t count;
	unsigned int parts; /* how many CPUs had a value to add */
	struct caveat caveat; /* of the first CPU that had one */
};

struct package_sums {
	int package;
	unsigned int cpus;
	struct span_sums {
		struct column_sum columns[CPU_COLUMNS];
		struct clock_spread spreads[CLOCK_COLUMNS];
		bool is_scaled;
	} span;
};

/* Layout */

int rows_init(struct freq_rows *rows, struct freq_context *context)
{
	struct arena *arena = &context->machine.arena;
	const size_t count = context->cpus.count;
	struct cpuset packages = { 0 }; /* their ids */
	int err = 0;

	*rows = (struct freq_rows){ .context = context,
				    .sums = arena_alloc(arena,
							(count + 1) * sizeof(struct package_sums)),
				    .sum_count = 1,
				    .sum_of_cpu = arena_alloc(arena, count * sizeof(size_t)) };
	if (!rows->sums || !rows->sum_of_cpu)
		return -ENOMEM;
	vec_for_each(cpu, &context->cpus)
		err = err ?: cpuset_add(&packages, cpu->place.package);
	vec_for_each(package, &packages.cpus) {
		struct package_sums *sum = &rows->sums[rows->sum_count++];

		sum->package = *package;
		for (size_t i = 0; i < count; i++) {
			if (context->cpus.items[i].place.package != *package)
				continue;
			sum->cpus++;
			rows->sum_of_cpu[i] = rows->sum_count - 1;
		}
	}
	rows->sums[0].cpus = (unsigned int)count;
	cpuset_free(&packages);
	return err;
}

#define IDLE "idle throughout this span, so there was no clock to measure"
#define NO_TIME "no time passed in this span"
#define NO_TICK "/proc/stat did not move in this span; it counts in steps of 10 ms"
#define COARSE "the span is short for /proc/stat, which counts in steps of 10 ms"
#define PROC_STAT "proc-stat"

/* A NULL source means the one that was chosen. */
static const struct column_rule rules_by_method[][SENSOR_BUSY_PERCENT + 1] = {
	[METHOD_APERF] = {
		{ SENSOR_AVG_MHZ, .too_little = NO_TIME },
		{ SENSOR_BUSY_MHZ, .too_little = IDLE },
		{ SENSOR_BUSY_PERCENT, .too_little = NO_TIME },
	},
	[METHOD_CYCLES] = {
		{ SENSOR_AVG_MHZ, .too_little = NO_TIME },
		{ SENSOR_BUSY_MHZ, NULL, HWT_STATUS_ESTIMATED,
		  "cycles over the busy time of /proc/stat", 25000,
		  .too_little = "busy for too little of this span: /proc/stat counts in steps of 10 ms" },
		{ SENSOR_BUSY_PERCENT, PROC_STAT, .too_little = NO_TICK, .is_in_ticks = true },
	},
	[METHOD_FEEDBACK] = {
		{ SENSOR_AVG_MHZ, NULL, HWT_STATUS_ESTIMATED,
		  "the busy clock times the load of /proc/stat", .too_little = NO_TICK, .is_in_ticks = true },
		{ SENSOR_BUSY_MHZ, .too_little = IDLE },
		{ SENSOR_BUSY_PERCENT, PROC_STAT, .too_little = NO_TICK, .is_in_ticks = true },
	},
	[METHOD_SPOT] = {
		{ SENSOR_AVG_MHZ, NULL, HWT_STATUS_ESTIMATED, .too_little = NO_TICK, .is_in_ticks = true },
		{ SENSOR_BUSY_MHZ, NULL, HWT_STATUS_ESTIMATED, .too_little = NO_TIME },
		{ SENSOR_BUSY_PERCENT, PROC_STAT, .too_little = NO_TICK, .is_in_ticks = true },
	},
};

static size_t statistics_per_package(const struct freq_rows *rows)
{
	return rows->context->flags & HWT_FREQ_NO_STATISTICS ? 0 : CLOCK_COLUMNS * STATISTICS;
}

static size_t rows_before_cpus(const struct freq_rows *rows)
{
	return rows->sum_count * rows->rule_count +
	       (rows->sum_count - 1) * statistics_per_package(rows);
}

static size_t cpus_shown(const struct freq_rows *rows)
{
	return rows->context->flags & HWT_FREQ_NO_CPUS ? 0 : rows->context->cpus.count;
}

size_t rows_choose(struct freq_rows *rows, const struct source_handle *handle, bool with_steal)
{
	const bool with_raw = (rows->context->flags & HWT_FREQ_RAW) && handle->source &&
			      handle->source->has_registers;
	size_t count = 0;

	for (; count <= SENSOR_BUSY_PERCENT; count++)
		rows->rules[count] = rules_by_method[handle->method][count];
	if (with_steal)
		rows->rules[count++] =
			(struct column_rule){ SENSOR_STEAL_PERCENT, PROC_STAT,
					      .too_little = NO_TICK, .is_in_ticks = true };
	for (enum sensor_id column = SENSOR_APERF; with_raw && column <= SENSOR_TSC; column++)
		rows->rules[count++] = (struct column_rule){ .column = column };
	for (size_t i = 0; i < count; i++) {
		if (!rows->rules[i].source)
			rows->rules[i].source = handle->source ? handle->source->name : "none";
	}
	rows->rule_count = count;
	return rows_before_cpus(rows) + cpus_shown(rows) * count;
}

static void lay_out_row(struct hwt_reading *row, const struct column_rule *rule,
			const struct labels *labels, unsigned int cpus)
{
	*row = sensor_reading(rule->column, rule->source);
	row->labels = *labels;
	row->cpus = cpus;
}

void rows_lay_out(struct freq_rows *rows, struct hwt_reading *readings)
{
	struct hwt_reading *row = rows->readings = readings;

	for (size_t i = 0; i < rows->sum_count; i++) {
		const struct package_sums *sum = &rows->sums[i];
		struct labels labels = { 0 };

		if (i)
			labels_set_number(&labels, HWT_LABEL_PACKAGE, sum->package);
		for (size_t j = 0; j < rows->rule_count; j++)
			lay_out_row(row++, &rows->rules[j], &labels, sum->cpus);
		for (size_t j = 0; i && j < statistics_per_package(rows); j++) {
			labels_set_text(&labels, HWT_LABEL_STATISTIC,
					statistic_names[j % STATISTICS]);
			lay_out_row(row++, &rows->rules[j / STATISTICS], &labels, sum->cpus);
		}
	}
	for (size_t i = 0; i < cpus_shown(rows); i++) {
		const struct freq_cpu *cpu = &rows->context->cpus.items[i];
		struct labels labels = { 0 };

		labels_set_number(&labels, HWT_LABEL_CPU, cpu->number);
		labels_set_number(&labels, HWT_LABEL_CORE, cpu->place.core);
		labels_set_number(&labels, HWT_LABEL_PACKAGE, cpu->place.package);
		if (rows->context->has_dies)
			labels_set_number(&labels, HWT_LABEL_DIE, cpu->place.die);
		for (size_t j = 0; j < rows->rule_count; j++)
			lay_out_row(row++, &rows->rules[j], &labels, 1);
	}
}

/* Values */

static bool is_raw(const struct column_rule *rule)
{
	return rule->column >= SENSOR_APERF;
}

static void set_status(struct hwt_reading *row, const struct column_rule *rule,
		       struct caveat caveat, bool is_scaled)
{
	row->status = caveat.status ? caveat.status : rule->status;
	row->reason = caveat.status ? caveat.reason : rule->reason;
	if (is_scaled && row->status == HWT_STATUS_OK && rule->column <= SENSOR_BUSY_PERCENT)
		row->status = HWT_STATUS_SCALED;
}

/* Six decimals, so that 2400 does not come back from its sums as 2399.9999999999995. */
static double rounded(double value)
{
	return (double)(int64_t)(value * 1e6 + 0.5) / 1e6;
}

/* Gets the quotient if it has a value, and returns its caveat. */
static struct caveat divide(const struct column_rule *rule, double dividend, double divisor,
			    struct caveat caveat, double *value)
{
	if (!status_has_value(caveat.status))
		return caveat;
	if (divisor <= rule->least_divisor)
		return (struct caveat){ HWT_STATUS_NOT_COUNTED, rule->too_little };
	if (dividend > MOST_MHZ * divisor)
		return CAVEAT_ABSURD;
	*value = dividend / divisor;
	return caveat;
}

static void spread_add(struct clock_spread *spread, double value)
{
	if (!spread->count++)
		spread->first = spread->least = spread->most = value;
	spread->distances += value - spread->first;
	spread->squares += (value - spread->first) * (value - spread->first);
	spread->least = MIN(spread->least, value);
	spread->most = MAX(spread->most, value);
}

static void add_part(struct column_sum *sum, const struct column_sum *part)
{
	if (!sum->caveat.status)
		sum->caveat = part->caveat;
	if (!part->parts)
		return;
	sum->parts += part->parts;
	sum->dividend += part->dividend;
	sum->divisor += part->divisor;
	sum->count += part->count;
}

static bool is_coarse(const struct column_rule *rule, const struct column_sum *sum)
{
	return rule->is_in_ticks && sum->divisor < FEW_TICKS * sum->parts;
}

/* Returns whether the reading has a value. */
static inline bool fill(struct hwt_reading *row, const struct column_rule *rule,
			const struct column_sum *sum, bool is_scaled)
{
	struct caveat caveat = sum->caveat;
	double value = 0;

	if (caveat.status && sum->parts)
		caveat.status = HWT_STATUS_PARTIAL;
	if (is_raw(rule)) {
		reading_set_whole(row, sum->count);
	} else {
		caveat = divide(rule, sum->dividend, sum->divisor, caveat, &value);
		row->value = rounded(value);
	}
	if (!caveat.status && is_coarse(rule, sum))
		caveat = (struct caveat){ HWT_STATUS_ESTIMATED, COARSE };
	set_status(row, rule, caveat, is_scaled);
	return reading_has_value(row);
}

void rows_begin(struct freq_rows *rows, uint64_t elapsed_ns)
{
	const size_t count = rows_before_cpus(rows) + cpus_shown(rows) * rows->rule_count;

	for (size_t i = 0; rows->has_own_spans && i < count; i++)
		rows->readings[i].elapsed_ns = 0;
	rows->has_own_spans = false;
	rows->elapsed_ns = elapsed_ns;
	for (size_t i = 0; i < rows->sum_count; i++)
		rows->sums[i].span = (struct span_sums){ 0 };
}

void rows_add_cpu(struct freq_rows *rows, size_t position, const struct cpu_sums *sums)
{
	struct span_sums *package = &rows->sums[rows->sum_of_cpu[position]].span;
	const size_t first = rows_before_cpus(rows) + position * rows->rule_count;
	struct hwt_reading unshown;

	package->is_scaled |= sums->is_scaled;
	for (size_t i = 0; i < rows->rule_count; i++) {
		const struct column_rule *rule = &rows->rules[i];
		const struct quotient *quotient =
			is_raw(rule) ? &sums->counted : &sums->quotients[rule->column];
		struct hwt_reading *row = cpus_shown(rows) ? &rows->readings[first + i] : &unshown;
		struct column_sum part = { quotient->dividend, quotient->divisor,
					   is_raw(rule) ? sums->counts[rule->column - SENSOR_APERF]
							: 0,
					   status_has_value(quotient->caveat.status),
					   quotient->caveat };

		if (fill(row, rule, &part, sums->is_scaled)) {
			if (i < CLOCK_COLUMNS)
				spread_add(&package->spreads[i], row->value);
		} else if (part.parts && part.divisor > rule->least_divisor) {
			part = (struct column_sum){ .caveat = { row->status, row->reason } };
		}
		/* After a failed read, the span reaches back to the last good one. */
		if (quotient->covered_ns > rows->elapsed_ns) {
			row->elapsed_ns = quotient->covered_ns;
			rows->has_own_spans = true;
		}
		add_part(&package->columns[i], &part);
	}
}

/* An idle CPU has no busy clock. It is left out, which does not make the rest partial. */
static void fill_statistics(struct hwt_reading *row, const struct column_rule *rule,
			    const struct span_sums *span)
{
	const struct clock_spread *spread = &span->spreads[rule->column];
	const double count = (double)MAX(spread->count, 1);
	const double shift = spread->distances / count;
	const double values[STATISTICS] = {
		[MEAN] = spread->first + shift,
		[STD] = sqrt(MAX(spread->squares / count - shift * shift, 0)),
		[LEAST] = spread->least,
		[MOST] = spread->most,
	};
	struct caveat caveat = span->columns[rule->column].caveat;

	if (spread->count && caveat.status)
		caveat.status = HWT_STATUS_PARTIAL;
	else if (!spread->count && status_has_value(caveat.status))
		caveat = (struct caveat){ HWT_STATUS_NOT_COUNTED, rule->too_little };
	for (size_t i = 0; i < STATISTICS; i++) {
		row[i].value = rounded(values[i]);
		set_status(&row[i], rule, caveat, span->is_scaled);
	}
}

void rows_end(struct freq_rows *rows)
{
	struct span_sums *machine = &rows->sums[0].span;
	struct hwt_reading *row = rows->readings;

	for (size_t i = 1; i < rows->sum_count; i++) {
		machine->is_scaled |= rows->sums[i].span.is_scaled;
		for (size_t j = 0; j < rows->rule_count; j++)
			add_part(&machine->columns[j], &rows->sums[i].span.columns[j]);
	}
	for (size_t i = 0; i < rows->sum_count; i++) {
		const struct span_sums *span = &rows->sums[i].span;

		for (size_t j = 0; j < rows->rule_count; j++)
			fill(row++, &rows->rules[j], &span->columns[j], span->is_scaled);
		for (size_t j = 0; i && j < statistics_per_package(rows); j += STATISTICS) {
			fill_statistics(row, &rows->rules[j / STATISTICS], span);
			row += STATISTICS;
		}
	}
}
