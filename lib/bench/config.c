/* SPDX-License-Identifier: MIT */
#include "bench/config.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"
#include "base/match.h"
#include "base/number.h"
#include "base/text.h"
#include "base/text_input.h"

enum {
	MOST_LINES = 1 << 16
};

/* Calls @parse for each line of @text that is not blank or a comment. An error names the line. */
static int parse_lines(const char *text, const char *origin,
		       int (*parse)(void *config, const char *line), void *config)
{
	struct text_input input = { .name = origin, .memory = text, .memory_size = strlen(text) };
	size_t count = 0;
	int result;

	while ((result = text_input_next_content(&input)) > 0) {
		if (++count > MOST_LINES)
			result = error_set(E2BIG, "a config may have at most %d lines; split it",
					   MOST_LINES);
		else
			result = parse(config, input.line);
		if (result) {
			text_input_blame(&input, result);
			break;
		}
	}
	text_input_close(&input);
	return result;
}

static bool has_hex_prefix(const char *text)
{
	return text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
}

/* As number_scan_u64() for a number of C, where a leading zero means octal. */
static int scan_number(const char **cursor, uint64_t *value)
{
	const bool is_octal = **cursor == '0' && !has_hex_prefix(*cursor);

	return number_scan_u64(cursor, is_octal ? 8 : NUMBER_DECIMAL_OR_HEX, value);
}

/* The same for hexadecimal digits, with or without "0x". */
static int scan_hex(const char **cursor, uint64_t *value)
{
	return number_scan_u64(cursor, has_hex_prefix(*cursor) ? NUMBER_DECIMAL_OR_HEX : 16, value);
}

/* A copy of the name that follows @end, or else of the text from @start to @end. */
static const char *copy_name(struct arena *arena, const char *start, const char *end)
{
	const char *name = end + strspn(end, " \t");

	return *name && *name != '#' ? arena_strdup(arena, name)
				     : arena_strndup(arena, start, (size_t)(end - start));
}

/* Event configs */

enum {
	MOST_EVENT = 0xfff, /* on AMD; Intel has 8 bits */
	MOST_UMASK = 0xff,
	/* Suffixes that fill no field */
	TAKEN_ALONE = CONFIG_FIELD_COUNT,
	COUNTER, /* the kernel knows which counters an event may have, and chooses */
};

static const struct {
	char term[16]; /* in sysfs */
	char spelling[24]; /* in a config */
	unsigned int shift; /* in the event select register */
} fields[CONFIG_FIELD_COUNT] = {
	[CONFIG_EVENT] = { "event", "EvtSel", 0 },
	[CONFIG_UMASK] = { "umask", "UMask", 8 },
	[CONFIG_CMASK] = { "cmask", "CMSK", 24 },
	[CONFIG_ANY_THREAD] = { "any", "AnyT", 21 },
	[CONFIG_EDGE] = { "edge", "EDG", 18 },
	[CONFIG_INVERT] = { "inv", "INV", 23 },
	[CONFIG_LOAD_LATENCY] = { "ldlat", "MSR_3F6H", 0 },
	[CONFIG_FRONT_END] = { "frontend", "MSR_PF", 0 },
	[CONFIG_OFFCORE] = { "offcore_rsp", "MSR_RSP0 or MSR_RSP1", 0 },
};

static const struct suffix {
	char name[12];
	unsigned int field;
	uint64_t most; /* 0 if it takes no value */
} suffixes[] = {
	{ "CMSK", CONFIG_CMASK, 0xff },
	{ "AnyT", CONFIG_ANY_THREAD, 0 },
	{ "EDG", CONFIG_EDGE, 0 },
	{ "INV", CONFIG_INVERT, 0 },
	{ "TakenAlone", TAKEN_ALONE, 0 },
	{ "CTR", COUNTER, 0xff },
	{ "MSR_3F6H", CONFIG_LOAD_LATENCY, UINT64_MAX },
	{ "MSR_PF", CONFIG_FRONT_END, UINT64_MAX },
	{ "MSR_RSP0", CONFIG_OFFCORE, UINT64_MAX },
	{ "MSR_RSP1", CONFIG_OFFCORE, UINT64_MAX },
};

