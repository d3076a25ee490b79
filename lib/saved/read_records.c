/* SPDX-License-Identifier: MIT */
/* Our own records: JSON Lines, and CSV as it was written or as a spreadsheet saved it again. */
#include <limits.h>
#include <sys/param.h>

#include "base/match.h"
#include "frame/derive.h"
#include "saved/reader.h"

enum {
	SCHEMA = 1
};

/* A record that is being turned into a reading. The first error is kept. */
struct record_parser {
	struct hwt_reader *reader;
	char *fields[RECORD_FIELD_COUNT];
	char *mark; /* the decimal mark, which is 0 until a number shows it */
	struct numeral numeral; /* the last one */
	int err;
};

static char *trim(char *cell)
{
	if (!cell)
		return NULL;
	for (char *end = cell + strlen(cell); end > cell && end[-1] == ' ';)
		*--end = '\0';
	return cell + strspn(cell, " ");
}

/* The enum record_field called @name, or -1. The search starts at @guess. */
static int find_field(const struct hwt_reader *reader, const char *name, int guess)
{
	for (int i = 0; i < RECORD_FIELD_COUNT; i++) {
		const int field = (guess + i) % RECORD_FIELD_COUNT;
		const char *known = reader->columns[field].name;

		if (*known == *name && !strcmp(known, name))
			return field;
	}
	return -1;
}

/* How much of @text a message quotes. A message stays on one line. */
static int quoted_length(const char *text)
{
	return (int)MIN(strcspn(text, "\n"), 40);
}

static void reject(struct record_parser *parser, int field, const char *complaint)
{
	const char *name = parser->reader->columns[field].name;

	if (parser->err)
		return;
	if (parser->fields[field])
		parser->err = error_set(EBADMSG, "\"%s\" is '%.*s', which %s", name,
					quoted_length(parser->fields[field]), parser->fields[field],
					complaint);
	else
		parser->err = error_set(EBADMSG, "the reading has no \"%s\"", name);
}

static const char *get_text(struct record_parser *parser, int field)
{
	return parser->fields[field] ? reader_intern(parser->reader, parser->fields[field]) : NULL;
}

/* Learns the decimal mark from a number that can be read with only one of the two. */
static void learn_mark(struct record_parser *parser, int field, bool is_whole)
{
	const char *text = parser->fields[field];
	const bool takes_point = numeral_read(text, '.', &parser->numeral);
	const bool has_point = strchr(text, '.');

	if (takes_point != numeral_read(text, ',', &parser->numeral))
		*parser->mark = takes_point ? '.' : ',';
	else if (!takes_point || !strpbrk(text, ".,"))
		return;
	else if (is_whole)
		*parser->mark = has_point && !strstr(text, ".000") ? ',' : '.';
	else if (has_point && *parser->reader->cells.separator != ';')
		*parser->mark = '.';
	else
		reject(parser, field,
		       "is ambiguous: nothing shows whether it has a decimal mark or a thousands "
		       "separator; keep the column 'elapsed', or save the file without such "
		       "separators");
}

/* These return whether the field is there. */
static bool get_numeral(struct record_parser *parser, int field, bool is_whole)
{
	if (!parser->fields[field])
		return false;
	if (!*parser->mark)
		learn_mark(parser, field, is_whole);
	if (numeral_read(parser->fields[field], *parser->mark ? *parser->mark : '.',
			 &parser->numeral))
		return true;
	reject(parser, field,
	       *parser->mark == ',' ? "is not a number with a decimal comma" : "is not a number");
	return false;
}

static bool get_whole(struct record_parser *parser, int field, uint64_t *value)
{
	if (!parser->fields[field] || !number_parse_u64(parser->fields[field], 10, value))
		return parser->fields[field];
	if (get_numeral(parser, field, true) && number_parse_u64(parser->numeral.plain, 10, value))
		reject(parser, field, "is not a whole number of 64 bits");
	return true;
}

static unsigned int get_small(struct record_parser *parser, int field)
{
	uint64_t value = 0;

	if (get_whole(parser, field, &value) && value > INT_MAX)
		reject(parser, field, "is out of range");
	return (unsigned int)value;
}

static bool get_number(struct record_parser *parser, int field, double *value)
{
	if (get_numeral(parser, field, false) && number_parse_double(parser->numeral.plain, value))
		reject(parser, field, "is out of range");
	return parser->fields[field];
}

