/* SPDX-License-Identifier: MIT */
/*
 * What perf stat prints: -x and -j, also with --metric-only, and its table. -x has no header, so a
 * cell is known by its shape, and a file is taken for perf's only once a line could be nothing
 * else.
 */
#include <stddef.h>
#include <stdio.h>

#include "base/match.h"
#include "format/perf_rows.h"
#include "saved/reader.h"

#define DIGITS "0123456789"
#define SEPARATORS ",;|\t"
#define SCALED "perf counted it for a part of the time, and extrapolated"

/* The fields of a line in any layout. Those that it lacks are NULL. */
struct perf_line {
	char *time;
	char *place;
	char *cpus;
	char *value;
	const char *unit;
	char *event;
	char *cgroup;
	char *variance;
	char *running_ns;
	char *percent;
	char *metric;
	char *metric_unit;
};

static int refuse(void)
{
	return error_set(EBADMSG, "this is not a whole line of perf stat");
}

/* Digits are not grouped by now, so a comma is the locale's decimal mark. */
static bool read_numeral(const char *text, struct numeral *numeral)
{
	return text && numeral_read(text, strchr(text, ',') ? ',' : '.', numeral);
}

static bool read_number(const char *text, double *number)
{
	struct numeral numeral;

	return read_numeral(text, &numeral) && !number_parse_double(numeral.plain, number);
}

static bool read_seconds(const char *text, uint64_t *ns)
{
	struct numeral numeral;

	return read_numeral(text, &numeral) && numeral_seconds(&numeral, ns);
}

static bool is_number(const char *text)
{
	struct numeral numeral;

	return read_numeral(text, &numeral);
}

/* perf prints "nan" for a metric that divides by zero. */
static bool is_metric_value(const char *text)
{
	return is_number(text) || (text && strcasestr(text, "nan"));
}

static bool is_digits(const char *text)
{
	return *text && !text[strspn(text, DIGITS)];
}

/* Places */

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

/* "CPU3", "N0", "S0-D0-C1", "S0-D0-CLS2" or "S0-D0-L3-ID0". A cache's label points into @at. */
static bool read_topology(const char *at, struct labels *labels)
{
	struct labels found = { 0 };

	if (take_part(&at, "S", HWT_LABEL_PACKAGE, &found)) {
		take_part(&at, "-D", HWT_LABEL_DIE, &found);
		take_part(&at, "-CLS", HWT_LABEL_CLUSTER, &found);
		take_part(&at, "-C", HWT_LABEL_CORE, &found);
		if (match_has_prefix(at, "-L") && match_glob("-L[0-9]-ID[0-9]*", at) &&
		    is_digits(at + strlen("-L3-ID"))) {
			labels_set_text(&found, HWT_LABEL_CACHE, at + 1);
			at = "";
		}
	} else if (!take_part(&at, "CPU", HWT_LABEL_CPU, &found) &&
		   !take_part(&at, "N", HWT_LABEL_NODE, &found)) {
		take_part(&at, "", HWT_LABEL_CPU, &found);
	}
	if (!*at)
		*labels = found;
	return !*at && found.present;
}

/* "comm-tid" */
static bool is_thread(const char *place)
{
	const char *dash = strrchr(place, '-');

	return dash && is_digits(dash + 1);
}

static bool read_place(struct hwt_reader *reader, char *place, struct labels *labels)
{
	char *dash = strrchr(place, '-');

	if (read_topology(place, labels)) {
		labels_set_text(labels, HWT_LABEL_CACHE,
				reader_intern(reader, labels_text(labels, HWT_LABEL_CACHE)));
		return true;
	}
	if (!is_thread(place) || !take_part(&(const char *){ dash }, "-", HWT_LABEL_TID, labels))
		return false;
	*dash = '\0';
	labels_set_text(labels, HWT_LABEL_COMM, reader_intern(reader, place));
	return true;
}

/* From a line's fields to readings */

/* Takes the time and the place. A line without a time, after intervals, is their summary. */
static bool read_prefix(struct hwt_reader *reader, const struct perf_line *line,
			struct labels *labels)
{
	uint64_t time_ns = reader->perf.time_ns;

	if ((line->time && !read_seconds(line->time, &time_ns)) ||
	    (line->place && !read_place(reader, line->place, labels)))
		return false;
	if (line->cgroup && *line->cgroup)
		labels_set_text(labels, HWT_LABEL_CGROUP, reader_intern(reader, line->cgroup));
	reader->perf.time_ns = time_ns;
	/* A line that has only a metric may rely on the time of the line before it. */
	if (line->time || line->value || !reader->span.is_perf ||
	    reader->perf.layout == PERF_LAYOUT_METRIC_ONLY)
		reader->span = (struct saved_span){ .span = line->time ? HWT_SPAN_INTERVAL
								       : HWT_SPAN_TOTAL,
						    .time_ns = time_ns,
						    .is_stream = time_ns,
						    .is_perf = true };
	return true;
}

