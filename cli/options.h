/* SPDX-License-Identifier: MIT */
/* Command lines, parsed from tables. The same tables give --help. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/arena.h"
#include "base/text.h"
#include "base/vec.h"

/* The rows of a table end before `choices` unless they have some. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

struct option {
	const char *name; /* without its dashes; NULL ends a table */
	char letter; /* 0 if it has no short form */
	/*
	 * NULL if it takes no value. `set` gets one for each of its words. One such as "[=LEVEL]"
	 * may be left out, and so is never the next word.
	 */
	const char *value_name;
	const char *help; /* NULL hides the option. The choices are listed after it. */
	/* Stores @value in @field, or fails with a message, to which the option's name is added. */
	int (*set)(void *field, const char *value);
	size_t offset; /* of the field, in the struct of the option's group */
	/*
	 * For a value that is one of a few words: the word at @position, or NULL past the last.
	 * No other reaches `set`. If that is NULL, the field is an int, and gets the position.
	 */
	const char *(*choices)(size_t position);
};

static inline bool option_needs_value(const struct option *option)
{
	return option->value_name && *option->value_name != '[';
}

struct option_group {
	const char *title;
	const struct option *options; /* NULL ends a list of groups */
	size_t offset; /* of the group's struct, in the command's settings */
};

/*
 * An option of the tool that a command replaces, which is refused by name and never ignored. The
 * texts are arrays because pointers would be relocated, and cost page faults, at every start.
 */
struct lacking_option {
	char name[24]; /* an empty one ends a table */
	char letter;
	char advice[80];
};

/* The names that an option's values list between commas. A zeroed one is empty. */
struct option_names {
	string_vec names;
	struct arena arena;
};

void option_names_free(struct option_names *list);

/* Setters, by the type of their field. */
int option_set_flag(void *field, const char *value); /* bool */
int option_count(void *field, const char *value); /* int: how often it was given */
int option_set_text(void *field, const char *value); /* const char * */
int option_add_text(void *field, const char *value); /* string_vec */
int option_set_natural(void *field, const char *value); /* int, from 0 */
int option_set_positive(void *field, const char *value); /* int, from 1 */
int option_set_ms(void *field, const char *value); /* int, from 1: "500" or "2s" */
int option_add_ids(void *field, const char *value); /* int_vec, from "12,34" */
int option_add_names(void *field, const char *value); /* struct option_names; some may be empty */
int option_add_programs(void *field, const char *value); /* struct option_names */

/* Defines the setter @name, which sets the bits @flag in a uint64_t. */
#define OPTION_FLAG_SETTER(name, flag)                         \
	static int name(void *field, const char *value UNUSED) \
	{                                                      \
		*(uint64_t *)field |= (flag);                  \
		return 0;                                      \
	}

/* The choices of a source of frequency. */
const char *option_freq_source(size_t position);

/* Reads a duration, in which a bare number counts @bare_ns: NS_PER_MS or NS_PER_SECOND. */
int option_parse_duration(const char *value, uint64_t bare_ns, uint64_t *ns);

struct option_syntax {
	const char *command;
	const struct option_group *groups;
	const struct lacking_option *lacking; /* may be NULL */
	const char *peer; /* the tool whose options those are; NULL for perf */
	/*
	 * perf's long options, each followed by a space; or NULL. As in perf, they have --no- forms
	 * and may be cut to a unique prefix. Those after "| " are newer, and spoil no prefix.
	 */
	const char *perf_names;
	bool operands_end_options; /* the first operand starts a command line of its own */
	/*
	 * How many of the first groups hold the flags of a tool that writes them with one dash and
	 * takes any unique prefix. If there are any, "-" and "_" are the same in every name.
	 */
	size_t one_dash_groups;
};

enum {
	OPTIONS_WANT_HELP = 1
};

/*
 * Parses @argv, which ends with NULL, into @settings, and leaves the operands alone in it.
 * Our own names are never abbreviated, so that a new option cannot break a script.
 * Returns 0, OPTIONS_WANT_HELP or an error.
 */
int options_parse(const struct option_syntax *syntax, char **argv, void *settings);

/* The option whose whole name is @name, or NULL. @offset gets that of its field in the settings. */
const struct option *options_find(const struct option_syntax *syntax, const char *name,
				  size_t *offset);

/* Appends the options to @out, as --help shows them. */
void options_describe(const struct option_syntax *syntax, struct text *out);

/* --sysfs, --procfs and --cpuid. Their group's struct is a struct hwt_events_options. */
extern const struct option machine_option_table[];

/* -v. Its group's struct is a bool. */
extern const struct option verbose_option_table[];
