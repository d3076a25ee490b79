/* SPDX-License-Identifier: MIT */
#include "html/page.h"

#include <time.h>

#include "draw/draw.h"
#include "draw/label.h"
#include "html/layout.h"

enum {
	MOST_FACTS = 10
};

struct html {
	struct digest digest;
	struct layout layout;
	struct chart_page page;
	struct page_fact facts[MOST_FACTS];
};

/* Its value is the scratch text. An empty one is left out. */
static void add_fact(struct html *html, const char *name)
{
	if (html->layout.scratch.length)
		html->facts[html->page.fact_count++] =
			(struct page_fact){ name, layout_keep(&html->layout) };
}

static void add_text_fact(struct html *html, const char *name, const char *value)
{
	text_add(&html->layout.scratch, value ?: "");
	add_fact(html, name);
}

/* The texts are copied now, since a command may free them before it closes its output. */
static void describe(struct html *html, const struct output_meta *meta)
{
	const time_t started = (time_t)(meta->started_unix_ns / NS_PER_SECOND);
	struct text *text = &html->layout.scratch;
	char date[sizeof("-2147483648-01-01 00:00:00 UTC")];
	struct tm utc;

	text_printf(text, "hwtally %s", meta->command ?: "");
	html->page.title = layout_keep(&html->layout);
	text_add(text, meta->subject ?: "");
	html->page.subtitle = text->length ? layout_keep(&html->layout) : NULL;

	add_text_fact(html, "host", meta->host);
	add_text_fact(html, "CPU", meta->cpu_model);
	add_text_fact(html, "kernel", meta->kernel);
	if (started && gmtime_r(&started, &utc) && strftime(date, sizeof(date), "%F %T UTC", &utc))
		add_text_fact(html, "started", date);
	/* A subject in quotes is the command. */
	if (meta->subject && *meta->subject == '\'')
		return;
	for (const char *const *word = meta->argv; word && *word; word++)
		text_printf(text, "%s%s", word == meta->argv ? "" : " ", *word);
	add_fact(html, "command");
}

static int html_frame(struct write_buffer *page, const struct hwt_frame *frame)
{
	struct html *html = page->state;
	struct output_meta meta = page->meta;

	if (!html->page.title) {
		/* Each benchmark of a batch is a subject, and the page is of them all. */
		if (frame->readings.count &&
		    labels_have(&frame->readings.items->labels, HWT_LABEL_BENCHMARK))
			meta.subject = NULL;
		describe(html, &meta);
	}
	return digest_add(&html->digest, frame);
}

static void describe_extent(struct html *html)
{
	const struct digest *digest = &html->digest;
	struct layout *layout = &html->layout;

	if (digest->end_ns)
		label_add_value(&layout->scratch, (double)digest->end_ns / NS_PER_SECOND, "s");
	add_fact(html, "elapsed");
	if (digest->intervals)
		label_add_value(&layout->scratch, (double)digest->intervals, NULL);
	add_fact(html, "intervals");
	if (digest->runs)
		label_add_value(&layout->scratch, digest->runs, NULL);
	add_fact(html, "runs");

	if (digest->remark)
		layout->failed |= vec_push(&layout->warnings, digest->remark) != 0;
	if (!digest->left_out)
		return;
	text_printf(&layout->scratch,
		    "A page holds %d totals, so %llu readings were left out; --format csv has all.",
		    DIGEST_MOST_MEASURES, (unsigned long long)digest->left_out);
	layout->failed |= vec_push(&layout->warnings, layout_keep(layout)) != 0;
}

static int html_document(struct write_buffer *page)
{
	struct html *html = page->state;
	struct layout *layout = &html->layout;

	layout->digest = &html->digest;
	describe_extent(html);
	layout_totals(layout);
	layout_charts(layout);
	if (layout->failed)
		return error_no_memory();

	html->page.facts = html->facts;
	html->page.warnings = layout->warnings.items;
	html->page.warning_count = layout->warnings.count;
	html->page.charts = layout->charts.items;
	html->page.chart_count = layout->charts.count;
	html->page.notes = layout->notes.items;
	html->page.note_count = layout->notes.count;
	return draw_html(&page->text, &html->page);
}

static void html_free(void *state)
{
	struct html *html = state;

	layout_free(&html->layout);
	digest_free(&html->digest);
}

const struct format html_writer = {
	.name = "html",
	.contents = FORMAT_READINGS | FORMAT_COMPARISON | FORMAT_TRACE_REPORT,
	.shows_cpu_model = true,
	.state_size = sizeof(struct html),
	.frame = html_frame,
	.document = html_document,
	.free_state = html_free,
};
