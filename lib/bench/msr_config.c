/* SPDX-License-Identifier: MIT */
#include "bench/msr_config.h"

#include <string.h>

#include "base/match.h"
#include "bench/config_text.h"

static const char blanks[] = " \t";

static int expected(const char *what, const char *found)
{
	if (!*found)
		return error_set(EINVAL, "expected %s at the end of the line", what);
	return error_set(EINVAL, "expected %s, not '%.60s'", what, found);
}

static bool scan_register(const char **at, uint32_t *address)
{
	uint64_t value;

	if (!match_has_prefix(*at, "msr_") && !match_has_prefix(*at, "MSR_"))
		return false;
	*at += strlen("msr_");
	if (config_text_hex(at, &value) || value > UINT32_MAX)
		return false;
	*at += **at == 'h' || **at == 'H';
	*address = (uint32_t)value;
	return true;
}

static int scan_writes(struct msr_line *line, const char **at)
{
	for (;; ++*at) {
		const char *start = *at;
		struct msr_write write;

		if (!scan_register(at, &write.address) || *(*at)++ != '=' ||
		    config_text_number(at, &write.value) || (**at && !strchr(". \t", **at)))
			return expected("a write such as msr_0xE01=0x20000000", start);
		if (line->write_count == MSR_MOST_WRITES)
			return error_set(EINVAL, "a line may have at most %d writes",
					 MSR_MOST_WRITES);
		line->writes[line->write_count++] = write;
		if (**at != '.')
			return 0;
	}
}

static int add_line(void *data, const char *at)
{
	struct msr_config *config = data;
	struct msr_line line = { 0 };
	const char *start;

	if (memchr(at, '=', strcspn(at, blanks))) {
		int err = scan_writes(&line, &at);

		if (err)
			return err;
		at += strspn(at, blanks);
	}
	start = at;
	if (!scan_register(&at, &line.address) || (*at && !strchr(blanks, *at)))
		return expected("a register to read, such as msr_0xE8", start);
	line.name = config_text_name(&config->arena, start, at);
	return line.name ? vec_push(&config->lines, line) : -ENOMEM;
}

int msr_config_parse(struct msr_config *config, const char *text, const char *origin)
{
	return config_text_each(text, origin, add_line, config);
}

void msr_config_free(struct msr_config *config)
{
	vec_free(&config->lines);
	arena_free(&config->arena);
}