static int add_reading(struct hwt_reader *reader, const char *name, const char *unit,
		       const char *value, const struct labels *labels)
{
	struct hwt_reading *reading = reader_add_reading(reader, name, unit);
	struct numeral numeral;

	if (!reading)
		return -ENOMEM;
	reading->labels = *labels;
	if (*value == '<' && match_glob("<not?supported>", value))
		reading_degrade(reading, HWT_STATUS_UNSUPPORTED, "perf saved <not supported>");
	else if (*value == '<' && match_glob("<not?counted>", value))
		reading_degrade(reading, HWT_STATUS_NOT_COUNTED, "perf saved <not counted>");
	else if (!read_numeral(value, &numeral) || !reading_set_numeral(reading, &numeral))
		return refuse();
	else if (reader->perf.percent < 100)
		reading_degrade(reading, HWT_STATUS_SCALED, SCALED);
	return 0;
}

/* perf titles a metric "UNIT  NAME", or "NAME" if it has no unit. */
static const char *metric_name(const char *title)
{
	const char *gap = strstr(title, "  ");

	return gap ? gap + strspn(gap, " ") : title;
}

/* Other titles, such as "GHz", "K/sec" and "stalled cycles per insn", are comments on an event. */
static bool is_metric_title(const char *title)
{
	return strstr(title, "  ") ||
	       (!strpbrk(title, " /") && !match_list("GHz,Ghz,Retiring", title, false));
}

static int add_metric(struct hwt_reader *reader, const char *title, const char *value,
		      const struct labels *labels)
{
	const char *name = metric_name(title);
	const bool has_value = *value && !strcasestr(value, "nan") && !strcasestr(value, "inf");
	struct hwt_reading *reading;
	char unit[64];
	int err;

	snprintf(unit, sizeof(unit), "%.*s", name == title ? 0 : (int)(strstr(title, "  ") - title),
		 title);
	err = add_reading(reader, name, unit, has_value ? value : "<not counted>", labels);
	if (err)
		return err;
	reading = vec_last(&reader->readings);
	reading->source = "metric";
	reading->role = ROLE_METRIC;
	reading->kind = HWT_READING_RATIO;
	labels_set_text(&reading->labels, HWT_LABEL_PMU, reader->perf.pmu);
	return 0;
}

/*
 * Some versions of perf give task-clock and cpu-clock no unit. The running time shows whether they
 * are in milliseconds or in nanoseconds.
 */
static const char *clock_unit(const struct perf_line *line)
{
	double running_ns;
	double value;

	if (*line->unit || (!match_has_prefix(line->event, "task-clock") &&
			    !match_has_prefix(line->event, "cpu-clock")))
		return line->unit;
	if (read_number(line->value, &value) && read_number(line->running_ns, &running_ns))
		return value * 1000 < running_ns ? "msec" : "ns";
	return strpbrk(line->value, ".,") ? "msec" : "ns";
}

static void read_variance(const struct perf_line *line, struct hwt_reading *reading)
{
	double error;

	if (read_number(line->variance, &error))
		reading_set_bounds(reading, reading->value * (1 - error / 100),
				   reading->value * (1 + error / 100));
}

static void read_details(struct hwt_reader *reader, const struct perf_line *line,
			 struct hwt_reading *reading)
{
	struct count *count = &reading->count;

	read_variance(line, reading);
	/* Only then is the value the raw count. */
	if (reader->perf.percent >= 100 && !*reading->unit && !line->variance &&
	    reading->is_whole && !reading->source && line->running_ns &&
	    !number_parse_u64(line->running_ns, 10, &count->running_ns)) {
		reading->has_count = true;
		count->raw = reading->whole;
		count->enabled_ns = count->running_ns;
	}
	if (!reading->source && line->metric_unit && !is_metric_title(line->metric_unit) &&
	    read_number(line->metric, &reading->derived.value))
		reading->derived.unit = reader_intern(reader, line->metric_unit);
	if (reader->perf.layout == PERF_LAYOUT_OLD_CSV)
		reading->reason = "this old perf does not say whether it scaled the count";
}

