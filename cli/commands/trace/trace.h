/* SPDX-License-Identifier: MIT */
/* The commands under "trace". Each has its whole name, such as "trace merge", in its syntax. */
#pragma once

#include "command.h"

extern const struct command trace_record_command;
extern const struct command trace_merge_command;
extern const struct command trace_report_command;
