/* SPDX-License-Identifier: MIT */
/* Numbers and dates as records, perf and spreadsheets spell them. These set no message. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
	NUMERAL_SIZE = 64
};

struct numeral {
	char plain[NUMERAL_SIZE]; /* "-1234.5": no groups, and an exponent only if it is extreme */
	bool is_rounded; /* as 1.23457E+11: whole digits were dropped */
};

/* @mark is the decimal mark. The other one, or a space, may stand between groups of three. */
bool numeral_read(const char *text, char mark, struct numeral *numeral);

/* Seconds as nanoseconds, exactly. */
bool numeral_seconds(const struct numeral *numeral, uint64_t *ns);

/* "2026-01-05T10:00:00.5Z". The time may be shortened or left out; no zone means the local one. */
bool numeral_date(const char *text, uint64_t *unix_ns);
