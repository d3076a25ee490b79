/* SPDX-License-Identifier: MIT */
#include "event/retire_latency.h"

#include <string.h>

#include "event/table.h"

static const char no_mean[] = "a retirement latency takes sampling, and the imported tables have "
			      "no mean for it";

int retire_latency_resolve(struct machine *machine, const struct pmu *pmu, struct expr_node *leaf)
{
	const size_t length = strlen(leaf->name);
	const char *suffix = leaf->name + (length > 2 ? length - 2 : length);
	const char *slash = strchr(leaf->name, '/');
	const char *event = slash && slash < suffix ? slash + 1 : leaf->name;
	int found;

	if (strcmp(suffix, ":R") != 0 && strcmp(suffix, "/R") != 0)
		return 0;
	event = arena_strndup(&machine->arena, event, (size_t)(suffix - event));
	found = event ? table_find_latency(machine, event, pmu, &leaf->number) : -ENOMEM;
	if (found < 0)
		return found;
	if (leaf->op == EXPR_HAS_EVENT) {
		*leaf = expr_number(found);
	} else if (found) {
		leaf->op = EXPR_NUMBER;
		leaf->status = HWT_STATUS_ESTIMATED;
		leaf->reason =
			"this is the vendor's mean retirement latency, and not this program's";
	} else {
		*leaf = expr_missing(leaf->name, HWT_STATUS_UNSUPPORTED, no_mean);
	}
	return 1;
}

void retire_latency_use_cap(struct expr_node *nodes, struct expr_node *node)
{
	struct expr_node *latency = &nodes[node->operands[0]];

	if (node->op != EXPR_MIN || latency->reason != no_mean)
		return;
	node->op = EXPR_ADD;
	latency->op = EXPR_NUMBER;
	latency->status = HWT_STATUS_ESTIMATED;
	latency->reason = "the formula's upper limit stands in for this retirement latency";
}