static bool ends_part(char c)
{
	return !c || strchr(". \t", c);
}

static int find_suffix(const char *name, size_t length, const struct suffix **found)
{
	struct text known = { 0 };
	char wanted[16] = "";

	if (length < sizeof(wanted))
		memcpy(wanted, name, length);
	for (*found = suffixes; *found < suffixes + ARRAY_SIZE(suffixes); ++*found) {
		if (!match_compare_folded(wanted, (*found)->name))
			return 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		text_printf(&known, "%s%s", i ? ", " : "", suffixes[i].name);
	error_describe("unknown suffix '%.*s'\nthe suffixes are %s", (int)length, name,
		       text_string(&known));
	text_free(&known);
	return -EINVAL;
}

static int scan_value(const struct suffix *suffix, const char **at, uint64_t *value)
{
	const bool has_value = **at == '=';

	*value = 1;
	if (!suffix->most)
		return has_value ? error_set(EINVAL, "%s takes no value", suffix->name) : 0;
	*at += has_value;
	if (!has_value || scan_number(at, value) || !ends_part(**at) || *value > suffix->most)
		return error_set(EINVAL, "expected %s=N, with a number N from 0 to %#" PRIx64,
				 suffix->name, suffix->most);
	return 0;
}

static int scan_suffixes(struct config_line *line, const char **at)
{
	unsigned int seen = 0;

	while (**at == '.') {
		const char *name = *at + 1;
		const struct suffix *suffix;
		uint64_t value;
		int err;

		*at = name + strcspn(name, "=. \t");
		err = find_suffix(name, (size_t)(*at - name), &suffix);
		if (!err)
			err = scan_value(suffix, at, &value);
		if (err)
			return err;
		if (seen & 1U << (suffix - suffixes))
			return error_set(EINVAL, "%s is given twice", suffix->name);
		seen |= 1U << (suffix - suffixes);

		line->taken_alone |= suffix->field == TAKEN_ALONE;
		if (suffix->field >= CONFIG_FIELD_COUNT)
			continue;
		line->fields[suffix->field] = value;
		if (suffix->field < CONFIG_LOAD_LATENCY)
			continue;
		if (line->config1 && line->config1 != value)
			line->unsupported = "the kernel sets one extra register for an event; keep "
					    "one of the line's MSR_ suffixes";
		line->config1 = value;
	}
	return 0;
}

static int scan_event(struct config_line *line, const char **at)
{
	const char *start = *at;
	uint64_t *values = line->fields;

	if (scan_hex(at, &values[CONFIG_EVENT]) || *(*at)++ != '.' ||
	    scan_hex(at, &values[CONFIG_UMASK]) || !ends_part(**at))
		return error_set(
			EINVAL,
			"expected EvtSel.UMask in hexadecimal, as in 'C0.00 INST_RETIRED', "
			"not '%.60s'",
			start);
	if (values[CONFIG_EVENT] > MOST_EVENT || values[CONFIG_UMASK] > MOST_UMASK)
		return error_set(EINVAL, "'%.*s' is too large; the most is %X.%X",
				 (int)(*at - start), start, MOST_EVENT, MOST_UMASK);
	return 0;
}

static uint64_t event_select(const uint64_t *values)
{
	uint64_t bits = (values[CONFIG_EVENT] & 0xff) | values[CONFIG_EVENT] >> 8 << 32;

	for (size_t i = CONFIG_UMASK; i < CONFIG_LOAD_LATENCY; i++)
		bits |= values[i] << fields[i].shift;
	return bits;
}

static int add_line(void *data, const char *text)
{
	struct event_config *config = data;
	struct config_line line = { 0 };
	const char *at = text;
	int err = scan_event(&line, &at);

	if (!err)
		err = scan_suffixes(&line, &at);
	if (err)
		return err;
	line.config = event_select(line.fields);
	line.name = copy_name(&config->arena, text, at);
	return line.name ? vec_push(&config->lines, line) : -ENOMEM;
}

int config_parse(struct event_config *config, const char *text, const char *origin)
{
	struct event_config fresh = { 0 };
	const int err = parse_lines(text, origin, add_line, &fresh);

	config_free(err ? &fresh : config);
	if (!err)
		*config = fresh;
	return err;
}

void config_free(struct event_config *config)
{
	vec_free(&config->lines);
	arena_free(&config->arena);
}

/* Bits beyond a field would mean something else: AMD's upper EvtSel is Intel's in_tx. */
static int encode_field(const struct pmu *pmu, size_t which, uint64_t value, uint64_t config[4])
{
	const struct pmu_field *field;
	int err = pmu_find_field(pmu, fields[which].term, &field);
	int width;

	if (err)
		return err;
	if (!field)
		return error_set(EOPNOTSUPP, "the PMU '%s' has no %s; take a config for this CPU",
				 pmu->name, fields[which].spelling);
	width = __builtin_popcountll(field->mask);
	if (width < 64 && value >> width)
		return error_set(EOPNOTSUPP,
				 "%s has %d bits on the PMU '%s', too few for %#" PRIx64
				 "; take a config for this CPU",
				 fields[which].spelling, width, pmu->name, value);
	for (uint64_t rest = field->mask; value; rest &= rest - 1, value >>= 1)
		config[field->word] |= value & 1 ? rest & -rest : 0;
	return 0;
}

int config_encode(const struct config_line *line, struct machine *machine, const struct pmu *kind,
		  uint64_t config[4], const char **reason)
{
	int err = kind ? 0 : pmu_first_core(machine, &kind);

	config[0] = kind ? 0 : line->config;
	config[1] = kind ? 0 : line->config1;
	config[2] = config[3] = 0;
	*reason = line->unsupported;
	for (size_t i = 0; !err && kind && !*reason && i < CONFIG_FIELD_COUNT; i++)
		err = line->fields[i] ? encode_field(kind, i, line->fields[i], config) : 0;
	if (err != -EOPNOTSUPP)
		return err;
	*reason = arena_strdup(&machine->arena, error_message());
	return *reason ? 0 : -ENOMEM;
}

/* MSR configs */

static const char blanks[] = " \t";

static int expected(const char *what, const char *found)
{
	if (!*found)
		return error_set(EINVAL, "expected %s at the end of the line", what);
	return error_set(EINVAL, "expected %s, not '%.60s'", what, found);
}

static bool scan_register(const char **at, uint32_t *address)
{
	uint64_t value;

	if (!match_has_prefix(*at, "msr_") && !match_has_prefix(*at, "MSR_"))
		return false;
	*at += strlen("msr_");
	if (scan_hex(at, &value) || value > UINT32_MAX)
		return false;
	*at += **at == 'h' || **at == 'H';
	*address = (uint32_t)value;
	return true;
}

static int scan_writes(struct msr_line *line, const char **at)
{
	for (;; ++*at) {
		const char *start = *at;
		struct msr_write write;

		if (!scan_register(at, &write.address) || *(*at)++ != '=' ||
		    scan_number(at, &write.value) || !ends_part(**at))
			return expected("a write such as msr_0xE01=0x20000000", start);
		if (line->write_count == MSR_MOST_WRITES)
			return error_set(EINVAL, "a line may have at most %d writes",
					 MSR_MOST_WRITES);
		line->writes[line->write_count++] = write;
		if (**at != '.')
			return 0;
	}
}

static int add_msr_line(void *data, const char *at)
{
	struct msr_config *config = data;
	struct msr_line line = { 0 };
	const char *start;

	if (memchr(at, '=', strcspn(at, blanks))) {
		int err = scan_writes(&line, &at);

		if (err)
			return err;
		at += strspn(at, blanks);
	}
	start = at;
	if (!scan_register(&at, &line.address) || (*at && !strchr(blanks, *at)))
		return expected("a register to read, such as msr_0xE8", start);
	line.name = copy_name(&config->arena, start, at);
	return line.name ? vec_push(&config->lines, line) : -ENOMEM;
}

int msr_config_parse(struct msr_config *config, const char *text, const char *origin)
{
	struct msr_config fresh = { 0 };
	const int err = parse_lines(text, origin, add_msr_line, &fresh);

	msr_config_free(err ? &fresh : config);
	if (!err)
		*config = fresh;
	return err;
}

void msr_config_free(struct msr_config *config)
{
	vec_free(&config->lines);
	arena_free(&config->arena);
}
