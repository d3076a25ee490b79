/* SPDX-License-Identifier: MIT */
/* An event's encoding as PMU terms. The PMU's own format places the bits later. */
#pragma once

#include "commands/import/vendor_entry.h"

/* Sets EVENT_TERMS or ENTRY_UNAVAILABLE, given the fields for the event's name and counter. */
int vendor_encode(const struct vendor_entry *entry, struct index_fields *fields);
