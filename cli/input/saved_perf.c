/* SPDX-License-Identifier: MIT */
/* The lines of perf stat -x and -j. Neither has a header, so a cell is known by its shape. */
#include <string.h>

#include "base/match.h"
#include "base/number.h"
#include "input/numeral.h"
#include "input/saved_line.h"

#define DIGITS "0123456789"

/* What both layouts say, as text. */
struct perf_line {
	char *time;
	char *place;
	char *value;
	char *unit;
	char *event;
	char *cgroup;
	char *variance;
	char *running_ns;
	char *percent;
	char *metric;
	char *metric_unit;
	char *cpus;
};

static int refuse(void)
{
	return error_set(EBADMSG, "this is no whole line of perf stat -x or -j");
}

/* perf groups no digits in these layouts, so a comma is the locale's decimal mark. */
static bool read_numeral(const char *text, struct numeral *numeral)
{
	return text && numeral_read(text, strchr(text, ',') ? ',' : '.', numeral);
}

static bool read_number(const char *text, double *number)
{
	struct numeral numeral;

	return read_numeral(text, &numeral) && !number_parse_double(numeral.plain, number);
}

static bool is_digits(const char *text)
{
	return *text && !text[strspn(text, DIGITS)];
}

static bool take_part(const char **at, const char *prefix, enum hwt_label label,
		      struct labels *labels)
{
	const char *rest = match_has_prefix(*at, prefix) ? *at + strlen(prefix) : "";
	int64_t number;

	if (number_scan_i64(&rest, &number))
		return false;
	labels_set_number(labels, label, number);
	*at = rest;
	return true;
}

/* "CPU3", "N0", "S0-D0-C1" */
static bool read_topology(const char *at, struct labels *labels)
{
	struct labels found = { 0 };

	if (take_part(&at, "S", HWT_LABEL_PACKAGE, &found)) {
		take_part(&at, "-D", HWT_LABEL_DIE, &found);
		take_part(&at, "-C", HWT_LABEL_CORE, &found);
	} else if (!take_part(&at, "CPU", HWT_LABEL_CPU, &found) &&
		   !take_part(&at, "N", HWT_LABEL_NODE, &found)) {
		take_part(&at, "", HWT_LABEL_CPU, &found);
	}
	if (!*at)
		*labels = found;
	return !*at && found.present;
}

static bool is_thread(const char *place)
{
	const char *dash = strrchr(place, '-');

	return dash && is_digits(dash + 1);
}

static bool read_place(struct pool *pool, char *place, struct labels *labels)
{
	char *dash = strrchr(place, '-');
	const char *at = dash;

	if (!is_thread(place))
		return read_topology(place, labels);
	if (!take_part(&at, "-", HWT_LABEL_TID, labels))
		return false;
	*dash = '\0';
	labels_set_text(labels, HWT_LABEL_COMM, pool_keep(pool, place));
	return true;
}

static void read_figures(struct saved_file *file, const struct perf_line *line, double percent,
			 struct hwt_reading *reading)
{
	struct count *count = &reading->count;
	double error;

	if (!strcmp(line->unit, "msec") && reading->value >= 0 && reading->value < 1e13)
		reading_set_whole(reading, (uint64_t)(reading->value * (double)NS_PER_MS + 0.5));
	if (percent < 100)
		reading_degrade(reading, HWT_STATUS_SCALED,
				"perf counted it for a part of the time, and extrapolated");
	if (read_number(line->variance, &error))
		reading_set_bounds(reading, reading->value * (1 - error / 100),
				   reading->value * (1 + error / 100));
	/* Only then is the value what the counter said. */
	if (percent >= 100 && !*line->unit && !line->variance && reading->is_whole &&
	    line->running_ns && !number_parse_u64(line->running_ns, 10, &count->running_ns)) {
		reading->has_count = true;
		count->raw = reading->whole;
		count->enabled_ns = count->running_ns;
	}
	if (line->metric_unit && *line->metric_unit && strcmp(line->metric_unit, "(null)") != 0 &&
	    read_number(line->metric, &reading->derived.value))
		reading->derived.unit = pool_keep(file->pool, line->metric_unit);
}

