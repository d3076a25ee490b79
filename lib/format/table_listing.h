/* SPDX-License-Identifier: MIT */
/* A listing as a table for people. */
#pragma once

#include "format/format.h"

int table_listing(struct write_buffer *page, const struct listing *listing, bool is_first);