static int add_event(struct hwt_reader *reader, const struct perf_line *line,
		     const struct labels *labels)
{
	const char *unit = clock_unit(line);
	const bool is_msec = !strcmp(unit, "msec");
	const int err =
		add_reading(reader, line->event, is_msec ? "ns" : unit, line->value, labels);
	struct hwt_reading *reading;
	int cpus;

	if (err)
		return err;
	reading = vec_last(&reader->readings);
	if (line->cpus && !number_parse_int(line->cpus, 0, INT32_MAX, &cpus))
		reading->cpus = (unsigned int)cpus;
	/* Our own -x and -j give a metric a whole line, with its name as the event. */
	if (line->metric_unit && !strcmp(metric_name(line->metric_unit), line->event))
		reading->source = "metric";
	if (is_msec && reading_has_value(reading) && reading->value >= 0 && reading->value < 1e13)
		reading_set_whole(reading, (uint64_t)(reading->value * (double)NS_PER_MS + 0.5));
	if (reading_has_value(reading))
		read_details(reader, line, reading);
	guess_role_and_kind(reader, reading);
	if (reading->role == ROLE_WALL_TIME && reading->is_whole && !reader->span.is_stream)
		reading->elapsed_ns = reading->whole;
	return 0;
}

/* With -A, perf 6.12 writes "task-clock [software]", although no other PMU has that event. */
static void cut_only_pmu(char *event)
{
	char *suffix = strstr(event, " [");
	char pmu[16];

	if (suffix && sscanf(suffix, " [%15[^]]", pmu) == 1 && perf_is_only_pmu(pmu))
		*suffix = '\0';
}

/* A line has an event, a further metric of the event before it, or the name of a metric group. */
static int read_fields(struct hwt_reader *reader, struct perf_line *line)
{
	struct labels labels = { 0 };
	int err = 0;

	if (line->metric_unit && (!*line->metric_unit || !strcmp(line->metric_unit, "(null)")))
		line->metric_unit = NULL;
	if (line->value && (!line->unit || !line->event || !*line->event ||
			    is_number(line->event) || is_number(line->unit)))
		return refuse();
	if (line->value || !reader->span.is_perf)
		reader->perf.percent = 100;
	if ((line->percent && !read_number(line->percent, &reader->perf.percent)) ||
	    !read_prefix(reader, line, &labels))
		return refuse();
	if (line->value) {
		reader->perf.pmu = NULL;
		cut_only_pmu(line->event);
		err = add_event(reader, line, &labels);
	}
	if (!err && line->metric && line->metric_unit && is_metric_title(line->metric_unit) &&
	    !(line->value && reader->readings.items[0].source))
		err = add_metric(reader, line->metric_unit, line->metric, &labels);
	return err ? err : reader->readings.count ? SAVED_READINGS : SAVED_NOTHING;
}

/* On a hybrid machine, "TopdownL1 (cpu_core)" names the PMU of the metrics that follow. */
static void read_group_name(struct hwt_reader *reader, char *name)
{
	char *pmu = name ? strchr(name, '(') : NULL;

	if (pmu)
		reader->perf.pmu = reader_intern(reader, strsep(&(char *){ pmu + 1 }, ")"));
}

/* -j */

#define PLACE_KEYS "cpu,core,die,socket,node,cache,cluster,thread"

static char *find_place_member(const struct hwt_reader *reader)
{
	vec_for_each(member, &reader->members) {
		if (match_list(PLACE_KEYS, member->name, false))
			return member->text;
	}
	return NULL;
}

/* With --metric-only, each metric is a member: "%  tma_retiring" : "25.0". */
static bool is_metric_member(const struct saved_member *member)
{
	return !match_list(PLACE_KEYS ",interval,aggregate-number,metric-value", member->name,
			   false);
}

bool perf_is_metric_object(const struct hwt_reader *reader)
{
	bool is_sure = reader->perf.has_heading || reader->perf.layout == PERF_LAYOUT_METRIC_ONLY;

	vec_for_each(member, &reader->members) {
		if (is_metric_member(member) &&
		    (!member->is_quoted || !is_metric_value(member->text)))
			return false;
		is_sure |=
			strstr(member->name, "  ") ||
			match_list("interval,aggregate-number,insn per cycle", member->name, false);
	}
	return is_sure;
}

int perf_parse_metric_object(struct hwt_reader *reader)
{
	const struct perf_line line = { .time = reader_member(reader, "interval"),
					.place = find_place_member(reader) };
	struct labels labels = { 0 };
	int err;

	strcpy(reader->cells.separator, ",");
	reader->perf.layout = PERF_LAYOUT_METRIC_ONLY;
	reader->perf.percent = 100;
	err = read_prefix(reader, &line, &labels) ? 0 : refuse();
	vec_for_each(member, &reader->members) {
		if (!err && is_metric_member(member))
			err = add_metric(reader, member->name, member->text, &labels);
	}
	return err ? err : reader->readings.count ? SAVED_READINGS : SAVED_NOTHING;
}

