/* SPDX-License-Identifier: MIT */
/* Lists of events on the machines in tests/data/machines, and on trees that a test writes. */
#pragma once

#include "event/event.h"
#include "unit.h"

#define SPR "intel-spr-2s"
#define ADL "intel-adl-hybrid"
#define ZEN "amd-zen4"
#define CMN "arm-cmn700-2mesh"

/* An empty list for the tree @sysfs, which also stands for procfs, so that no mount is seen. */
struct hwt_events *events_in(const char *sysfs);

/* An empty list for one of the machines above. */
struct hwt_events *events_on(const char *machine);

/* Adds @text, which must succeed, and returns its first event. It moves at the next addition. */
const struct event *events_add(struct hwt_events *events, const char *text);

/* Adding @text must fail with a caret under its byte @column, followed by @complaint. */
void assert_fault(struct hwt_events *events, const char *text, int column, const char *complaint);
