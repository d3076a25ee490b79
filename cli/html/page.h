/* SPDX-License-Identifier: MIT */
/* --format html: any command's frames as one page, which is written when the output is closed. */
#pragma once

#include "format/writer.h"

extern const struct writer html_writer;
