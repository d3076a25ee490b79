/* SPDX-License-Identifier: MIT */
#include "input/json.h"

#include <fcntl.h>
#include <json-c/json_object.h>
#include <json-c/json_tokener.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"

static const char byte_order_mark[] = "\xef\xbb\xbf";

static int read_to_end(int fd, const char *path, struct text *contents)
{
	char block[1 << 16];
	ssize_t length;

	while ((length = read(fd, block, sizeof(block))) != 0) {
		if (length < 0 && errno == EINTR)
			continue;
		if (length < 0)
			return error_from_errno("cannot read '%s'", path);
		if (memchr(block, '\0', (size_t)length))
			return error_set(EINVAL, "'%s' is binary or UTF-16; save it as UTF-8 text",
					 path);
		if (contents->length + (size_t)length > JSON_MOST_BYTES)
			return error_set(EFBIG, "'%s' is over the limit of %d MiB; split it", path,
					 JSON_MOST_BYTES >> 20);
		text_add_bytes(contents, block, (size_t)length);
	}
	return text_check(contents);
}

int json_read_text(const char *path, struct text *contents)
{
	const size_t mark = sizeof(byte_order_mark) - 1;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	int err;

	if (fd < 0)
		return error_from_errno("cannot read '%s'", path);
	text_truncate(contents, 0);
	err = read_to_end(fd, path, contents);
	close(fd);
	if (!err && !strncmp(text_string(contents), byte_order_mark, mark)) {
		memmove(contents->bytes, contents->bytes + mark, contents->length - mark);
		text_truncate(contents, contents->length - mark);
	}
	return err;
}

static size_t line_at(const char *text, size_t offset)
{
	size_t line = 1;

	for (size_t i = 0; i < offset && text[i]; i++)
		line += text[i] == '\n' && text[i + 1];
	return line;
}

/* json-c keeps no positions, so the objects of the outermost array are found again in the text. */
static void mark_lines(const char *at, struct json_object *array)
{
	size_t line = 1;
	size_t index = 0;
	int depth = 0;

	for (bool quoted = false; *at; at++) {
		line += *at == '\n';
		if (*at == '"')
			quoted = !quoted;
		if (quoted) {
			at += *at == '\\' && at[1];
			continue;
		}
		if (depth == 1 && *at == '{' && json_is_object(json_item(array, index)))
			/* NOLINTNEXTLINE(performance-no-int-to-ptr): it is never followed */
			json_object_set_userdata(json_item(array, index), (void *)(uintptr_t)line,
						 NULL);
		index += depth == 1 && *at == ',';
		depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
	}
}

static int check_size(const char *at)
{
	size_t containers = 0;
	size_t commas = 0;

	for (bool quoted = false; *at; at++) {
		if (*at == '"')
			quoted = !quoted;
		if (quoted) {
			at += *at == '\\' && at[1];
			continue;
		}
		containers += *at == '{' || *at == '[';
		commas += *at == ',';
	}
	if (containers > JSON_MOST_CONTAINERS)
		return error_set(E2BIG, "the JSON has over %d objects and arrays; split it",
				 JSON_MOST_CONTAINERS);
	if (commas >= JSON_MOST_VALUES)
		return error_set(E2BIG, "the JSON has over %d values; split it", JSON_MOST_VALUES);
	return 0;
}

/* Returns the tokener's verdict, or an error. */
static int tokenize(const char *text, size_t length, struct json_object **root, size_t *end)
{
	const int err = length > JSON_MOST_CONTAINERS ? check_size(text) : 0;
	struct json_tokener *tokener;
	enum json_tokener_error fault;
	bool lacks_memory;

	if (err)
		return err;
	tokener = json_tokener_new_ex(JSON_MOST_DEPTH);
	if (!tokener)
		return error_no_memory();
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
	/* The final NUL tells the tokener that no more will come. */
	errno = 0;
	*root = json_tokener_parse_ex(tokener, text, (int)length + 1);
	lacks_memory = errno == ENOMEM;
	fault = json_tokener_get_error(tokener);
	*end = json_tokener_get_parse_end(tokener);
	json_tokener_free(tokener);
	/* For want of memory, json-c 0.16 stops or leaves a member out, and calls it a success. */
	if (lacks_memory || (fault == json_tokener_success && *end < length)) {
		json_object_put(*root);
		*root = NULL;
		return shortage_note(error_no_memory());
	}
	return (int)fault;
}

static int parse(const char *path, const struct text *contents, struct json_object **root)
{
	const char *text = text_string(contents);
	size_t end = 0;
	const int fault = tokenize(text, contents->length, root, &end);

	if (fault < 0)
		return error_set(-fault, "%s: %s", path, error_message());
	if (fault == json_tokener_error_depth)
		return error_set(EINVAL, "%s:%zu: the JSON is nested beyond the limit of %d levels",
				 path, line_at(text, end), JSON_MOST_DEPTH);
	if (fault != json_tokener_success)
		return error_set(EINVAL,
				 "%s:%zu: not valid JSON (%s); mend the file or fetch it again",
				 path, line_at(text, end),
				 json_tokener_error_desc((enum json_tokener_error)fault));
	if (json_is_array(*root))
		mark_lines(text, *root);
	return 0;
}

int json_read_file(const char *path, struct json_object **root)
{
	struct text contents = { 0 };
	int err = json_read_text(path, &contents);

	*root = NULL;
	if (!err)
		err = parse(path, &contents, root);
	text_free(&contents);
	return err;
}

void json_free(struct json_object *root)
{
	json_object_put(root);
}

bool json_is_array(const struct json_object *value)
{
	return json_object_is_type(value, json_type_array);
}

bool json_is_object(const struct json_object *value)
{
	return json_object_is_type(value, json_type_object);
}

size_t json_count(const struct json_object *array)
{
	return json_is_array(array) ? json_object_array_length(array) : 0;
}

struct json_object *json_item(const struct json_object *array, size_t index)
{
	return index < json_count(array) ? json_object_array_get_idx(array, index) : NULL;
}

struct json_object *json_member(const struct json_object *object, const char *name)
{
	return json_is_object(object) ? json_object_object_get(object, name) : NULL;
}

const char *json_text(const struct json_object *object, const char *name)
{
	struct json_object *member = json_member(object, name);
	const char *text;

	if (!member || json_is_array(member) || json_is_object(member))
		return NULL;
	text = json_object_get_string(member);
	if (json_object_is_type(member, json_type_string) &&
	    strlen(text) != (size_t)json_object_get_string_len(member))
		return NULL;
	return text;
}

size_t json_line(struct json_object *item)
{
	return json_is_object(item) ? (uintptr_t)json_object_get_userdata(item) : 0;
}
