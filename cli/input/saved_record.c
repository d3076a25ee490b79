/* SPDX-License-Identifier: MIT */
/* From the fields of one of our records to a reading. */
#include <limits.h>
#include <string.h>

#include "base/match.h"
#include "base/number.h"
#include "event/generic.h"
#include "input/numeral.h"
#include "input/saved_line.h"

/* A record on its way to being a reading. The first fault sticks. */
struct record {
	struct saved_file *file;
	char *const *fields;
	char mark;
	struct numeral numeral; /* the last one */
	int err;
};

static void blame(struct record *record, int field, const char *complaint)
{
	const char *name = record->file->columns[field].name;

	if (record->err)
		return;
	if (record->fields[field])
		record->err = error_set(EBADMSG, "\"%s\" is '%.40s', which %s", name,
					record->fields[field], complaint);
	else
		record->err = error_set(EBADMSG, "the reading has no \"%s\"", name);
}

static const char *get_text(struct record *record, int field)
{
	return pool_keep(record->file->pool, record->fields[field]);
}

/* These return whether the field is there. */
static bool get_numeral(struct record *record, int field)
{
	if (!record->fields[field])
		return false;
	if (numeral_read(record->fields[field], record->mark, &record->numeral))
		return true;
	blame(record, field,
	      record->mark == ',' ? "is no number with a decimal comma" : "is no number");
	return false;
}

static bool get_whole(struct record *record, int field, uint64_t *value)
{
	if (!record->fields[field] || !number_parse_u64(record->fields[field], 10, value))
		return record->fields[field];
	if (get_numeral(record, field) && !numeral_whole(&record->numeral, value))
		blame(record, field, "is no whole number of 64 bits");
	return true;
}

static bool get_number(struct record *record, int field, double *value)
{
	if (get_numeral(record, field) && number_parse_double(record->numeral.plain, value))
		blame(record, field, "is out of range");
	return record->fields[field];
}

static bool get_seconds(struct record *record, int field, uint64_t *ns)
{
	if (!get_numeral(record, field))
		return false;
	if (!numeral_seconds(&record->numeral, ns))
		blame(record, field, "is out of range");
	else if (record->numeral.is_rounded)
		blame(record, field, "a spreadsheet has rounded; save it with all its digits");
	return true;
}

static enum hwt_status get_status(struct record *record)
{
	const char *text = record->fields[RECORD_STATUS];

	for (enum hwt_status status = 0; text && hwt_status_name(status); status++) {
		if (!match_compare_folded(text, hwt_status_name(status)))
			return status;
	}
	blame(record, RECORD_STATUS, "is no status");
	return HWT_STATUS_NOT_COUNTED;
}

static void get_value(struct record *record, struct hwt_reading *reading)
{
	if (!get_numeral(record, RECORD_VALUE) || !numeral_set_value(&record->numeral, reading))
		blame(record, RECORD_VALUE, "is out of range");
	else if (record->numeral.is_rounded)
		reading_degrade(reading, HWT_STATUS_ESTIMATED,
				"a spreadsheet saved this in scientific notation, which drops "
				"digits; read the original file");
	if (reading->elapsed_ns && !record->fields[RECORD_RATE])
		reading->kind = HWT_READING_LEVEL;
	reading->has_bounds = get_number(record, RECORD_LOW, &reading->low) &&
			      get_number(record, RECORD_HIGH, &reading->high);
	get_number(record, RECORD_STDDEV, &reading->stddev);
	if (get_number(record, RECORD_DERIVED, &reading->derived.value))
		reading->derived.unit = get_text(record, RECORD_DERIVED_UNIT);
}

static void get_labels(struct record *record, struct labels *labels)
{
	for (enum hwt_label label = 0; label < (enum hwt_label)LABEL_COUNT; label++) {
		const int field = (int)record_label_field(label);
		const char *at = record->numeral.plain;
		int64_t number = 0;

		if (!record->fields[field])
			continue;
		if (label_is_text(label))
			labels_set_text(labels, label, get_text(record, field));
		else if (get_numeral(record, field) && !number_scan_i64(&at, &number) && !*at)
			labels_set_number(labels, label, number);
		else
			blame(record, field, "is no whole number");
	}
}

/* A row of a stream has a wall clock, or says what it is. */
static void get_span(struct record *record, struct saved_row *row)
{
	const char *span = get_text(record, RECORD_SPAN);

	row->in_stream = get_seconds(record, RECORD_UNIX_TIME, &row->unix_ns) || span;
	row->span = row->in_stream && (!span || !strcmp(span, "interval")) ? HWT_SPAN_INTERVAL
									   : HWT_SPAN_TOTAL;
}

int saved_read_fields(struct saved_file *file, char *const *fields, char mark,
		      struct saved_row *row)
{
	struct record record = { .file = file, .fields = fields, .mark = mark };
	struct hwt_reading *reading = &row->reading;
	uint64_t index = 0;
	uint64_t runs = 0;

	reading->name = get_text(&record, RECORD_NAME);
	if (!reading->name)
		blame(&record, RECORD_NAME, "is no name");
	reading->unit = pool_keep(file->pool, fields[RECORD_UNIT] ? fields[RECORD_UNIT] : "");
	reading->status = get_status(&record);
	reading->reason = get_text(&record, RECORD_REASON);
	reading->source = get_text(&record, RECORD_SOURCE);
	get_seconds(&record, RECORD_TIME, &row->time_ns);
	get_seconds(&record, RECORD_ELAPSED, &reading->elapsed_ns);
	get_span(&record, row);
	row->remark = get_text(&record, RECORD_REMARK);
	get_whole(&record, RECORD_INDEX, &index);
	get_whole(&record, RECORD_RUNS, &runs);
	if (index > INT_MAX || runs > INT_MAX)
		blame(&record, index > INT_MAX ? RECORD_INDEX : RECORD_RUNS, "is out of range");
	reading->index = index;
	reading->runs = (unsigned int)runs;
	reading->has_count = get_whole(&record, RECORD_RAW, &reading->count.raw);
	get_whole(&record, RECORD_ENABLED, &reading->count.enabled_ns);
	get_whole(&record, RECORD_RUNNING, &reading->count.running_ns);
	if (reading_has_value(reading))
		get_value(&record, reading);
	get_labels(&record, &reading->labels);
	return record.err ? record.err : LINE_READING;
}