int perf_parse_json(struct hwt_reader *reader)
{
	struct perf_line line = {
		.time = reader_member(reader, "interval"),
		.cpus = reader_member(reader, "aggregate-number"),
		.value = reader_member(reader, "counter-value"),
		.unit = reader_member(reader, "unit"),
		.event = reader_member(reader, "event"),
		.cgroup = reader_member(reader, "cgroup"),
		.variance = reader_member(reader, "variance"),
		.running_ns = reader_member(reader, "event-runtime"),
		.percent = reader_member(reader, "pcnt-running"),
		.metric = reader_member(reader, "metric-value"),
		.metric_unit = reader_member(reader, "metric-unit"),
	};
	char *group = reader_member(reader, "metricgroup");

	if (line.value ? !line.percent : line.event || (!line.metric && !group))
		return refuse();
	line.place = find_place_member(reader);
	read_group_name(reader, group);
	return read_fields(reader, &line);
}

/* -x */

/* The cells of a line that are still to be read. */
struct cell_cursor {
	char **at;
	char **end;
	const char *separator;
	bool commas_clash; /* a decimal comma has split each fraction in two */
};

static int split_line(struct hwt_reader *reader, struct cell_cursor *cursor)
{
	struct cells *cells = &reader->cells;
	char *line = reader->input.line + strspn(reader->input.line, " ");
	char *missing = strstr(line, "<not ");
	int err;

	if (missing)
		missing[strlen("<not")] = '_';
	err = cells_split(cells, line);
	*cursor = (struct cell_cursor){ cells->items, cells->items + cells->count, cells->separator,
					false };
	return err;
}

static char *take(struct cell_cursor *cursor)
{
	return cursor->at < cursor->end ? *cursor->at++ : NULL;
}

/* Appends the next @count cells to @field. perf does not quote a field that has a separator. */
static void rejoin(struct cell_cursor *cursor, char *field, ptrdiff_t count)
{
	char *end = field && count > 0 ? field + strlen(field) : NULL;

	for (const char *rest; end && count-- && (rest = take(cursor));) {
		const size_t length = strlen(rest);

		end = mempcpy(end, cursor->separator, strlen(cursor->separator));
		end = (char *)memmove(end, rest, length + 1) + length;
	}
}

static char *take_number(struct cell_cursor *cursor)
{
	char *number = take(cursor);

	if (number && cursor->commas_clash && is_digits(number) && cursor->at < cursor->end &&
	    strspn(*cursor->at, DIGITS))
		rejoin(cursor, number, 1);
	return number;
}

/* What the table has in place of a count and an event, for perf's default metrics. */
static bool is_group_name(const char *cell)
{
	return match_has_prefix(cell, "Topdown");
}

/* The row of a `percore` event has no number of CPUs, so a unit or an event follows one number. */
static bool has_cpu_count(const struct cell_cursor *cursor)
{
	for (char **cell = cursor->at + 1; cell < cursor->end && cell < cursor->at + 3; cell++) {
		if (**cell)
			return strchr(DIGITS "<-", **cell) || is_group_name(*cell);
	}
	return true;
}

/* [TIME] [PLACE [CPUS]] */
static void take_prefix(struct cell_cursor *cursor, struct perf_line *line)
{
	const char *point = cursor->at < cursor->end ? strchr(*cursor->at, '.') : NULL;
	struct labels labels;
	char **last;

	if (point && strlen(point + 1) == 9 && is_digits(point + 1) && is_number(*cursor->at))
		line->time = take(cursor);
	else if (cursor->at < cursor->end && !strcmp(*cursor->at, "summary"))
		take(cursor);
	if (cursor->at == cursor->end || !**cursor->at || **cursor->at == '<' ||
	    is_number(*cursor->at))
		return;
	if (read_topology(*cursor->at, &labels)) {
		line->place = take(cursor);
		if (!labels_have(&labels, HWT_LABEL_CPU) && has_cpu_count(cursor))
			line->cpus = take(cursor);
		return;
	}
	for (last = cursor->at; last < cursor->end && !is_thread(*last);)
		last++;
	if (last < cursor->end) {
		line->place = take(cursor);
		rejoin(cursor, line->place, last + 1 - cursor->at);
	}
}

