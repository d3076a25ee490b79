/* SPDX-License-Identifier: MIT */
#include "draw/page.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "format/cell.h"

static int remember(struct chart_page *page, int err)
{
	page->err = page->err ?: err;
	return page->err;
}

enum point_mark page_mark(enum hwt_status status)
{
	if (status == HWT_STATUS_OK)
		return POINT_EXACT;
	return status_is_worse(status, HWT_STATUS_CONTENDED) ? POINT_PARTIAL : POINT_ESTIMATED;
}

int page_add_chart(struct chart_page *page, const struct chart *chart)
{
	return remember(page, vec_push(&page->charts, *chart));
}

int page_add_table(struct chart_page *page, const char *title, struct chart_table table)
{
	const char *heading = title;
	size_t left = table.row_count;

	while (!page->err) {
		table.row_count = left < CHART_MOST_ROWS ? left : CHART_MOST_ROWS;
		page_add_chart(page, &(struct chart){ CHART_TABLE, heading, .table = table });
		left -= table.row_count;
		if (!left)
			break;
		table.cells += table.row_count * table.column_count;
		heading = page_printf(page, "%s, continued", title);
	}
	return page->err;
}

int page_add_fact(struct chart_page *page, const char *name, const char *value)
{
	return remember(page, vec_push(&page->facts, (struct page_fact){ name, value }));
}

static void copy_fact(struct chart_page *page, const char *name, const char *value)
{
	if (value && *value)
		page_add_fact(page, name, page_printf(page, "%s", value));
}

int page_add_meta(struct chart_page *page, const struct hwt_meta *meta)
{
	const time_t started = (time_t)(meta->started_unix_ns / NS_PER_SECOND);
	char date[sizeof("-2147483648-01-01 00:00:00 UTC")];
	struct tm utc;

	copy_fact(page, "host", meta->host);
	copy_fact(page, "CPU", meta->cpu_model);
	copy_fact(page, "kernel", meta->kernel);
	if (started && gmtime_r(&started, &utc) && strftime(date, sizeof(date), "%F %T UTC", &utc))
		copy_fact(page, "started", date);
	return page->err;
}

int page_add_finding(struct chart_page *page, const char *finding)
{
	return remember(page, vec_push(&page->findings, finding));
}

int page_add_findings(struct chart_page *page, const char *lines)
{
	char *rest = arena_strdup(&page->arena, lines);

	remember(page, rest ? 0 : -ENOMEM);
	while (rest && *rest)
		page_add_finding(page, strsep(&rest, "\n"));
	return page->err;
}

int page_add_warning(struct chart_page *page, const char *warning)
{
	return remember(page, vec_push(&page->warnings, warning));
}

int page_add_note(struct chart_page *page, const char *note)
{
	return remember(page, vec_push(&page->notes, note));
}

void *page_array(struct chart_page *page, size_t count, size_t size)
{
	void *array = arena_alloc(&page->arena, (count + 1) * size);

	remember(page, array ? 0 : -ENOMEM);
	return array;
}

const char *page_take_text(struct chart_page *page, struct text *text)
{
	const char *copy = arena_take_text(&page->arena, text);

	remember(page, copy ? 0 : -ENOMEM);
	return copy ?: "";
}

static const char *take_grouped(struct chart_page *page, struct text *digits)
{
	digits_group(digits, 0);
	return page_take_text(page, digits);
}

const char *page_unsigned(struct chart_page *page, uint64_t value)
{
	struct text digits = { 0 };

	text_add_u64(&digits, value);
	return take_grouped(page, &digits);
}

const char *page_signed(struct chart_page *page, int64_t value)
{
	struct text digits = { 0 };

	text_add_i64(&digits, value);
	return take_grouped(page, &digits);
}

const char *page_number(struct chart_page *page, double value)
{
	struct text digits = { 0 };

	cell_add_quantity(&digits, value, 4, NULL);
	return page_take_text(page, &digits);
}

const char *page_printf(struct chart_page *page, const char *format, ...)
{
	char line[4096]; /* more than a paragraph shows */
	const char *copy;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
	copy = arena_strdup(&page->arena, line);
	remember(page, copy ? 0 : -ENOMEM);
	return copy ?: "";
}

void page_raise_chart(struct chart_page *page, size_t from, size_t to)
{
	for (; from > to && from < page->charts.count; from--) {
		const struct chart raised = page->charts.items[from];

		page->charts.items[from] = page->charts.items[from - 1];
		page->charts.items[from - 1] = raised;
	}
}

void page_free(struct chart_page *page)
{
	vec_free(&page->findings);
	vec_free(&page->facts);
	vec_free(&page->warnings);
	vec_free(&page->charts);
	vec_free(&page->notes);
	arena_free(&page->arena);
}
