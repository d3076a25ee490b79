/* SPDX-License-Identifier: MIT */
/* From one of Performance Inspector's names to instances. */
#pragma once

#include "event/draft.h"
#include "event/inspector_names.h"

/* NULL unless @name is one of them, in capitals, and no core event of the imported tables. */
const struct inspector_name *inspector_find(struct machine *machine, const char *name);

/* A name that the machine cannot count makes the draft unavailable. */
int inspector_resolve(struct draft *draft, const struct inspector_name *name);
