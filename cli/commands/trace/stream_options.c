/* SPDX-License-Identifier: MIT */
#include <string.h>

#include "base/number.h"
#include "commands/trace/stream.h"

struct unit {
	const char *name;
	double factor;
};

/* Reads a number and one of @units, which end with a NULL name, as a whole number. */
static bool parse_with_unit(const char *text, const struct unit *units, uint64_t *value)
{
	double number;

	if (number_scan_double(&text, &number) || number < 0)
		return false;
	text += strspn(text, " ");
	for (; units->name; units++) {
		if (!strcasecmp(text, units->name) && number * units->factor < 0x1p64) {
			*value = (uint64_t)(number * units->factor + 0.5);
			return true;
		}
	}
	return false;
}

static int set_bound(void *field, const char *value)
{
	struct time_bound *bound = field;

	bound->given = true;
	bound->from_start = number_parse_u64(value, 10, &bound->value) != 0;
	if (bound->from_start && number_parse_duration(value, 0, &bound->value))
		return error_set(EINVAL,
				 "expected a timestamp, or a time since the start such as 1.5s or "
				 "20ms, not '%s'",
				 value);
	return 0;
}

static int set_rate(void *field, const char *value)
{
	static const struct unit units[] = {
		{ "", 1 },	{ "Hz", 1 },  { "k", 1e3 },   { "kHz", 1e3 }, { "M", 1e6 },
		{ "MHz", 1e6 }, { "G", 1e9 }, { "GHz", 1e9 }, { 0 },
	};
	uint64_t *hz = field;

	/* "2.5" is gigahertz without their unit, and never a rate. */
	if (!parse_with_unit(value, units, hz) || !*hz || (*hz < 1000 && strchr(value, '.')))
		return error_set(EINVAL, "expected a rate such as 2500000000 or 2.5GHz, not '%s'",
				 value);
	return 0;
}

static int set_decode(void *field, const char *value)
{
	static const char *const names[] = {
		[DECODE_MIGRATION] = "migration",
		[DECODE_NUMBER] = "number",
		[DECODE_COUNTER] = "counter",
		[DECODE_RAW] = "raw",
	};

	for (enum decode decode = DECODE_MIGRATION; decode < ARRAY_SIZE(names); decode++) {
		if (!strcmp(value, names[decode])) {
			*(enum decode *)field = decode;
			return 0;
		}
	}
	return error_set(EINVAL, "expected migration, number, counter or raw, not '%s'", value);
}

#define FIELD(name) offsetof(struct stream_settings, name)

const struct option stream_option_table[] = {
	{ "path", 0, "DIR", "read DIR, as an operand does (default: .cfadata)", option_add_text,
	  FIELD(paths) },
	{ "decode", 0, "MODE",
	  "what values mean: migration (the default for stat arrays), number, counter or raw (the "
	  "default for trace points)",
	  set_decode, FIELD(decode) },
	{ "from", 0, "TIME",
	  "leave out what is before TIME: a timestamp, or a time since the start such as 1.5s or "
	  "20ms",
	  set_bound, FIELD(from) },
	{ "to", 0, "TIME", "leave out what is after TIME", set_bound, FIELD(to) },
	{ "series", 0, "NAMES",
	  "keep only these series, or stat arrays by name or id; commas and globs work",
	  option_add_text, FIELD(series) },
	{ "tsc-hz", 0, "RATE", "the rate of stat arrays' ticks, as in 2.5GHz", set_rate,
	  FIELD(tsc_hz) },
	{ "verbose", 'v', NULL, "name each file that is read", option_set_flag, FIELD(verbose) },
	{ 0 },
};

void stream_settings_free(struct stream_settings *settings)
{
	vec_free(&settings->paths);
	vec_free(&settings->series);
}