static bool get_seconds(struct record_parser *parser, int field, uint64_t *ns)
{
	if (!get_numeral(parser, field, false))
		return false;
	if (!numeral_seconds(&parser->numeral, ns))
		reject(parser, field, "is out of range");
	else if (parser->numeral.is_rounded)
		reject(parser, field, "a spreadsheet has rounded; save it with all its digits");
	return true;
}

static enum hwt_status get_status(struct record_parser *parser)
{
	const char *text = trim(parser->fields[RECORD_STATUS]);

	for (enum hwt_status status = 0; text && hwt_status_name(status); status++) {
		if (!match_compare_folded(text, hwt_status_name(status)))
			return status;
	}
	reject(parser, RECORD_STATUS, "is not a status");
	return HWT_STATUS_NOT_COUNTED;
}

static void get_value(struct record_parser *parser, struct hwt_reading *reading)
{
	if (!get_numeral(parser, RECORD_VALUE, false) ||
	    !reading_set_numeral(reading, &parser->numeral))
		reject(parser, RECORD_VALUE, "is out of range");
	else if (parser->numeral.is_rounded)
		reading_degrade(reading, HWT_STATUS_ESTIMATED,
				"a spreadsheet saved this in scientific notation, which drops "
				"digits; read the original file");
	reading->has_bounds = get_number(parser, RECORD_LOW, &reading->low) &&
			      get_number(parser, RECORD_HIGH, &reading->high);
	get_number(parser, RECORD_STDDEV, &reading->stddev);
	if (get_number(parser, RECORD_DERIVED, &reading->derived.value))
		reading->derived.unit = get_text(parser, RECORD_DERIVED_UNIT);
}

static void get_labels(struct record_parser *parser, struct labels *labels)
{
	for (enum hwt_label label = 0; label < (enum hwt_label)LABEL_COUNT; label++) {
		const int field = (int)record_label_field(label);
		const char *at = parser->numeral.plain;
		int64_t number = 0;

		if (!parser->fields[field])
			continue;
		if (label_is_text(label))
			labels_set_text(labels, label, get_text(parser, field));
		else if (get_numeral(parser, field, true) && !number_scan_i64(&at, &number) && !*at)
			labels_set_number(labels, label, number);
		else
			reject(parser, field, "is not a whole number");
	}
}

static void get_span(struct record_parser *parser, struct saved_span *span)
{
	const char *name = parser->fields[RECORD_SPAN];

	*span = (struct saved_span){ .run = get_small(parser, RECORD_RUN),
				     .remark = get_text(parser, RECORD_REMARK),
				     .remark_codes = get_text(parser, RECORD_REMARK_CODES) };
	get_seconds(parser, RECORD_TIME, &span->time_ns);
	span->has_start = get_seconds(parser, RECORD_START, &span->start_ns);
	/* A record of a stream has a wall clock, or else a `span`. */
	span->is_stream = get_seconds(parser, RECORD_UNIX_TIME, &span->unix_ns) || name;
	if (span->is_stream && (!name || !match_compare_folded(name, "interval")))
		span->span = HWT_SPAN_INTERVAL;
}

static void get_role_and_kind(struct record_parser *parser, struct hwt_reading *reading)
{
	const char *kind = trim(parser->fields[RECORD_KIND]);
	const char *role = parser->fields[RECORD_ROLE];

	if (!kind) {
		if (reading_has_value(reading) && reading->elapsed_ns &&
		    !parser->fields[RECORD_RATE])
			reading->kind = HWT_READING_LEVEL;
		guess_role_and_kind(parser->reader, reading);
		return;
	}
	while (reading_kind_name(reading->kind) &&
	       match_compare_folded(kind, reading_kind_name(reading->kind)))
		reading->kind++;
	/* It is safest not to add up a kind that a later version brought. */
	if (!reading_kind_name(reading->kind))
		reading->kind = HWT_READING_LEVEL;
	for (enum role known = ROLE_NONE + 1; role && !reading->role && known < ROLE_COUNT;
	     known++) {
		if (*role == *role_name(known) && !strcmp(role, role_name(known)))
			reading->role = known;
	}
	reading->derived.is_percent =
		reading->derived.unit && derived_unit_is_percent(reading->derived.unit);
}

