/* SPDX-License-Identifier: MIT */
/* A listing as a table for people. */
#pragma once

#include "output/writer.h"

int table_listing(struct page *page, const struct listing *listing, bool is_first);
