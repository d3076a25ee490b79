/* SPDX-License-Identifier: MIT */
#include "topdown/finding.h"

#include <string.h>

#include "format/cell.h"

#define PLAIN_IN_SHELL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%"

enum {
	LONGEST_COMMAND = 200,
	MOST_TIMES_LONGER = 100,
	/* Later findings only name their bottleneck, as do those that repeat an earlier one. */
	MOST_ADVICE = 4,
};

static void add_ids(struct text *text, const char *option, const int *ids, size_t count)
{
	for (size_t i = 0; i < count; i++)
		text_printf(text, "%s%d", i ? "," : option, ids[i]);
}

static void add_shell_word(struct text *text, const char *word)
{
	if (*word && !word[strspn(word, PLAIN_IN_SHELL)]) {
		text_printf(text, " %s", word);
		return;
	}
	text_add(text, " '");
	for (; *word; word++)
		*word == '\'' ? text_add(text, "'\\''") : text_add_char(text, *word);
	text_add_char(text, '\'');
}

void finding_describe_target(struct text *text, const struct hwt_counters_options *counters,
			     const char *const *argv)
{
	size_t start;

	add_ids(text, " -p ", counters->pids, counters->pid_count);
	add_ids(text, " -t ", counters->tids, counters->tid_count);
	if (counters->cpus && strcmp(counters->cpus, "all") != 0)
		text_printf(text, " -C %s", counters->cpus);
	else if (counters->cpus || counters->program_count)
		text_add(text, " -a");
	if (!argv && text->length)
		return;
	text_add(text, " --");
	start = text->length;
	for (; argv && *argv; argv++)
		add_shell_word(text, *argv);
	if (text->length == start || text->length > start + LONGEST_COMMAND) {
		text_truncate(text, start);
		text_add(text, " COMMAND");
	}
}

/* "tma_memory_bound (41.2 %, between 39.0 and 43.5)" */
static void add_node(struct text *text, const struct hwt_reading *node, bool with_interval)
{
	double low;
	double high;

	node_interval(node, &low, &high);
	node_clamp_interval(node, &low, &high);
	text_printf(text, "%s (%.1f %%", node->name, node->value);
	if (with_interval && low < high)
		text_printf(text, ", between %.1f and %.1f", low, high);
	if (status_is_worse(node->status, HWT_STATUS_SCALED))
		text_printf(text, ", %s", hwt_status_name(node->status));
	text_add_char(text, ')');
}

static const struct hwt_reading *parent_of(const struct tree *tree, const struct hwt_reading *node)
{
	return tree_find(tree, node->node.parent);
}

static void add_path(struct text *text, const struct tree *tree, const struct hwt_reading *node)
{
	const struct hwt_reading *root = node;

	while (parent_of(tree, root))
		root = parent_of(tree, root);
	text_add(text, node_is_retiring(root)
			       ? "No stall is over its threshold, and most of the time goes to "
			       : "The bottleneck is ");
	add_node(text, node, false);
	while ((node = parent_of(tree, node)))
		text_printf(text, ", in %s", node->name);
	text_add_char(text, '.');
}

/* The place is named by those of its labels that @naming has. */
static void name_bottleneck(struct text *text, const struct tree *tree,
			    const struct bottleneck *found, label_set naming)
{
	const struct labels *labels = &(*tree->items)->labels;

	if (labels->present & naming) {
		text_add_char(text, '[');
		cell_add_labels(text, labels, naming);
		text_add(text, "] ");
	}
	if (found->node)
		add_path(text, tree, found->node);
	else if (found->tied[0] || found->missing)
		text_add(text, "No bottleneck can be named.");
	else
		text_add(text, "There is no bottleneck: no stall is over its threshold.");
	if (found->tied[0]) {
		text_add(text, found->node ? " Inside it, " : " The largest stalls, ");
		add_node(text, found->tied[0], true);
		text_add(text, " and ");
		add_node(text, found->tied[1], true);
		text_add(text, found->node ? " cannot be told apart." : ", cannot be told apart.");
	}
	if (found->larger) {
		text_add(text, " Look at ");
		add_node(text, found->larger, false);
		text_printf(text, " too: it is under its own threshold, but larger than %s.",
			    found->smaller->name);
	}
	if (found->missing)
		text_printf(text, " Note that %s has no value.", found->missing->name);
}