/* The length of the "100.00" at @text, or 0. */
static size_t percentage_length(const char *text)
{
	const size_t whole = strspn(text, DIGITS);

	if (!whole || whole > 3 || (text[whole] != '.' && text[whole] != ','))
		return 0;
	return strspn(text + whole + 1, DIGITS) == 2 ? whole + 3 : 0;
}

/* Finds the cells "RUNNING_NS" and "100.00" from @cell on, and takes them and what follows. */
static void take_suffix(struct cell_cursor *cursor, char **cell, struct perf_line *line)
{
	for (; cursor->end - cell > 1; cell++) {
		struct cell_cursor tail = { cell + 1, cursor->end, cursor->separator, false };

		tail.commas_clash = !strcmp(tail.separator, ",") && tail.end - cell > 2 &&
				    is_digits(cell[1]) && is_digits(cell[2]) &&
				    strlen(cell[2]) == 2;
		if (!is_digits(*cell) ||
		    (!tail.commas_clash && (!*cell[1] || cell[1][percentage_length(cell[1])])))
			continue;
		line->running_ns = *cell;
		line->percent = take_number(&tail);
		cursor->commas_clash = tail.commas_clash;
		cursor->end = cell;
		while (tail.end - tail.at > 2 && !**tail.at && !**cursor->at)
			tail.at++;
		line->metric = take_number(&tail);
		line->metric_unit = take(&tail);
		rejoin(&tail, line->metric_unit, *tail.separator == ' ' ? tail.end - tail.at : 0);
		return;
	}
}

/* VALUE UNIT EVENT [CGROUP] [VARIANCE%] */
static bool take_event(struct cell_cursor *cursor, struct perf_line *line)
{
	char *last = cursor->end[-1];
	const char *slash;
	char **closing;

	if (*last && last[strlen(last) - 1] == '%' && cursor->end - cursor->at > 3) {
		struct cell_cursor tail = *cursor;

		last[strlen(last) - 1] = '\0';
		tail.at = cursor->end -= 1 + cursor->commas_clash;
		line->variance = take_number(&tail);
	}
	line->value = take_number(cursor);
	line->unit = take(cursor);
	line->event = take(cursor);
	slash = line->event ? strchr(line->event, '/') : NULL;
	if (!strcmp(cursor->separator, ":")) {
		rejoin(cursor, line->event, cursor->end - cursor->at);
	} else if (slash && !strchr(slash + 1, '/') && !match_has_prefix(line->event, "mem:")) {
		for (closing = cursor->at; closing < cursor->end && !strchr(*closing, '/');)
			closing++;
		rejoin(cursor, line->event, closing + 1 - cursor->at);
	}
	line->cgroup = take(cursor);
	return line->event && cursor->at == cursor->end;
}

/* A line whose event's cells are empty: [RUNNING_NS PERCENT] and METRIC UNIT, or a group's name. */
static int parse_metric_cells(struct hwt_reader *reader, struct cell_cursor *cursor,
			      struct perf_line *line)
{
	if (reader->perf.layout != PERF_LAYOUT_CSV || cursor->end - cursor->at < 4)
		return refuse();
	take_suffix(cursor, cursor->at, line);
	if (!line->percent) {
		while (cursor->end - cursor->at > 2 && !**cursor->at)
			cursor->at++;
		cursor->commas_clash = true;
		line->metric = take_number(cursor);
		line->metric_unit = take(cursor);
	}
	/* perf leaves out a value that is negative. */
	if (line->metric && !is_metric_value(line->metric) &&
	    (*line->metric || !line->metric_unit || !strstr(line->metric_unit, "  "))) {
		read_group_name(reader, *line->metric ? line->metric : line->metric_unit);
		line->metric = NULL;
	}
	return read_fields(reader, line);
}

/* Whether a line that has the shape of perf's could not as well be any table's. */
static bool is_surely_perf(const struct hwt_reader *reader, const struct perf_line *line)
{
	const enum perf_layout layout = reader->perf.layout;
	const bool is_known = *line->value == '<' || guess_is_event(line->event);

	if (line->percent)
		return layout || reader->perf.has_heading || is_known ||
		       (line->metric_unit && (!*line->metric || is_number(line->metric)) &&
			!is_number(line->metric_unit) &&
			(!*line->unit || match_has_prefix(line->percent, "100")));
	/* Without the running time, it might also be a later perf's line that was cut short. */
	if (layout == PERF_LAYOUT_CSV || (line->cgroup && is_digits(line->cgroup)))
		return false;
	return is_known ||
	       ((layout || reader->perf.has_heading) && !*line->unit && !reader->input.at_end);
}

