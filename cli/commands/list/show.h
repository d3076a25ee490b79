/* SPDX-License-Identifier: MIT */
/* A catalogue as records for programs, or as tables for people. */
#pragma once

#include "commands/list/catalogue.h"
#include "output/output.h"

int show_records(const struct catalogue *catalogue, struct output *output);
int show_tables(const struct catalogue *catalogue, struct output *output);