int saved_find_field(const struct saved_file *file, const char *name, int guess)
{
	for (int i = 0; i < RECORD_FIELD_COUNT; i++) {
		const int field = (guess + i) % RECORD_FIELD_COUNT;
		const char *known = file->columns[field].name;

		if (*known == *name && !strcmp(known, name))
			return field;
	}
	return -1;
}

int saved_check_schema(const char *text)
{
	double schema;

	if (!text || (!number_parse_double(text, &schema) && schema <= SAVED_SCHEMA))
		return 0;
	return error_set(EPROTO,
			 "this is of schema %.20s, and this hwtally reads up to schema %d; use a "
			 "newer one",
			 text, SAVED_SCHEMA);
}

int saved_read_members(struct saved_file *file, struct saved_row *row)
{
	const char *kind = member_text(&file->members, "record");
	char *fields[RECORD_FIELD_COUNT] = { 0 };
	int last = -1;

	if (!kind)
		return error_set(EBADMSG, "this is no record of hwtally's or perf's");
	if (strcmp(kind, "reading") != 0)
		return strcmp(kind, "meta") != 0 ? LINE_RECORD : LINE_START;
	vec_for_each(member, &file->members) {
		const int field = saved_find_field(file, member->name, last + 1);

		if (field >= 0)
			fields[last = field] = member->text;
	}
	return saved_read_fields(file, fields, '.', row);
}

static bool get_natural(const member_vec *members, const char *name, int *number)
{
	const char *text = member_text(members, name);

	return text && !number_parse_int(text, 0, INT_MAX, number);
}

int saved_take_meta(struct saved_file *file)
{
	const member_vec *members = &file->members;
	const char *started = member_text(members, "started");
	struct saved_meta *meta = &file->meta;
	int err = saved_check_schema(member_text(members, "schema"));

	meta->command = pool_keep(file->pool, member_text(members, "command"));
	meta->host = pool_keep(file->pool, member_text(members, "host"));
	meta->kernel = pool_keep(file->pool, member_text(members, "kernel"));
	meta->cpu_model = pool_keep(file->pool, member_text(members, "cpu_model"));
	if (!started || !numeral_date(started, &meta->started_unix_ns))
		meta->started_unix_ns = 0;
	meta->rank = (struct job_rank){ .local = -1 };
	meta->rank.is_launched = get_natural(members, "rank", &meta->rank.number);
	get_natural(members, "ranks", &meta->rank.count);
	get_natural(members, "local_rank", &meta->rank.local);
	meta->argv.count = 0;
	vec_for_each(member, members) {
		const char *word = strcmp(member->name, "argv") != 0 ? NULL : member->text;

		for (size_t i = 0; !err && word && i < member->items; i++, word += strlen(word) + 1)
			err = vec_push(&meta->argv, pool_keep(file->pool, word));
	}
	return err;
}

static bool is_among(const char *name, const char *const *names)
{
	while (*names && strcmp(*names, name) != 0)
		names++;
	return *names;
}

static struct nature nature_of(const char *name)
{
	static const char *const gauges[] = { "avg_mhz",       "busy_mhz", "busy_percent",
					      "steal_percent", "power",	   "power_cap",
					      "temperature",   "mesh_mhz", NULL };
	static const char *const meters[] = { "aperf",	"mperf",	  "tsc",
					      "energy", "throttle_count", NULL };
	struct nature nature = { true, ROLE_NONE, is_among(name, gauges), is_among(name, meters) };
	const size_t length = strcspn(name, ":");
	char bare[GENERIC_NAME_SIZE] = { 0 };
	struct generic_event event;

	if (length < sizeof(bare) && generic_find(memcpy(bare, name, length), &event))
		nature.role = generic_role(&event);
	return nature;
}

int saved_infer(struct saved_file *file, struct hwt_reading *reading)
{
	struct nature *nature = idmap_add(&file->natures, (int64_t)(uintptr_t)reading->name);
	const char *unit = reading->derived.unit ? reading->derived.unit : "";

	if (!nature)
		return error_no_memory();
	if (!nature->is_known)
		*nature = nature_of(reading->name);
	reading->role = nature->role;
	reading->derived.is_percent = strstr(unit, "of all ") || strstr(unit, " idle");
	if (reading->source && !strcmp(reading->source, "metric")) {
		reading->role = ROLE_METRIC;
		reading->kind = HWT_READING_RATIO;
		return 0;
	}
	if (reading->role == ROLE_CPU_TIME || !strcmp(unit, "CPUs utilized"))
		reading->role = strcmp(reading->unit, "ns") != 0 ? ROLE_NONE : ROLE_CPU_TIME;
	/* A counter may be given the same name, but has a count, and no source. */
	if ((nature->is_gauge || nature->is_meter) && !reading->has_count &&
	    (reading->source || !reading_has_value(reading)))
		reading->role = ROLE_SENSOR;
	if (reading->role == ROLE_SENSOR && nature->is_gauge)
		reading->kind = HWT_READING_LEVEL;
	return 0;
}