static struct tree_node get_node(struct record_parser *parser)
{
	const char *is_above = trim(parser->fields[RECORD_ABOVE_THRESHOLD]);
	struct tree_node node = { .parent = get_text(parser, RECORD_PARENT),
				  .depth = get_small(parser, RECORD_DEPTH) };

	if (is_above && !match_compare_folded(is_above, "true"))
		node.threshold = THRESHOLD_ABOVE;
	else if (is_above && !match_compare_folded(is_above, "false"))
		node.threshold = THRESHOLD_BELOW;
	return node;
}

static int parse_reading(struct record_parser *parser)
{
	struct hwt_reader *reader = parser->reader;
	struct hwt_reading *reading = reader_add_reading(reader, parser->fields[RECORD_NAME],
							 parser->fields[RECORD_UNIT]);

	if (!reading)
		return -ENOMEM;
	if (!reading->name)
		reject(parser, RECORD_NAME, "");
	reading->status = get_status(parser);
	reading->reason = get_text(parser, RECORD_REASON);
	reading->source = get_text(parser, RECORD_SOURCE);
	reading->index = get_small(parser, RECORD_INDEX);
	reading->runs = get_small(parser, RECORD_RUNS);
	reading->node = get_node(parser);
	get_span(parser, &reader->span);
	get_seconds(parser, RECORD_ELAPSED, &reading->elapsed_ns);
	reading->has_count = get_whole(parser, RECORD_RAW, &reading->count.raw);
	get_whole(parser, RECORD_ENABLED, &reading->count.enabled_ns);
	get_whole(parser, RECORD_RUNNING, &reading->count.running_ns);
	get_labels(parser, &reading->labels);
	if (reading_has_value(reading))
		get_value(parser, reading);
	if (parser->err)
		return parser->err;
	get_role_and_kind(parser, reading);
	return SAVED_READINGS;
}

/* Records that are not readings */

static int parse_finding(struct record_parser *parser)
{
	struct finding *finding = &parser->reader->finding;

	*finding = (struct finding){ .name = get_text(parser, RECORD_NAME),
				     .text = get_text(parser, RECORD_TEXT) };
	if (!finding->name || !finding->text)
		return error_set(EBADMSG, "the finding lacks its \"name\" or its \"text\"");
	get_labels(parser, &finding->labels);
	return parser->err ?: SAVED_FINDING;
}

/* Returns the enum saved_line of the members, by their `record`. */
static int classify(const struct hwt_reader *reader)
{
	char *type = reader_member(reader, "record");

	if (!type)
		return error_set(EBADMSG, "the row has nothing in the column 'record'");
	if (!strcmp(type, "reading") || !match_compare_folded(trim(type), "reading"))
		return SAVED_READINGS;
	if (!match_compare_folded(trim(type), "finding"))
		return SAVED_FINDING;
	if (type[strspn(type, "abcdefghijklmnopqrstuvwxyz_- ")])
		return error_set(EBADMSG, "'%.*s' is not a kind of record", quoted_length(type),
				 type);
	return strcmp(type, "meta") != 0 ? SAVED_RECORD : SAVED_HEADING;
}

static int check_schema(const struct hwt_reader *reader)
{
	const char *text = reader_member(reader, "schema");
	double schema;

	if (!text || (!number_parse_double(text, &schema) && schema <= SCHEMA))
		return 0;
	return error_set(EPROTO,
			 "this is of schema %.*s, and this hwtally reads up to schema %d; use a "
			 "newer one",
			 quoted_length(text), text, SCHEMA);
}

static bool get_natural(const struct hwt_reader *reader, const char *name, int *number)
{
	const char *text = reader_member(reader, name);

	return text && !number_parse_int(text, 0, INT_MAX, number);
}

