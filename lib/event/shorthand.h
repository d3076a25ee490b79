/* SPDX-License-Identifier: MIT */
/* What Intel's metrics and libpfm4 write after a name in place of terms: ":c1", ":e=1". */
#pragma once

#include "event/syntax.h"

/* False if @qualifier is no shorthand. The term's value points into it. */
bool shorthand_expand(struct token qualifier, struct term *term);