static int read_line(struct saved_file *file, const struct perf_line *line, struct saved_row *row)
{
	struct hwt_reading *reading = &row->reading;
	struct numeral numeral;
	double percent;
	int cpus;

	if (!line->value || !line->unit || !line->event || !*line->event ||
	    !read_number(line->percent, &percent))
		return refuse();
	if (line->time &&
	    (!read_numeral(line->time, &numeral) || !numeral_seconds(&numeral, &row->time_ns)))
		return refuse();
	if (line->place && !read_place(file->pool, line->place, &reading->labels))
		return refuse();
	row->span = line->time ? HWT_SPAN_INTERVAL : HWT_SPAN_TOTAL;
	row->time_ns = line->time ? row->time_ns : file->perf.time_ns;
	row->in_stream = row->time_ns;
	if (row->in_stream && file->meta.started_unix_ns)
		row->unix_ns = file->meta.started_unix_ns + row->time_ns;
	if (line->cgroup && *line->cgroup)
		labels_set_text(&reading->labels, HWT_LABEL_CGROUP,
				pool_keep(file->pool, line->cgroup));
	if (line->cpus && !number_parse_int(line->cpus, 0, INT32_MAX, &cpus))
		reading->cpus = (unsigned int)cpus;
	reading->name = pool_keep(file->pool, line->event);
	reading->unit = pool_keep(file->pool, strcmp(line->unit, "msec") != 0 ? line->unit : "ns");
	if (match_glob("<not?supported>", line->value))
		reading_degrade(reading, HWT_STATUS_UNSUPPORTED, "perf saved <not supported>");
	else if (match_glob("<not?counted>", line->value))
		reading_degrade(reading, HWT_STATUS_NOT_COUNTED, "perf saved <not counted>");
	else if (read_numeral(line->value, &numeral) && numeral_set_value(&numeral, reading))
		read_figures(file, line, percent, reading);
	else
		return refuse();
	return LINE_READING;
}

int saved_read_perf_members(struct saved_file *file, struct saved_row *row)
{
	static const char *const places[] = { "cpu", "core", "die", "socket", "node", "thread" };
	const member_vec *members = &file->members;
	struct perf_line line = {
		.time = member_text(members, "interval"),
		.value = member_text(members, "counter-value"),
		.unit = member_text(members, "unit"),
		.event = member_text(members, "event"),
		.cgroup = member_text(members, "cgroup"),
		.variance = member_text(members, "variance"),
		.running_ns = member_text(members, "event-runtime"),
		.percent = member_text(members, "pcnt-running"),
		.metric = member_text(members, "metric-value"),
		.metric_unit = member_text(members, "metric-unit"),
		.cpus = member_text(members, "aggregate-number"),
	};

	/* A further comment on the event before. */
	if (!line.value && line.metric)
		return LINE_NOTHING;
	for (size_t i = 0; !line.place && i < ARRAY_SIZE(places); i++)
		line.place = member_text(members, places[i]);
	return read_line(file, &line, row);
}

/* The cells of a line of -x that are still to be read. */
struct cursor {
	char **at;
	char **end;
	const char *separator;
};

static char *take(struct cursor *cursor)
{
	return cursor->at < cursor->end ? *cursor->at++ : NULL;
}

/* perf quotes nothing, so a separator inside a field has parted it. */
static void rejoin(struct cursor *cursor, char *field)
{
	const size_t length = strlen(cursor->separator);
	const char *rest = take(cursor);
	char *end = field + strlen(field);

	memcpy(end, cursor->separator, length);
	memmove(end + length, rest, strlen(rest) + 1);
}

static char *take_number(struct cursor *cursor, bool commas_clash)
{
	char *number = take(cursor);

	if (number && commas_clash && is_digits(number) && cursor->at < cursor->end &&
	    strspn(*cursor->at, DIGITS))
		rejoin(cursor, number);
	return number;
}

static bool has_open_terms(const char *event)
{
	const char *slash = strchr(event, '/');

	return slash && slash == strrchr(event, '/') && !match_has_prefix(event, "mem:");
}

/* The row of a `percore` event has no number of CPUs, so its second cell is the unit. */
static bool has_cpu_count(const struct cursor *cursor)
{
	return cursor->end - cursor->at > 1 && strspn(cursor->at[1], DIGITS "<-");
}

/* [TIME] [PLACE [CPUS]] VALUE UNIT EVENT [CGROUP] [VARIANCE%] */
static bool take_head(struct cursor *cursor, bool commas_clash, struct perf_line *line)
{
	const char *point = strchr(*cursor->at, '.');
	struct labels labels = { 0 };
	char *last = cursor->end[-1];
	double number;

	if (*last && last[strlen(last) - 1] == '%') {
		struct cursor tail = { cursor->end - 1 - commas_clash, cursor->end, "," };

		last[strlen(last) - 1] = '\0';
		cursor->end = tail.at;
		line->variance = take_number(&tail, commas_clash);
	}
	if (point && strlen(point + 1) == 9 && read_number(*cursor->at, &number))
		line->time = take(cursor);
	else if (!strcmp(*cursor->at, "summary"))
		take(cursor);
	if (cursor->at < cursor->end && **cursor->at != '<' && !read_number(*cursor->at, &number)) {
		line->place = take(cursor);
		if (read_topology(line->place, &labels) && !labels_have(&labels, HWT_LABEL_CPU) &&
		    has_cpu_count(cursor))
			line->cpus = take(cursor);
		while (!labels.present && !is_thread(line->place) && cursor->at < cursor->end)
			rejoin(cursor, line->place);
	}
	line->value = take_number(cursor, commas_clash);
	line->unit = take(cursor);
	line->event = take(cursor);
	while (cursor->at < cursor->end &&
	       (has_open_terms(line->event) || !strcmp(cursor->separator, ":")))
		rejoin(cursor, line->event);
	line->cgroup = take(cursor);
	return cursor->at == cursor->end;
}

