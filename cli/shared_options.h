/* SPDX-License-Identifier: MIT */
/* The options that mean the same in every command. */
#pragma once

#include "base/arena.h"
#include "format/output.h"
#include "options.h"

/* --format, -o and --append. Their group's struct is a struct output_options. */
extern const struct option output_option_table[];

/* The same with other formats: coolr too, nanoBench's too, and only those that hold listings. */
extern const struct option sensor_output_option_table[];
extern const struct option bench_output_option_table[];
extern const struct option listing_output_option_table[];