/* An interval shrinks with the root of the time, or of the number of runs. */
static void add_remedy(struct text *text, const struct hwt_reading *const tied[2])
{
	const bool has_bounds = tied[0]->has_bounds || tied[1]->has_bounds;
	const double gap = tied[0]->value - tied[1]->value;
	double low;
	double high;
	double unused;
	double times;

	node_interval(tied[0], &low, &unused);
	node_interval(tied[1], &unused, &high);
	times = gap > 0 ? (gap + high - low) / gap : MOST_TIMES_LONGER;
	times = times * times + 1;
	if (low == tied[0]->value && high == tied[1]->value)
		text_add(text, " They are equal, so both deserve a look.");
	else if (tied[0]->runs > 1 && times < MOST_TIMES_LONGER)
		text_printf(text, " About %.0f runs would settle it.", times * tied[0]->runs);
	else if (tied[0]->runs > 1)
		text_add(text, " More runs would hardly settle it, so both deserve a look.");
	else if (!has_bounds && tied[0]->status != HWT_STATUS_SCALED &&
		 tied[1]->status != HWT_STATUS_SCALED)
		text_add(text, " They are not exact, so both deserve a look.");
	else if (!has_bounds)
		text_add(text, " The kernel multiplexed their events; a lower --level, or --chunk "
			       "auto without rows for tasks, would settle it.");
	else if (times < MOST_TIMES_LONGER)
		text_printf(
			text,
			" Counting about %.0f times as long would settle it, or --no-multiplex.",
			times);
	else
		text_add(text, " Exact counts would settle it: use --no-multiplex.");
}

static void add_way_down(struct text *text, const struct tree *tree,
			 const struct topdown_nodes *nodes, const struct topdown_node *bottleneck)
{
	vec_for_each(node, &nodes->all) {
		if (!topdown_node_is_child(node, bottleneck))
			continue;
		if (!tree_find(tree, node->name))
			text_printf(text, " To look inside it, use --drill or --level %u.",
				    node->depth);
		return;
	}
	if (bottleneck->is_built_in)
		text_add(text, " The vendor's tables may go deeper: 'hwtally import --fetch'.");
}

static void add_perf_line(struct text *text, const struct topdown_node *node, const char *cgroup,
			  const char *target)
{
	const char *event = node->sample_event ?: node_generic_event(node->name) ?: "cycles";
	/* P asks for the most precise samples that the event allows. */
	const char *precise = node->sample_event ? "P" : "";

	text_add(text, " To locate it in the code:\nperf record -e ");
	if (node->pmu)
		text_printf(text, "%s/%s/%s", node->pmu, event, precise);
	else
		text_printf(text, "%s%s%s", event, *precise ? ":" : "", precise);
	if (cgroup) {
		text_add(text, " -G");
		add_shell_word(text, cgroup);
	}
	text_add(text, target);
}

/* Appends what the bottleneck means, what would settle a tie, and a `perf record` line. */
static void advise(struct text *text, const struct tree *tree, const struct bottleneck *found,
		   const struct topdown_nodes *nodes, const char *target)
{
	const struct topdown_node *node =
		found->node ? topdown_nodes_find(nodes, found->node) : NULL;

	if (found->tied[0])
		add_remedy(text, found->tied);
	if (!node)
		return;
	if (*node->description)
		text_printf(text, "\n%s: %s%s", node->name, node->description,
			    strchr(node->description, '\0')[-1] == '.' ? "" : ".");
	add_way_down(text, tree, nodes, node);
	add_perf_line(text, node, labels_text(&found->node->labels, HWT_LABEL_CGROUP), target);
}

static bool repeats(const struct tree_findings *findings, const struct finding *finding)
{
	vec_for_each(earlier, &findings->all) {
		if (!strcmp(earlier->name, finding->name) &&
		    !labels_compare(&earlier->labels, &finding->labels, BY(PMU)))
			return true;
	}
	return false;
}

int tree_findings_make(struct tree_findings *findings, const struct forest *forest,
		       const struct topdown_nodes *nodes, const char *target,
		       struct hwt_frame *frame)
{
	const label_set naming = forest_naming_labels(forest);
	size_t advice_left = nodes && frame->span == HWT_SPAN_TOTAL ? MOST_ADVICE : 0;
	struct text *sentences = &findings->sentences;
	const char *text;

	findings->all.count = 0;
	text_truncate(sentences, 0);
	vec_for_each(tree, &forest->trees) {
		const struct bottleneck found = tree_find_bottleneck(tree);
		struct finding finding = { .name = found.tied[0] || found.missing ? "undecided"
										  : "none",
					   .labels = (*tree->items)->labels };

		/* An idle CPU or thread needs no finding. */
		if ((*tree->items)->node.depth != 1 ||
		    (!tree_has_values(tree) && forest->trees.count > 1))
			continue;
		if (found.node)
			finding.name = found.node->name;
		name_bottleneck(sentences, tree, &found, naming);
		if (advice_left && !repeats(findings, &finding)) {
			advise(sentences, tree, &found, nodes, target);
			advice_left--;
		}
		text_add_bytes(sentences, "", 1);
		if (vec_push(&findings->all, finding))
			return -ENOMEM;
	}
	if (text_check(sentences))
		return -ENOMEM;
	text = text_string(sentences);
	vec_for_each(finding, &findings->all) {
		finding->text = text;
		text += strlen(text) + 1;
	}
	frame->findings = (struct findings){ findings->all.items, findings->all.count };
	return 0;
}

void tree_findings_free(struct tree_findings *findings)
{
	vec_free(&findings->all);
	text_free(&findings->sentences);
}