static int parse_cells(struct hwt_reader *reader)
{
	const enum perf_layout before = reader->perf.layout;
	struct perf_line line = { 0 };
	struct cell_cursor cursor;
	int result = split_line(reader, &cursor);

	if (result)
		return result;
	take_prefix(&cursor, &line);
	if (cursor.end - cursor.at < 3)
		return refuse();
	if (!**cursor.at)
		return parse_metric_cells(reader, &cursor, &line);
	take_suffix(&cursor, cursor.at + 3, &line);
	if (!take_event(&cursor, &line) ||
	    ((before != PERF_LAYOUT_CSV || !line.percent) && !is_surely_perf(reader, &line)))
		return refuse();
	reader->perf.layout = line.percent ? PERF_LAYOUT_CSV : PERF_LAYOUT_OLD_CSV;
	result = read_fields(reader, &line);
	if (result < 0)
		reader->perf.layout = before;
	return result;
}

/* Any text can be the separator. It is found between the running time and the percentage. */
static int parse_first_cells(struct hwt_reader *reader)
{
	enum {
		LONGEST_SEARCH = 1024
	};
	const char *line = reader->input.line;
	char *separator = reader->cells.separator;

	for (size_t i = 0; line[i] && i < LONGEST_SEARCH; i++) {
		const size_t length = strchr(DIGITS, line[i]) ? strcspn(line + i + 1, DIGITS) : 0;
		int result;

		if (!length || length >= sizeof(reader->cells.separator) ||
		    !percentage_length(line + i + 1 + length))
			continue;
		*(char *)mempcpy(separator, line + i + 1, length) = '\0';
		reader->readings.count = 0;
		result = parse_cells(reader);
		if (result != -EBADMSG)
			return result;
	}
	reader->readings.count = 0;
	cells_guess_separator(&reader->cells, line);
	return parse_cells(reader);
}

/* --metric-only with -x: a header of metrics, then a line for each interval and place. */

/* The length of @cells if @line starts with them, where a comma stands for any separator; or 0. */
static size_t match_cells(const char *line, const char *cells)
{
	size_t i = 0;

	while (cells[i] && line[i] &&
	       (line[i] == cells[i] || (cells[i] == ',' && strchr(SEPARATORS, line[i]))))
		i++;
	return cells[i] ? 0 : i;
}

/* The metrics' part of the header, or NULL if @line is not surely such a header. */
static const char *find_metric_titles(const struct hwt_reader *reader, const char *line)
{
	static const char *const places[] = { "core,cpus", "die,cpus",	 "socket,cpus",
					      "node,cpus", "cache,cpus", "cluster,cpus",
					      "cpu,",	   "comm-pid," };
	const char *first = line + strspn(line, " ");
	const bool has_time = match_cells(first, "time,");
	/* perf 6.1 writes " time". Later ones write "time", with which any table may start. */
	const bool is_sure =
		reader->perf.has_heading ||
		(has_time && (first > line || strstr(line, "  ") || strstr(line, "tma_"))) ||
		strstr(line, "%  ") || strstr(line, "insn per cycle");

	for (const char *cell = line; cell; cell = strpbrk(cell + 1, SEPARATORS)) {
		if (strspn(cell + (cell > line), DIGITS "<"))
			return NULL;
	}
	line = first + (has_time ? strlen("time,") : 0);
	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		const size_t length = match_cells(line, places[i]);

		if (length && (is_sure || strstr(places[i], ",cpus")))
			return line + length;
	}
	return is_sure && strpbrk(line, SEPARATORS) ? line : NULL;
}

static int parse_metric_header(struct hwt_reader *reader, const char *titles)
{
	struct cells *cells = &reader->cells;
	int err;

	cells_guess_separator(cells, strpbrk(titles, SEPARATORS) ? titles : ",");
	err = cells_split(cells, titles + strspn(titles, cells->separator));
	reader->metric_columns.count = 0;
	for (size_t i = 0, width = cells_width(cells, 0); !err && i < width; i++)
		err = vec_push(&reader->metric_columns, reader_intern(reader, cells->items[i]));
	reader->perf.layout = err ? PERF_LAYOUT_UNKNOWN : PERF_LAYOUT_METRIC_ONLY;
	return err;
}

static int parse_metric_row(struct hwt_reader *reader)
{
	const string_vec *titles = &reader->metric_columns;
	struct perf_line line = { 0 };
	struct labels labels = { 0 };
	struct cell_cursor cursor;
	int err = split_line(reader, &cursor);

	if (err)
		return err;
	take_prefix(&cursor, &line);
	reader->perf.percent = 100;
	if ((size_t)(cursor.end - cursor.at) < titles->count ||
	    reader->cells.items + cells_width(&reader->cells, 0) > cursor.at + titles->count ||
	    !read_prefix(reader, &line, &labels))
		return refuse();
	for (size_t i = 0; !err && i < titles->count; i++)
		err = *titles->items[i]
			      ? add_metric(reader, titles->items[i], cursor.at[i], &labels)
			      : 0;
	return err ? err : reader->readings.count ? SAVED_READINGS : SAVED_NOTHING;
}

