/* SPDX-License-Identifier: MIT */
/* A catalogue as records for programs, or as tables for people. */
#pragma once

#include "catalogue/catalogue.h"
#include "format/field.h"
#include "format/output.h"

struct table_style {
	bool long_descriptions;
	bool abridges; /* a line stands for each table that would push all else off the screen */
};

/* One of the numbers of @entry's capacity, which is absent if it is not known. */
static inline struct field field_counters(const struct hwt_entry *entry, int count)
{
	return entry->capacity.source && count >= 0 ? field_signed(count) : field_absent();
}

int show_records(const struct catalogue *catalogue, struct output *output);
int show_tables(const struct catalogue *catalogue, struct table_style style, struct output *output);