int records_take_meta(struct hwt_reader *reader)
{
	const char *started = reader_member(reader, "started");
	struct hwt_meta *meta = &reader->meta;
	int err = check_schema(reader);

	*meta = (struct hwt_meta){
		.size = sizeof(*meta),
		.flags = HWT_META_SAVED,
		.command = reader_intern(reader, reader_member(reader, "command")),
		.host = reader_intern(reader, reader_member(reader, "host")),
		.kernel = reader_intern(reader, reader_member(reader, "kernel")),
		.cpu_model = reader_intern(reader, reader_member(reader, "cpu_model")),
		.local_rank = -1,
	};
	if (started && !numeral_date(started, &meta->started_unix_ns))
		meta->started_unix_ns = 0;
	meta->flags |= get_natural(reader, "rank", &meta->rank) ? HWT_META_HAS_RANK : 0;
	get_natural(reader, "ranks", &meta->ranks);
	get_natural(reader, "local_rank", &meta->local_rank);
	reader->job = reader_intern(reader, reader_member(reader, "job"));
	reader->argv.count = 0;
	vec_for_each(member, &reader->members) {
		struct json_cursor words =
			json_enter(strcmp(member->name, "argv") != 0 ? NULL : member->nested, '[');

		for (struct saved_member word; !err && json_next(&words, &word) && word.text;)
			err = vec_push(&reader->argv, reader_intern(reader, word.text));
	}
	if (!err && reader->argv.count && !(err = vec_push(&reader->argv, NULL)))
		meta->argv = reader->argv.items;
	return reader->texts.failed ? -ENOMEM : err;
}

/* CSV has no types, so only its column keeps a name such as 007 or 1.10 from being a number. */
static bool is_name_column(const char *name)
{
	for (enum hwt_label label = 0; hwt_label_name(label); label++) {
		if (!strcmp(name, hwt_label_name(label)))
			return label_is_text(label);
	}
	return !strcmp(name, "name") || !strcmp(name, "baseline");
}

static struct hwt_saved_field type_member(struct hwt_reader *reader,
					  const struct saved_member *member)
{
	const char *text = member->text;
	struct hwt_saved_field field = { member->name, text, text != NULL };
	struct numeral numeral;

	if (!text || member->is_quoted || is_name_column(member->name))
		return field;
	if (numeral_read(text,
			 (char)(reader->header.mark
					?: strchr(text, ',') ? ','
							     : '.'),
			 &numeral))
		return (struct hwt_saved_field){ member->name, reader_intern(reader, numeral.plain),
						 false };
	field.is_text = strcmp(text, "true") != 0 && strcmp(text, "false") != 0;
	return field;
}

int records_pass_on(struct hwt_reader *reader)
{
	const struct hwt_reader_options *options = &reader->options;
	VEC(struct hwt_saved_field) fields = { 0 };
	int err = 0;

	if (!options->record)
		return 0;
	vec_for_each(member, &reader->members) {
		if (!err && !member->nested && strcmp(member->name, "record") != 0)
			err = vec_push(&fields, type_member(reader, member));
	}
	if (!err)
		err = reader->texts.failed ? -ENOMEM
					   : options->record(options->record_data,
							     reader_member(reader, "record"),
							     fields.items, fields.count);
	vec_free(&fields);
	return err;
}

/* JSON Lines */

int records_parse_json(struct hwt_reader *reader)
{
	const int line = classify(reader);
	struct record_parser parser = { .reader = reader, .mark = &(char){ '.' } };
	int last = -1;

	if (line != SAVED_READINGS && line != SAVED_FINDING)
		return line;
	for (size_t i = !strcmp(reader->members.items[0].name, "record"); i < reader->members.count;
	     i++) {
		const int field = find_field(reader, reader->members.items[i].name, last + 1);

		if (field >= 0)
			parser.fields[last = field] = reader->members.items[i].text;
	}
	return line == SAVED_FINDING ? parse_finding(&parser) : parse_reading(&parser);
}

/* CSV. Line ends in texts are escaped, so a row is always one line. */

static bool has_cell(const struct cells *cells, const char *name)
{
	vec_for_each(cell, cells) {
		if (!match_compare_folded(trim(*cell), name))
			return true;
	}
	return false;
}

static int take_header(struct hwt_reader *reader, const struct cells *cells)
{
	struct saved_header *header = &reader->header;
	bool is_taken[RECORD_FIELD_COUNT] = { 0 };

	header->mark = 0;
	header->names.count = header->fields.count = header->rows = 0;
	vec_for_each(cell, cells) {
		char *name = trim(*cell);
		int field;

		/* "Unix Time" is unix_time. */
		for (char *at = text_lower(name); (at = strpbrk(at, " -"));)
			*at = '_';
		field = find_field(reader, name, 0);
		if (field >= 0 && is_taken[field])
			return error_set(EINVAL, "two columns are called '%s'", name);
		if (field >= 0)
			is_taken[field] = true;
		if (vec_push(&header->names, reader_intern(reader, name)) ||
		    vec_push(&header->fields, field))
			return -ENOMEM;
	}
	/* Without either, every count would be taken for a level. */
	if (is_taken[RECORD_ENABLED] && !is_taken[RECORD_RATE] && !is_taken[RECORD_KIND])
		return error_set(EINVAL, "the header lacks the column 'rate', which distinguishes "
					 "counts from levels; keep it");
	return SAVED_HEADING;
}

