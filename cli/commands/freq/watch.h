/* SPDX-License-Identifier: MIT */
#pragma once

#include "commands/freq/settings.h"

/* Takes the samples and writes their frames, until the end. Returns the exit status. */
int freq_watch(const struct freq_settings *settings);
