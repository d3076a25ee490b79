/* SPDX-License-Identifier: MIT */
/* From the names of metrics and groups to entries of the list of events. */
#include <string.h>

#include "base/error.h"
#include "base/match.h"
#include "event/metric_bind.h"

struct request {
	struct hwt_events *events;
	size_t first; /* the index of its first metric */
	VEC(struct bound_metric) bound;
	metric_vec found;
};

static bool was_added(const struct request *request, const char *name)
{
	for (size_t i = request->first; i < request->events->list.count; i++) {
		if (!match_compare_folded(request->events->list.items[i].name, name))
			return true;
	}
	return false;
}

/* With keep_going, the fault becomes the reason of an empty row. */
static int recover(struct request *request, const char *name, int err)
{
	struct hwt_events *events = request->events;
	struct event event = {
		.name = name,
		.unit = "",
		.kind = EVENT_UNAVAILABLE,
		.status = HWT_STATUS_UNSUPPORTED,
	};

	if (!err || err == -ENOMEM || !events->keep_going)
		return err;
	event.reason = metric_keep_complaint(events);
	return event.reason ? vec_push(&events->list, event) : -ENOMEM;
}

/* Adds the definitions that were found as one metric, whose rows are called @name. */
static int add_found(struct request *request, const char *name)
{
	struct hwt_events *events = request->events;
	const size_t before = request->bound.count;
	struct event event = { .name = name, .unit = "", .kind = EVENT_METRIC };
	const struct formula **link = &event.formula;

	if (was_added(request, name))
		return 0;
	vec_for_each(definition, &request->found) {
		struct bound_metric bound;
		int err = metric_bind(events, definition, &bound);

		if (!err)
			err = vec_push(&request->bound, bound);
		if (err) {
			request->bound.count = before;
			return recover(request, name, err);
		}
		bound.formula->name = name;
		bound.formula->index = events->list.count;
		*link = bound.formula;
		link = &bound.formula->next;
	}
	return vec_push(&events->list, event);
}

/* Members for other machines are left out, unless the group has no others. */
static int add_members(struct request *request, const string_vec *names)
{
	bool has_any = false;
	int err = 0;

	for (int takes_all = 0; takes_all <= 1 && !has_any; takes_all++) {
		for (size_t i = 0; !err && i < names->count; i++) {
			err = metric_find(request->events, names->items[i], &request->found);
			if (err || !request->found.count ||
			    (!takes_all && !request->found.items[0].expression))
				continue;
			has_any = true;
			err = add_found(request, request->found.items[0].name);
		}
	}
	return err;
}

static int add_named(struct request *request, const char *name)
{
	string_vec members = { 0 };
	int err = metric_find(request->events, name, &request->found);

	if (!err && request->found.count)
		return add_found(request, name);
	if (!err)
		err = metric_find_group(request->events, name, &members);
	if (!err)
		err = members.count ? add_members(request, &members)
				    : metric_unknown(request->events, name);
	vec_free(&members);
	return recover(request, name, err);
}

static int add_list(struct request *request, const char *names)
{
	for (const char *at = names;; at++) {
		size_t length;
		char *name;
		int err;

		at += strspn(at, " ");
		length = strcspn(at, ",");
		if (!length)
			return error_at(EINVAL, names, (size_t)(at - names),
					"expected the name of a metric or of a group");
		name = arena_strndup(&request->events->machine.arena, at, length);
		if (!name)
			return -ENOMEM;
		at += length;
		while (name[length - 1] == ' ')
			name[--length] = '\0';
		err = add_named(request, name);
		if (err || !*at)
			return err;
	}
}

/* The widest first, since the others can then often share its group. */
static int compare_widths(const void *left, const void *right)
{
	const struct formula *a = ((const struct bound_metric *)left)->formula;
	const struct formula *b = ((const struct bound_metric *)right)->formula;

	if (a->input_count != b->input_count)
		return a->input_count > b->input_count ? -1 : 1;
	if (a->index != b->index)
		return a->index < b->index ? -1 : 1;
	return strverscmp(a->pmu ? a->pmu : "", b->pmu ? b->pmu : "");
}

int hwt_events_add_metrics(struct hwt_events *events, const char *names)
{
	struct request request = { .events = events, .first = events->list.count };
	const unsigned int mark = shortage_mark();
	int err = add_list(&request, names ? names : "");

	vec_sort(&request.bound, compare_widths);
	if (!err)
		err = metric_place_inputs(events, request.bound.items, request.bound.count);
	err = shortage_check(mark, err);
	if (err)
		events->list.count = request.first;
	vec_free(&request.bound);
	vec_free(&request.found);
	return err;
}
