/* SPDX-License-Identifier: MIT */
#include "model/reading.h"

#include "base/error.h"

static const struct {
	const char *name;
	int doubt; /* of two statuses, a result gets the more doubtful */
} statuses[] = {
	[HWT_STATUS_OK] = { "ok", 0 },
	[HWT_STATUS_SCALED] = { "scaled", 1 },
	[HWT_STATUS_ESTIMATED] = { "estimated", 2 },
	[HWT_STATUS_CONTENDED] = { "contended", 3 },
	[HWT_STATUS_PARTIAL] = { "partial", 4 },
	[HWT_STATUS_GONE] = { "gone", 5 },
	[HWT_STATUS_NOT_COUNTED] = { "not_counted", 6 },
	[HWT_STATUS_DENIED] = { "denied", 7 },
	[HWT_STATUS_UNSUPPORTED] = { "unsupported", 8 },
};

void reading_set_whole(struct hwt_reading *reading, uint64_t value)
{
	reading->value = (double)value;
	reading->whole = value;
	reading->is_whole = true;
}

void reading_set_value(struct hwt_reading *reading, double value)
{
	reading->value = value;
	reading->is_whole = false;
}

void reading_set_bounds(struct hwt_reading *reading, double low, double high)
{
	reading->has_bounds = true;
	reading->low = low;
	reading->high = high;
}

bool status_is_worse(enum hwt_status status, enum hwt_status than)
{
	return statuses[status].doubt > statuses[than].doubt;
}

void reading_degrade(struct hwt_reading *reading, enum hwt_status status, const char *reason)
{
	if (status_is_worse(status, reading->status)) {
		reading->status = status;
		reading->reason = reason;
	} else if (status == reading->status && !reading->reason) {
		reading->reason = reason;
	}
}

static void add_value(struct hwt_reading *sum, const struct hwt_reading *part)
{
	uint64_t whole;

	if (sum->is_whole && part->is_whole &&
	    !__builtin_add_overflow(sum->whole, part->whole, &whole))
		reading_set_whole(sum, whole);
	else
		reading_set_value(sum, sum->value + part->value);
}

void core_kinds_add(struct core_kinds *sum, const struct core_kinds *part)
{
	sum->planned |= part->planned;
	sum->counted |= part->counted;
	sum->ran_on_counted |= part->ran_on_counted;
	sum->ran_on_others |= part->ran_on_others;
	sum->misses_others |= part->misses_others;
}

void reading_check_kinds(struct hwt_reading *reading)
{
	const label_set of_one_kind =
		HWT_BY(HWT_LABEL_PMU) | HWT_BY(HWT_LABEL_CPU) | HWT_BY(HWT_LABEL_CORE);

	if (!reading->kinds.misses_others || reading->labels.present & of_one_kind)
		return;
	reading_degrade(reading, HWT_STATUS_PARTIAL,
			reading->cpus ? "some of the CPUs are a kind of core that does not count "
					"this event; choose the others with -C"
				      : "the task also ran on a kind of core that does not count "
					"this event; pin it with taskset");
}

/* The 0 of a place where nothing ran. It does not make a missing count a partial one. */
static bool is_idle(const struct hwt_reading *reading)
{
	return reading_has_value(reading) && reading->has_count && !reading->count.enabled_ns &&
	       reading->value == 0;
}

void reading_add(struct hwt_reading *sum, const struct hwt_reading *part)
{
	if (is_idle(sum) && !reading_has_value(part)) {
		sum->status = part->status;
		sum->reason = part->reason;
	}
	core_kinds_add(&sum->kinds, &part->kinds);
	if (is_idle(part) && !reading_has_value(sum))
		return;
	if (part->has_count) {
		sum->has_count = true;
		sum->count.raw += part->count.raw;
		sum->count.enabled_ns += part->count.enabled_ns;
		sum->count.running_ns += part->count.running_ns;
	}

	if (reading_has_value(part) && !reading_has_value(sum)) {
		reading_set_whole(sum, 0);
		sum->status = HWT_STATUS_PARTIAL;
	}
	if (reading_has_value(part))
		add_value(sum, part);

	if (reading_has_value(sum) && !reading_has_value(part))
		reading_degrade(sum, HWT_STATUS_PARTIAL, part->reason);
	else
		reading_degrade(sum, part->status, part->reason);
}

const char *hwt_status_name(enum hwt_status status)
{
	return (size_t)status < ARRAY_SIZE(statuses) ? statuses[status].name : NULL;
}

const char *hwt_reading_name(const struct hwt_reading *reading)
{
	return reading->name;
}

size_t hwt_reading_index(const struct hwt_reading *reading)
{
	return reading->index;
}

const char *hwt_reading_unit(const struct hwt_reading *reading)
{
	return reading->unit;
}

enum hwt_status hwt_reading_status(const struct hwt_reading *reading)
{
	return reading->status;
}

const char *hwt_reading_reason(const struct hwt_reading *reading)
{
	return reading->reason;
}

static int no_data(const struct hwt_reading *reading, const char *what)
{
	return error_set(ENODATA, "%s has no %s%s%s", reading->name, what,
			 reading->reason ? ": " : "", reading->reason ? reading->reason : "");
}

int hwt_reading_value(const struct hwt_reading *reading, double *value)
{
	if (!reading_has_value(reading))
		return no_data(reading, "value");
	*value = reading->value;
	return 0;
}

int hwt_reading_bounds(const struct hwt_reading *reading, double *low, double *high)
{
	if (!reading_has_value(reading) || !reading->has_bounds)
		return error_set(ENODATA, "%s has no bounds", reading->name);
	*low = reading->low;
	*high = reading->high;
	return 0;
}

int hwt_reading_raw(const struct hwt_reading *reading, uint64_t *count, uint64_t *enabled_ns,
		    uint64_t *running_ns)
{
	if (!reading->has_count)
		return no_data(reading, "raw count");
	if (count)
		*count = reading->count.raw;
	if (enabled_ns)
		*enabled_ns = reading->count.enabled_ns;
	if (running_ns)
		*running_ns = reading->count.running_ns;
	return 0;
}

static bool has_label(const struct hwt_reading *reading, enum hwt_label label, bool is_text)
{
	return (size_t)label < LABEL_COUNT && label_is_text(label) == is_text &&
	       labels_have(&reading->labels, label);
}

int hwt_reading_label_number(const struct hwt_reading *reading, enum hwt_label label,
			     int64_t *number)
{
	if (!has_label(reading, label, false))
		return error_set(ENODATA, "this reading of %s has no such label", reading->name);
	*number = reading->labels.values[label].number;
	return 0;
}

const char *hwt_reading_label_text(const struct hwt_reading *reading, enum hwt_label label)
{
	return has_label(reading, label, true) ? reading->labels.values[label].text : NULL;
}
