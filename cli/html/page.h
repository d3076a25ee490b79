/* SPDX-License-Identifier: MIT */
/* --format html: any command's frames as one page, which is written when the output is closed. */
#pragma once

#include "format/format.h"

extern const struct format html_writer;
