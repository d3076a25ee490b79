/* SPDX-License-Identifier: MIT */
/* Which of libpfm4's CPU models a machine has. */
#pragma once

#include "machine/machine.h"

/*
 * *@model is libpfm4's name for it, or "" if it is the CPU that we run on, which libpfm4 detects.
 * It is NULL if no model is known to fit: a near one would give wrong encodings.
 */
int pfm_choose_model(struct machine *machine, const char **model);