int records_parse_header(struct hwt_reader *reader)
{
	const char *line = reader->input.line;
	struct cells cells = { 0 };
	int result;

	if (match_has_prefix(line, "reading") || !strcasestr(line, "record"))
		return SAVED_NOTHING;
	cells_guess_separator(&cells, line);
	/* If spaces follow the header's separators, they are no part of the texts either. */
	cells.trims = strchr(line, *cells.separator) && strchr(line, *cells.separator)[1] == ' ';
	result = cells_split(&cells, line);
	if (result || cells.count < 2 || !has_cell(&cells, "record") ||
	    has_cell(&cells, "reading")) {
		cells_free(&cells);
		return result == -ENOMEM ? result : SAVED_NOTHING;
	}
	cells_free(&reader->cells);
	reader->cells = cells;
	return take_header(reader, &cells);
}

/* The byte that the escape at @at encodes, or 0. Printable ones are never escaped. */
static char unescape(const char *at, size_t *length)
{
	char digits[3] = { 0 };
	uint64_t byte;

	*length = 2;
	if (at[1] == 'n' || at[1] == 'r' || at[1] == 't')
		return (char)(at[1] == 'n' ? '\n' : at[1] == 'r' ? '\r' : '\t');
	*length = 4;
	if (at[1] != 'x' || strspn(at + 2, "0123456789abcdef") < 2 ||
	    number_parse_u64(memcpy(digits, at + 2, 2), 16, &byte))
		return 0;
	return (char)(byte < ' ' || byte > '~' ? byte : 0);
}

/* Undoes escape_csv(). NULL for an empty cell. */
static char *restore(char *cell)
{
	char *out;

	if (*cell == '\'') {
		const char first = cell[1 + strspn(cell + 1, " ")];

		cell += first && strchr("=+-@'", first);
	}
	out = strchr(cell, '\\');
	for (const char *at = out; at && *at;) {
		size_t length = 1;
		const char byte = (char)(*at == '\\' ? unescape(at, &length) : 0);

		*out++ = (char)(byte ? byte : *at);
		at += byte ? length : 1;
	}
	if (out)
		*out = '\0';
	return *cell ? cell : NULL;
}

/* Some spreadsheets leave out the empty cells at the end, but then they do so from the start. */
static int check_width(struct hwt_reader *reader)
{
	struct saved_header *header = &reader->header;
	const size_t wanted = header->names.count;
	const size_t count = cells_width(&reader->cells, wanted);

	if (!header->rows++)
		header->has_short_rows = count < wanted && !reader->input.at_end;
	if (count > wanted || (count < wanted && !header->has_short_rows))
		return error_set(EBADMSG, "the row has %zu cells, but the header has %zu; %s",
				 count, wanted,
				 count < wanted ? "it is cut short"
						: "quote each cell that holds the separator");
	reader->cells.count = count;
	return 0;
}

int records_parse_csv(struct hwt_reader *reader)
{
	struct saved_header *header = &reader->header;
	struct record_parser parser = { .reader = reader, .mark = &header->mark };
	int err = cells_split(&reader->cells, reader->input.line) ?: check_width(reader);

	for (size_t i = 0; !err && i < reader->cells.count; i++) {
		char *text = *reader->cells.items[i] ? restore(reader->cells.items[i]) : NULL;

		if (text && header->fields.items[i] >= 0)
			parser.fields[header->fields.items[i]] = text;
		if (text)
			err = vec_push(&reader->members,
				       (struct saved_member){ .name = header->names.items[i],
							      .text = text });
	}
	err = err ?: check_schema(reader) ?: classify(reader);
	if (err == SAVED_FINDING)
		return parse_finding(&parser);
	if (err != SAVED_READINGS)
		return err;
	/* A span is nearly never whole seconds, so its last point or comma is the decimal mark. */
	for (const char *seconds = parser.fields[RECORD_ELAPSED]; seconds && *seconds; seconds++) {
		if (*seconds == '.' || *seconds == ',')
			header->mark = *seconds;
	}
	return parse_reading(&parser);
}
