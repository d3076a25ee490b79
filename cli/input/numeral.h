/* SPDX-License-Identifier: MIT */
/* Numbers as records, perf and spreadsheets spell them. These set no message. */
#pragma once

#include "frame/reading.h"

enum {
	NUMERAL_SIZE = 64
};

struct numeral {
	char plain[NUMERAL_SIZE]; /* "-1234.5": no groups, and an exponent only if it is extreme */
	bool is_rounded; /* as 1.23457E+11: whole digits were dropped */
};

/* @mark is the decimal mark. The other one, or a space, may stand between groups of three. */
bool numeral_read(const char *text, char mark, struct numeral *numeral);

bool numeral_whole(const struct numeral *numeral, uint64_t *whole);

/* Seconds as nanoseconds, exactly. */
bool numeral_seconds(const struct numeral *numeral, uint64_t *ns);

/* A whole number stays exact. */
bool numeral_set_value(const struct numeral *numeral, struct hwt_reading *reading);

/* "2026-01-05T10:00:00.5Z". The time may be shortened or left out; no zone means the local one. */
bool numeral_date(const char *text, uint64_t *unix_ns);