/* The table */

/* Removes the locale's thousands separators. A count never has exactly three decimals. */
static void ungroup(char *number)
{
	char *out = number;

	for (const char *at = number; *at; at++) {
		const bool is_gap = strchr(".,' ", *at) || (unsigned char)*at >= 0x80;

		if (!is_gap || *number == '0' || (is_digits(at + 1) && strlen(at + 1) != 3))
			*out++ = *at;
	}
	*out = '\0';
}

/* Cuts "# METRIC UNIT", "( +- VARIANCE% )" and "(PERCENT%)" off the end of @text. */
static void cut_comments(char *text, struct perf_line *line)
{
	char *end = text + strlen(text);
	char *at;

	for (int brackets = 0;; brackets++) {
		while (end > text && end[-1] == ' ')
			*--end = '\0';
		if (brackets == 2 || end - text < 3 || !strchr(")]", end[-1]) ||
		    !(at = strrchr(text, end[-1] == ')' ? '(' : '[')) || !strchr(at, '%'))
			break;
		end = at;
		*at++ = '\0';
		*strchr(at, '%') = '\0';
		*(strstr(at, "+-") ? &line->variance : &line->percent) = at + strspn(at, " +-");
	}
	at = strstr(text, " #");
	if (!at)
		return;
	*at = '\0';
	at += strspn(at + 1, "# ") + 1;
	line->metric = strsep(&at, " %");
	line->metric_unit = at ? at + strspn(at, " ") : NULL;
	/* perf 6.1 has two comments on a line of top-down's second level. */
	for (end = at ? strstr(at, " #") : NULL; end && end > at && *end == ' '; end--)
		*end = '\0';
}

/* Whether a single space is between @field and the next cell. */
static bool is_adjacent(const struct cell_cursor *cursor, const char *field)
{
	return cursor->at < cursor->end && *cursor->at == field + strlen(field) + 1;
}

/* "0.5 [+- 0.1] seconds time elapsed", "user" or "sys", which belong to the current frame. */
static int parse_seconds(struct hwt_reader *reader, const struct cell_cursor *cursor)
{
	struct hwt_frame *frame = &reader->frame;
	const char *last = cursor->end[-1];
	struct frame_time *time = *last == 'e'	 ? &frame->elapsed
				  : *last == 'u' ? &frame->user
						 : &frame->system;

	if (reader->perf.layout == PERF_LAYOUT_INTERVAL_TABLE)
		return refuse();
	reader->perf.layout = PERF_LAYOUT_TABLE_END;
	reader->perf.time_ns = 0;
	frame->has_cpu_times |= time != &frame->elapsed;
	return read_seconds(*cursor->at, &time->ns) ? SAVED_NOTHING : refuse();
}

/* VALUE [UNIT] EVENT [CGROUP]. Only the spacing distinguishes a unit from an event. */
static bool take_table_event(struct cell_cursor *cursor, struct perf_line *line)
{
	line->value = take(cursor);
	for (int groups = 0;
	     groups < 6 && is_adjacent(cursor, line->value) && strspn(*cursor->at, DIGITS) == 3;
	     groups++)
		rejoin(cursor, line->value, 1);
	if (is_adjacent(cursor, line->value) && cursor->end - cursor->at > 1 &&
	    !guess_is_event(*cursor->at))
		line->unit = take(cursor);
	ungroup(line->value);
	line->event = take(cursor);
	if (cursor->at < cursor->end && !strcmp(*cursor->at, "(msec)") && take(cursor))
		line->unit = "msec";
	rejoin(cursor, line->event, cursor->at < cursor->end && **cursor->at == '[');
	line->cgroup = take(cursor);
	return cursor->at == cursor->end;
}

static int refuse_table_line(void)
{
	return error_set(EBADMSG, "this is not a whole line of perf stat's table; "
				  "what --metric-only prints can be read only with -x or -j");
}

/* perf 6.12 puts no title between the intervals and their summary, which has the same events. */
static bool starts_summary(struct hwt_reader *reader, const struct perf_line *line)
{
	const struct hwt_frame *frame = &reader->frame;

	return !line->time && frame->readings.count &&
	       !strcmp(frame->readings.items->name, line->event);
}

