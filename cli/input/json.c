/* SPDX-License-Identifier: MIT */
#include "input/json.h"

#include <json-c/json_object.h>
#include <json-c/json_object_iterator.h>
#include <json-c/json_tokener.h>
#include <stdint.h>
#include <string.h>

#include "saved/reader.h"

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

/* Returns an enum json_tokener_error, or an error. */
static int tokenize(const char *text, size_t length, struct json_object **root, size_t *end)
{
	const int err = length > JSON_MOST_CONTAINERS ? check_size(text) : 0;
	struct json_tokener *tokener;
	enum json_tokener_error status;
	bool lacks_memory;

	if (err)
		return err;
	tokener = json_tokener_new_ex(JSON_MOST_DEPTH);
	if (!tokener)
		return error_no_memory();
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
	/* The final NUL marks the end of the input for the tokener. */
	errno = 0;
	*root = json_tokener_parse_ex(tokener, text, (int)length + 1);
	lacks_memory = errno == ENOMEM;
	status = json_tokener_get_error(tokener);
	*end = json_tokener_get_parse_end(tokener);
	json_tokener_free(tokener);
	/* Out of memory, json-c 0.16 stops or drops a member, and still reports success. */
	if (lacks_memory || (status == json_tokener_success && *end < length)) {
		json_object_put(*root);
		*root = NULL;
		return shortage_note(error_no_memory());
	}
	return (int)status;
}

static int parse(const char *path, const struct text *contents, struct json_object **root)
{
	const char *text = text_string(contents);
	size_t end = 0;
	const int status = tokenize(text, contents->length, root, &end);

	if (status < 0)
		return error_set(-status, "%s: %s", path, error_message());
	if (status == json_tokener_error_depth)
		return error_set(EINVAL, "%s:%zu: the JSON is nested beyond the limit of %d levels",
				 path, line_at(text, end), JSON_MOST_DEPTH);
	if (status && !strchr("[{", text[strspn(text, " \t\n")]) && guess_other_format(text))
		return error_set(
			EINVAL, "%s is %s, which cannot be read; give JSON as in perf's pmu-events",
			path, guess_other_format(text));
	if (status != json_tokener_success)
		return error_set(EINVAL,
				 "%s:%zu: not valid JSON (%s); fix the file or fetch it again",
				 path, line_at(text, end),
				 json_tokener_error_desc((enum json_tokener_error)status));
	if (json_is_array(*root))
		mark_lines(text, *root);
	return 0;
}

int json_read_file(const char *path, struct json_object **root)
{
	struct text contents = { 0 };
	struct text_input input;
	int err = text_input_open(&input, path);

	*root = NULL;
	if (!err)
		err = text_input_read_all(&input, JSON_MOST_MIB, &contents);
	text_input_close(&input);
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

int json_names(struct json_object *object, string_vec *names)
{
	struct json_object_iterator end;
	int err = 0;

	if (!json_is_object(object))
		return 0;
	end = json_object_iter_end(object);
	for (struct json_object_iterator at = json_object_iter_begin(object);
	     !err && !json_object_iter_equal(&at, &end); json_object_iter_next(&at))
		err = vec_push(names, json_object_iter_peek_name(&at));
	return err;
}

const char *json_string(struct json_object *value)
{
	const char *text;

	if (!value || json_is_array(value) || json_is_object(value))
		return NULL;
	text = json_object_get_string(value);
	if (text && json_object_is_type(value, json_type_string) &&
	    strlen(text) != (size_t)json_object_get_string_len(value))
		return NULL;
	return text;
}

const char *json_text(const struct json_object *object, const char *name)
{
	return json_string(json_member(object, name));
}

size_t json_line(struct json_object *item)
{
	return json_is_object(item) ? (uintptr_t)json_object_get_userdata(item) : 0;
}
