/* SPDX-License-Identifier: MIT */
/* Shows what an index holds: a row for each table. */
#pragma once

#include "event/table_index.h"
#include "format/output.h"

/* Writes the tables of the first @most_parts parts. */
int contents_show(const struct index_file *file, size_t most_parts, enum output_format format,
		  struct output *output);