/*
 * An event with several comments has a line for each, and only the last says how long it ran and
 * how much it varied. The readings of the lines before it are the last ones of the frame.
 */
static int read_table_fields(struct hwt_reader *reader, struct perf_line *line, bool starts_row)
{
	struct saved_perf_state *perf = &reader->perf;
	struct hwt_frame *frame = &reader->frame;
	const size_t earlier =
		starts_row || perf->row_readings > frame->readings.count ? 0 : perf->row_readings;
	int result;

	perf->percent = 100;
	result = read_fields(reader, line);
	for (size_t i = frame->readings.count - earlier; result >= 0 && i < frame->readings.count;
	     i++) {
		struct hwt_reading *reading = &frame->readings.items[i];

		if (!reading_has_value(reading))
			continue;
		if (perf->percent < 100)
			reading_degrade(reading, HWT_STATUS_SCALED, SCALED);
		if (reading->role != ROLE_METRIC)
			read_variance(line, reading);
	}
	perf->row_readings = result < 0 || line->percent || line->variance
				     ? 0
				     : earlier + reader->readings.count;
	return result;
}

static int parse_table_line(struct hwt_reader *reader)
{
	const enum perf_layout layout = reader->perf.layout;
	const char *text = reader->input.line;
	struct perf_line line = { .unit = "" };
	struct cell_cursor cursor;
	int err;

	cut_comments(reader->input.line, &line);
	strcpy(reader->cells.separator, " ");
	err = split_line(reader, &cursor);
	if (err)
		return err;
	cursor.end = cursor.at;
	vec_for_each(cell, &reader->cells) {
		if (**cell)
			*cursor.end++ = *cell;
	}
	if (strstr(text, " seconds time elapsed") || strstr(text, " seconds user") ||
	    strstr(text, " seconds sys"))
		return parse_seconds(reader, &cursor);
	/* The times of --table, which have bars of '#', and perf's advice follow the counts. */
	if (line.metric && !strcmp(line.metric, "Table"))
		reader->perf.layout = PERF_LAYOUT_TABLE_END;
	if (cursor.at == cursor.end && !is_metric_value(line.metric))
		return SAVED_NOTHING;
	if (layout == PERF_LAYOUT_TABLE_END)
		return !line.metric && strspn(*cursor.at, DIGITS) ? refuse() : SAVED_NOTHING;
	take_prefix(&cursor, &line);
	if (cursor.at == cursor.end || !strchr(DIGITS "<", **cursor.at)) {
		read_group_name(reader, cursor.at < cursor.end ? cursor.end[-1] : NULL);
		return is_metric_value(line.metric)
			       ? read_table_fields(reader, &line, cursor.at < cursor.end)
			       : refuse_table_line();
	}
	if (!take_table_event(&cursor, &line) || !line.event || strchr(line.event, '%') ||
	    is_number(line.event))
		return refuse_table_line();
	cut_only_pmu(line.event);
	if (starts_summary(reader, &line))
		reader->perf.layout = PERF_LAYOUT_TABLE;
	if (!line.time != (reader->perf.layout == PERF_LAYOUT_TABLE))
		return refuse_table_line();
	return read_table_fields(reader, &line, true);
}

int perf_parse_text(struct hwt_reader *reader)
{
	struct saved_perf_state *perf = &reader->perf;
	const char *line = reader->input.line;
	const char *titles;

	if (match_has_prefix(line + strspn(line, " "), "Performance counter stats for ")) {
		/* After "# started on" or after intervals, the measurement has already begun. */
		const bool is_new = perf->layout == PERF_LAYOUT_TABLE_END || !reader->is_recognised;

		perf->layout = PERF_LAYOUT_TABLE;
		return is_new ? SAVED_HEADING : SAVED_NOTHING;
	}
	if (*line == '#') {
		if (match_has_prefix(line + strspn(line, "# "), "time ") &&
		    strstr(line, " counts "))
			perf->layout = PERF_LAYOUT_INTERVAL_TABLE;
		return SAVED_NOTHING;
	}
	/* -D and --control write these to standard error too. */
	if (!strcmp(line, "Events disabled") || !strcmp(line, "Events enabled"))
		return SAVED_NOTHING;
	if (perf->layout >= PERF_LAYOUT_TABLE)
		return parse_table_line(reader);
	if (perf->layout == PERF_LAYOUT_CSV || perf->layout == PERF_LAYOUT_OLD_CSV)
		return parse_cells(reader);
	titles = find_metric_titles(reader, line);
	if (titles)
		return parse_metric_header(reader, titles);
	return perf->layout ? parse_metric_row(reader) : parse_first_cells(reader);
}
