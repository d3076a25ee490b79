/* SPDX-License-Identifier: MIT */
#include "format/prometheus_names.h"

#include <string.h>
#include <strings.h>

#include "format/escape.h"

static const struct unit {
	const char *spelling;
	const char *suffix;
	struct base_unit base;
} units[] = {
	{ "ns", "seconds", { 1, 1e9 } },
	{ "us", "seconds", { 1, 1e6 } },
	{ "ms", "seconds", { 1, 1e3 } },
	{ "msec", "seconds", { 1, 1e3 } },
	{ "s", "seconds", { 1, 1 } },
	{ "seconds", "seconds", { 1, 1 } },
	{ "Hz", "hertz", { 1, 1 } },
	{ "MHz", "hertz", { 1e6, 1 } },
	{ "GHz", "hertz", { 1e9, 1 } },
	{ "J", "joules", { 1, 1 } },
	{ "Joules", "joules", { 1, 1 } },
	{ "W", "watts", { 1, 1 } },
	{ "C", "celsius", { 1, 1 } },
	{ "%", "ratio", { 1, 100 } },
	{ "B", "bytes", { 1, 1 } },
	{ "bytes", "bytes", { 1, 1 } },
	{ "Bytes", "bytes", { 1, 1 } },
	{ "KiB", "bytes", { 1 << 10, 1 } },
	{ "MiB", "bytes", { 1 << 20, 1 } },
	{ "GiB", "bytes", { 1 << 30, 1 } },
	{ "MB", "bytes", { 1e6, 1 } },
	{ "GB", "bytes", { 1e9, 1 } },
	{ "MB/s", "bytes_per_second", { 1e6, 1 } },
	{ "GB/s", "bytes_per_second", { 1e9, 1 } },
};

/* Words that Prometheus takes for a type, for a part of one, or for a unit that is no base unit. */
static const char reserved_words[] =
	" s ms us ns sec b kb mb gb tb pb m h d counter gauge histogram summary untyped count sum "
	"bucket total ";
static const char *const unit_words[] = { "seconds", "bytes",	"bits",	      "joules",	 "volts",
					  "amperes", "grams",	"meters",     "metres",	 "minutes",
					  "hours",   "days",	"weeks",      "kelvin",	 "kelvins",
					  "celsius", "rankine", "fahrenheit", "inches",	 "yards",
					  "miles",   "pounds",	"ounces",     "calories" };

static const struct unit *find_unit(const char *spelling)
{
	for (size_t i = 0; *spelling && i < ARRAY_SIZE(units); i++) {
		if (!strcmp(units[i].spelling, spelling))
			return &units[i];
	}
	return NULL;
}

struct base_unit prometheus_base_unit(const char *unit)
{
	const struct unit *found = find_unit(unit);

	return found ? found->base : (struct base_unit){ 1, 1 };
}

bool prometheus_is_counter(const struct hwt_reading *reading)
{
	const char *statistic = labels_text(&reading->labels, HWT_LABEL_STATISTIC);

	return reading_is_cumulative(reading) && (!statistic || !strcmp(statistic, "sum"));
}

static bool ends_with(const char *word, const char *end)
{
	const size_t length = strlen(word);

	return length >= strlen(end) && !strcmp(word + length - strlen(end), end);
}

static bool is_reserved(const char *word)
{
	const size_t length = strlen(word);

	for (const char *at = reserved_words; (at = strstr(at, word)); at++) {
		if (at[-1] == ' ' && at[length] == ' ')
			return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(unit_words); i++) {
		if (ends_with(word, unit_words[i]))
			return true;
	}
	return false;
}

static bool is_in_word(char c)
{
	return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* Moves the next word of *@name to @word, in lower case. Returns false if there is none. */
static bool take_word(const char **name, struct text *word)
{
	text_truncate(word, 0);
	while (**name && !is_in_word(**name))
		++*name;
	/* Digits have the bit of lower case already. */
	for (; is_in_word(**name); ++*name)
		text_add_char(word, (char)(**name | ' '));
	return word->length;
}

/* As "mhz" in "avg_mhz", which would contradict "hertz". */
static bool repeats_unit(const char *word, const struct unit *unit)
{
	return unit && (!strcasecmp(word, unit->spelling) || !strcmp(word, unit->suffix) ||
			(*unit->spelling == '%' && !strcmp(word, "percent")));
}

void prometheus_add_name(struct text *text, const struct hwt_reading *reading)
{
	const struct unit *unit = find_unit(reading->unit);
	const char *rest = reading->name;
	const size_t start = text->length;
	struct text word = { 0 };
	bool is_first = true;

	text_add(text, "hwtally");
	for (; take_word(&rest, &word); is_first = false) {
		if (!*rest && !is_first && repeats_unit(word.bytes, unit))
			break;
		/* A reserved word loses its meaning once it is joined to the one before. */
		if (!is_reserved(word.bytes))
			text_add_char(text, '_');
		else if (is_first)
			text_add(text, "_event");
		text_add(text, word.bytes);
	}
	text->failed |= word.failed;
	text_free(&word);

	if (is_first)
		text_add(text, "_event");
	if (unit)
		text_printf(text, "_%s", unit->suffix);
	if (prometheus_is_counter(reading))
		text_add(text, "_total");
	else if (!text->failed && !strcmp(text->bytes + start, PROMETHEUS_STATUS_METRIC))
		text_add(text, "_value");
}

static void add_quoted(struct text *text, const char *value)
{
	struct text plain = { 0 };

	text_add_char(text, '"');
	while (*value) {
		const size_t length = strcspn(value, "\n");

		text_truncate(&plain, 0);
		escape_plain_bytes(&plain, value, length);
		for (const char *at = text_string(&plain); *at; at++) {
			if (*at == '\\' || *at == '"')
				text_add_char(text, '\\');
			text_add_char(text, *at);
		}
		value += length;
		if (*value) {
			text_add(text, "\\n");
			value++;
		}
	}
	text_add_char(text, '"');
	text->failed |= plain.failed;
	text_free(&plain);
}

void prometheus_add_label(struct text *text, const char *name, const char *value)
{
	if (!value || !*value)
		return;
	text_add_char(text, ',');
	text_add(text, name);
	text_add_char(text, '=');
	add_quoted(text, value);
}

void prometheus_add_labels(struct text *text, const struct hwt_reading *reading, label_set split)
{
	const struct labels *labels = &reading->labels;
	label_set shown = labels->present;

	if (labels_have(labels, HWT_LABEL_PID))
		shown &= ~HWT_BY(HWT_LABEL_COMM);
	/* A task's series goes on when it exits. Only the sum of many that have is one apart. */
	if (labels_have(labels, split & HWT_BY(HWT_LABEL_TID) ? HWT_LABEL_TID : HWT_LABEL_PID))
		shown &= ~HWT_BY(HWT_LABEL_STATE);

	text_add(text, "event=");
	add_quoted(text, reading->name);
	if (!find_unit(reading->unit))
		prometheus_add_label(text, "unit", reading->unit);
	for (enum hwt_label label = 0; shown >> label; label++) {
		if (!(shown & HWT_BY(label)))
			continue;
		if (label_is_text(label))
			prometheus_add_label(text, hwt_label_name(label),
					     labels->values[label].text);
		else
			text_printf(text, ",%s=\"%lld\"", hwt_label_name(label),
				    (long long)labels->values[label].number);
	}
}