static bool is_percentage(const char *cell)
{
	const size_t whole = strspn(cell, DIGITS);

	return whole && (cell[whole] == '.' || cell[whole] == ',') &&
	       strlen(cell + whole + 1) == 2 && is_digits(cell + whole + 1);
}

/* Every line has "RUNNING_NS SEPARATOR 100.00", and the other cells are found from there. */
static int read_cells(struct saved_file *file, const char *separator, struct saved_row *row)
{
	char *text = saved_copy_line(file, strspn(text_string(&file->reader.line), " "));
	char *missing = text ? strstr(text, "<not ") : NULL;
	struct perf_line line = { 0 };
	int err;

	if (missing)
		missing[strlen("<not")] = '_';
	err = text ? split_cells(text, separator, &file->cells) : -ENOMEM;
	for (size_t i = 3; !err && i + 1 < file->cells.count; i++) {
		char **cell = file->cells.items + i;
		struct cursor head = { file->cells.items, cell, separator };
		struct cursor tail = { cell + 1, head.at + file->cells.count, separator };
		const bool commas_clash = !strcmp(separator, ",") && cell + 2 < tail.end &&
					  is_digits(cell[1]) && is_digits(cell[2]) &&
					  strlen(cell[2]) == 2;

		if (!is_digits(cell[0]) || (!commas_clash && !is_percentage(cell[1])))
			continue;
		line.running_ns = *cell;
		line.percent = take_number(&tail, commas_clash);
		line.metric = take_number(&tail, commas_clash);
		line.metric_unit = take(&tail);
		while (*separator == ' ' && tail.at < tail.end)
			rejoin(&tail, line.metric_unit);
		return take_head(&head, commas_clash, &line) ? read_line(file, &line, row)
							     : refuse();
	}
	/* A further comment on the event before has empty cells in its place. */
	for (size_t i = 0; !err && *file->perf.separator && i < 4 && i + 4 < file->cells.count;
	     i++) {
		char **cell = file->cells.items + i;

		if (!*cell[0] && !*cell[1] && !*cell[2])
			return LINE_NOTHING;
	}
	return err ? err : refuse();
}

int saved_read_perf_cells(struct saved_file *file, struct saved_row *row)
{
	enum {
		LONGEST_SEARCH = 1024
	};
	const char *line = text_string(&file->reader.line);
	char separator[sizeof(file->perf.separator)];

	if (*file->perf.separator)
		return read_cells(file, file->perf.separator, row);
	/* The separator stands between two digits, before the percentage. */
	for (size_t i = 0; line[i] && i < LONGEST_SEARCH; i++) {
		const size_t length = strcspn(line + i + 1, DIGITS);
		int result;

		if (!strchr(DIGITS, line[i]) || !length || length >= sizeof(separator))
			continue;
		*(char *)mempcpy(separator, line + i + 1, length) = '\0';
		*row = (struct saved_row){ 0 };
		result = read_cells(file, separator, row);
		if (result == LINE_READING)
			memcpy(file->perf.separator, separator, length + 1);
		if (result != -EBADMSG)
			return result;
	}
	return refuse();
}

int saved_place_perf_row(struct saved_file *file, struct saved_row *row)
{
	struct hwt_reading *reading = &row->reading;
	struct saved_perf *perf = &file->perf;
	size_t *seen;
	size_t *index;

	if (!file->frame.readings.count) {
		idmap_clear(&perf->seen);
		perf->before_ns = row->time_ns > perf->time_ns ? perf->time_ns : 0;
		perf->time_ns = row->span == HWT_SPAN_INTERVAL ? row->time_ns : 0;
	}
	reading->elapsed_ns = row->time_ns - perf->before_ns;
	if (row->span == HWT_SPAN_TOTAL)
		perf->time_ns = row->time_ns;
	if (!row->time_ns && reading->is_whole && match_has_prefix(reading->name, "duration_time"))
		reading->elapsed_ns = reading->whole;

	/* A name that comes again in one place is another event, as in {a,b},{a,c}. */
	seen = idmap_add(&perf->seen, pool_hash((uintptr_t)reading->name, &reading->labels));
	index = seen ? idmap_add(&perf->indices, pool_hash((uintptr_t)reading->name + (*seen << 48),
							   &(struct labels){ 0 }))
		     : NULL;
	if (!index)
		return error_no_memory();
	++*seen;
	if (!*index)
		*index = perf->indices.count;
	reading->index = *index - 1;
	return 0;
}
