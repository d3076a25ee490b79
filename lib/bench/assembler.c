/* SPDX-License-Identifier: MIT */
#include "bench/assembler.h"

#include <elf.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/match.h"
#include "base/number.h"
#include "base/vec.h"
#include "kernel/descriptor.h"

static int whole_file_read(int fd, const char *name, struct text *contents)
{
	char buffer[1 << 14];
	ssize_t length;

	while ((length = read(fd, buffer, sizeof(buffer)))) {
		if (length < 0 && errno == EINTR)
			continue;
		if (length < 0)
			return error_from_errno("cannot read %s", name);
		if (contents->length + (size_t)length > WHOLE_FILE_LONGEST)
			return error_set(E2BIG, "%s is too large; the limit is 64 MiB", name);
		text_add_bytes(contents, buffer, (size_t)length);
		if (contents->failed)
			break;
	}
	return text_check(contents);
}

int whole_file_load(const char *path, struct text *contents)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	int err;

	if (fd < 0)
		return error_from_errno("cannot read %s", path);
	err = whole_file_read(fd, path, contents);
	close(fd);
	return err;
}

struct elf_object {
	struct code file;
	Elf64_Ehdr header;
};

static int damaged(void)
{
	return error_set(ENOEXEC, "the object file is damaged or cut short");
}

static bool copy_out(struct code from, uint64_t offset, void *to, size_t size)
{
	if (offset > from.size || size > from.size - offset)
		return false;
	memcpy(to, from.bytes + offset, size);
	return true;
}

static bool get_section(const struct elf_object *object, size_t index, Elf64_Shdr *section,
			struct code *contents)
{
	const struct code file = object->file;

	*contents = (struct code){ file.bytes, 0 };
	if (index >= object->header.e_shnum || object->header.e_shoff > file.size ||
	    !copy_out(file, object->header.e_shoff + index * sizeof(*section), section,
		      sizeof(*section)))
		return false;
	if (section->sh_type == SHT_NOBITS)
		return true;
	if (section->sh_offset > file.size || section->sh_size > file.size - section->sh_offset)
		return false;
	*contents = (struct code){ file.bytes + section->sh_offset, section->sh_size };
	return true;
}

/* "" if there is none. */
static const char *get_string(const struct elf_object *object, size_t table, size_t offset)
{
	Elf64_Shdr section;
	struct code strings;

	if (!get_section(object, table, &section, &strings) || offset >= strings.size ||
	    !memchr(strings.bytes + offset, 0, strings.size - offset))
		return "";
	return (const char *)strings.bytes + offset;
}

static int refuse_relocation(const struct elf_object *object, const Elf64_Shdr *section,
			     struct code entries, const char **undefined)
{
	const size_t step = section->sh_type == SHT_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
	Elf64_Shdr table;
	struct code symbols;
	Elf64_Rel entry;
	Elf64_Sym symbol;

	if (!get_section(object, section->sh_link, &table, &symbols))
		return damaged();
	for (size_t at = 0; copy_out(entries, at, &entry, sizeof(entry)); at += step) {
		if (!copy_out(symbols, ELF64_R_SYM(entry.r_info) * sizeof(symbol), &symbol,
			      sizeof(symbol)))
			return damaged();
		if (symbol.st_shndx == SHN_UNDEF && symbol.st_name) {
			*undefined = get_string(object, table.sh_link, symbol.st_name);
			return error_set(ENOEXEC, "undefined symbol '%.100s'", *undefined);
		}
	}
	return error_set(ENOEXEC, "the code needs a relocation, but is not linked; use only local "
				  "labels in .text, by addresses relative to the instruction");
}

static int read_header(struct elf_object *object, const struct isa *isa)
{
	const Elf64_Ehdr *header = &object->header;

	if (object->file.size < SELFMAG || memcmp(object->file.bytes, ELFMAG, SELFMAG) != 0)
		return error_set(ENOEXEC,
				 "this is not an ELF object file; make one with 'as' or 'cc -c'");
	if (!copy_out(object->file, 0, &object->header, sizeof(*header)))
		return damaged();
	if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_ident[EI_DATA] != ELFDATA2LSB ||
	    header->e_machine != isa->elf_machine)
		return error_set(ENOEXEC, "the object file is not for %s", isa->name);
	if (header->e_type != ET_REL)
		return error_set(ENOEXEC, "this is a linked program; give an object file (.o)");
	return header->e_shentsize == sizeof(Elf64_Shdr) && header->e_shnum ? 0 : damaged();
}

int object_find_code(const struct isa *isa, struct code file, struct code *code,
		     const char **undefined)
{
	struct elf_object object = { .file = file };
	Elf64_Shdr section;
	struct code contents;
	size_t text = 0;
	int err = read_header(&object, isa);

	*undefined = NULL;
	for (size_t i = 1; !err && i < object.header.e_shnum; i++) {
		const char *name;

		if (!get_section(&object, i, &section, &contents))
			return damaged();
		name = get_string(&object, object.header.e_shstrndx, section.sh_name);
		if (!text && !strcmp(name, ".text")) {
			text = i;
			*code = contents;
		} else if (section.sh_flags & SHF_EXECINSTR && contents.size) {
			return error_set(ENOEXEC, "there is code in '%.100s'; put it all in .text",
					 name);
		}
	}
	if (!err && !text)
		return error_set(ENOEXEC, "the object file has no .text section");
	for (size_t i = 1; !err && get_section(&object, i, &section, &contents); i++) {
		if ((section.sh_type == SHT_RELA || section.sh_type == SHT_REL) &&
		    section.sh_info == text && contents.size)
			err = refuse_relocation(&object, &section, contents, undefined);
	}
	return err;
}

/* A macro can only begin a statement, so any other bar is left to be the assembler's "or". */

#define BLANKS " \t\r"
#define DIGITS "0123456789"

enum {
	LONGEST_NOP = 15
};

struct expander {
	const struct isa *isa;
	const char *source;
	const char *at;
	struct text *out;
};

static int macro_error(const struct expander *expander, const char *place, const char *message)
{
	size_t line = 1;

	for (const char *at = expander->source; at < place; at++)
		line += *at == '\n';
	return error_set(
		ENOEXEC, "line %zu, at '%.*s': %s", line,
		(int)strnlen(place, strcspn(place, "\r\n") < 40 ? strcspn(place, "\r\n") : 40),
		place, message);
}

static const char *skip_blanks(const char *at)
{
	return at + strspn(at, BLANKS);
}

static int add_nop(struct expander *expander)
{
	const char *start = expander->at++;
	const size_t unit = expander->isa->unit;
	struct text nop = { 0 };
	uint64_t size;
	int err;

	if (number_scan_u64(&expander->at, 10, &size) || !size || size > LONGEST_NOP ||
	    (unit > 1 && size != unit))
		return macro_error(expander, start,
				   unit > 1 ? "a NOP has 4 bytes" : "a NOP has 1 to 15 bytes");
	expander->isa->pad(&nop, size);
	for (size_t i = 0; i < nop.length; i++)
		text_printf(expander->out, "%s%u", i ? "," : ".byte ", (uint8_t)nop.bytes[i]);
	text_add_char(expander->out, ';');
	err = text_check(&nop);
	text_free(&nop);
	return err;
}

/* What follows "n*|", or NULL if that is not at @at. */
static const char *find_body(const char *at)
{
	const size_t digits = strspn(at, DIGITS);

	at = skip_blanks(at + digits);
	if (!digits || *at != '*')
		return NULL;
	at = skip_blanks(at + 1);
	return *at == '|' ? at + 1 : NULL;
}

/* Whether the bar at @at, within a statement, ends a repetition: no operand follows it. */
static bool closes(const struct expander *expander, const char *at)
{
	at = skip_blanks(at + 1);
	return strchr(";\n|", *at) || match_has_prefix(at, expander->isa->comment) ||
	       find_body(at) || !strchr(at, '|');
}

/* The length of a comment, a string or a character constant, in which nothing is a macro. */
static size_t opaque_length(const char *at)
{
	const char *end = at + 1;

	if (match_has_prefix(at, "/*")) {
		end = strstr(at + 2, "*/");
		return end ? (size_t)(end + 2 - at) : strlen(at);
	}
	if (*at == '\'' && at[1] && at[1] != '\n')
		return at[2] == '\'' ? 3 : 2;
	if (*at != '"')
		return 1;
	while (*end && *end != '"' && *end != '\n')
		end += *end == '\\' && end[1] ? 2 : 1;
	return (size_t)(end - at) + (*end == '"');
}

/* Makes @count copies of what was added since @start. Only the first keeps its line breaks. */
static void repeat(struct text *out, size_t start, uint64_t count)
{
	const size_t length = out->length - start;
	size_t breaks = 0;

	for (size_t i = 0; i < length; i++)
		breaks += out->bytes[start + i] == '\n';
	if (!count) {
		text_truncate(out, start);
		text_add_repeated(out, '\n', breaks);
	}
	for (uint64_t copy = 1; copy < count; copy++) {
		for (size_t i = 0; i < length; i++) {
			const char c = out->bytes[start + i];

			text_add_char(out, (char)(c == '\n' ? ';' : c));
		}
	}
}

static int expand(struct expander *expander, unsigned int depth);

/* NOLINTNEXTLINE(misc-no-recursion) */
static int add_repetition(struct expander *expander, unsigned int depth)
{
	const char *start = expander->at;
	struct text *out = expander->out;
	const size_t before = out->length;
	uint64_t count;
	int err;

	if (depth == MACROS_DEEPEST)
		return macro_error(expander, start, "repetitions can be 32 deep at most");
	if (number_scan_u64(&expander->at, 10, &count))
		count = UINT64_MAX;
	expander->at = find_body(start);
	err = expand(expander, depth + 1);
	if (err)
		return err;
	if (*expander->at != '|')
		return macro_error(expander, start, "the repetition lacks its closing '|'");
	expander->at++;
	text_add_char(out, ';');
	if ((double)before + (double)count * (double)(out->length - before) > MACROS_LONGEST)
		return macro_error(expander, start,
				   "that makes over 64 MiB of text; repeat it less");
	repeat(out, before, count);
	return 0;
}

/* Goes on to the end of the source, or with a @depth to the bar that ends the repetition. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static int expand(struct expander *expander, unsigned int depth)
{
	bool begins_statement = true;
	int err = 0;

	while (!err && *expander->at) {
		const char *at = expander->at;

		if (begins_statement && *at == '|' && strspn(at + 1, DIGITS)) {
			err = add_nop(expander);
		} else if (begins_statement && find_body(at)) {
			err = add_repetition(expander, depth);
		} else if (depth && *at == '|' && (begins_statement || closes(expander, at))) {
			break;
		} else if (match_has_prefix(at, expander->isa->comment)) {
			expander->at += strcspn(at, "\n");
		} else {
			expander->at += opaque_length(at);
			if (*at != '\r')
				text_add_bytes(expander->out, at, (size_t)(expander->at - at));
			if (!strchr(BLANKS, *at))
				begins_statement = strchr(";:\n", *at);
		}
	}
	return err;
}

int macros_expand(const struct isa *isa, const char *source, struct text *out)
{
	struct expander expander = { isa, source, source, out };
	const int err = expand(&expander, 0);

	return err ? err : text_check(out);
}

/* Each is the assembler's descriptor of that number. */
enum file {
	FILE_SOURCE,
	FILE_PRINTED,
	FILE_MESSAGES,
	FILE_OBJECT,
	FILE_COUNT,
};

#define OBJECT_PATH "/proc/self/fd/3"
#define MOST_MEMORY ((rlim_t)1 << 30)

enum {
	LONGEST_QUOTE = 200,
	STATUS_FILE_TOO_LARGE = 128 + SIGXFSZ,
};

static int open_files(int fds[FILE_COUNT])
{
	for (size_t i = 0; i < FILE_COUNT; i++) {
		const int fd = memfd_create("hwtally-as", MFD_CLOEXEC);

		/* So that dup2() to the descriptors 0 to 3 overwrites none of them. */
		fds[i] = fd < 0 ? -errno : descriptor_move_up(fd, FILE_COUNT);
		if (fds[i] < 0)
			return error_set(-fds[i], "cannot make a file for the assembler: %s",
					 error_text(-fds[i]));
	}
	return 0;
}

/* A listing gives the address of each line, so each statement needs a line of its own. */
static void split_statements(struct text *input)
{
	for (size_t at = 0; at < input->length; at += opaque_length(input->bytes + at)) {
		if (input->bytes[at] == ';')
			input->bytes[at] = '\n';
	}
}

static int write_source(const struct isa *isa, const char *source, bool lists, int fd)
{
	struct text input = { 0 };
	int err;

	/* On the first line, so that line numbers do not change. */
	text_printf(&input, "%s; ", isa->prelude);
	err = macros_expand(isa, source, &input);
	/* Snippets written for nanoBench's Python interface jump to this label. */
	text_add(&input, "\n1:\n");
	if (!err)
		err = text_check(&input);
	if (!err && lists)
		split_statements(&input);
	if (!err && pwrite(fd, input.bytes, input.length, 0) != (ssize_t)input.length)
		err = error_set(ENOMEM, "there is no memory for the assembler's input");
	text_free(&input);
	return err;
}

/* A ".rept" or ".skip" can ask for any amount of memory. */
static void prepare_process(void *data)
{
	const int *fds = data;

	for (int i = 0; i < FILE_COUNT; i++)
		dup2(fds[i], i);
	setrlimit(RLIMIT_DATA, &(struct rlimit){ MOST_MEMORY, MOST_MEMORY });
	setrlimit(RLIMIT_FSIZE, &(struct rlimit){ WHOLE_FILE_LONGEST, WHOLE_FILE_LONGEST });
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
}

static int make_arguments(const char *program, bool lists, struct arena *arena, string_vec *argv)
{
	const char *separators = access(program, F_OK) ? " \t" : "";
	char *words = arena_strdup(arena, program);
	char *rest;

	if (!words)
		return -ENOMEM;
	for (char *word = strtok_r(words, separators, &rest); word;
	     word = strtok_r(NULL, separators, &rest)) {
		if (vec_push(argv, word))
			return -ENOMEM;
	}
	/* With what .rept and .macro expand to, and without page headings. */
	if (lists && vec_push(argv, "-almn"))
		return -ENOMEM;
	return vec_push(argv, "-o") || vec_push(argv, OBJECT_PATH) || vec_push(argv, NULL) ? -ENOMEM
											   : 0;
}

static const char *program_of(const struct assembler *assembler)
{
	const char *chosen = assembler->program ? assembler->program : getenv("AS");

	return chosen && chosen[strspn(chosen, " \t")] ? chosen : "as";
}

static int start(struct assembly *assembly, const struct assembler *assembler, const char *source,
		 bool lists)
{
	const struct hwt_workload_options options = { .size = sizeof(options),
						      .prepare = prepare_process,
						      .prepare_data = assembly->fds };
	struct arena arena = { 0 };
	string_vec argv = { 0 };
	int err;

	_Static_assert(ARRAY_SIZE(assembly->fds) == FILE_COUNT, "one for each file");
	*assembly = (struct assembly){ .assembler = assembler, .source = source };
	if (!source[strspn(source, " \t\r\n;")])
		return 0;
	err = open_files(assembly->fds);
	if (!err)
		err = write_source(assembler->isa, source, lists, assembly->fds[FILE_SOURCE]);
	if (!err)
		err = make_arguments(program_of(assembler), lists, &arena, &argv);
	if (!err)
		err = hwt_workload_new(argv.items, &options, &assembly->process);
	if (!err && hwt_workload_start(assembly->process))
		err = error_set(ENOEXEC,
				"%s\ninstall binutils, or name an assembler with "
				"--assembler or $AS",
				error_message());
	vec_free(&argv);
	arena_free(&arena);
	return err;
}

int assembly_start(struct assembly *assembly, const struct assembler *assembler, const char *source)
{
	return start(assembly, assembler, source, false);
}

/* Waits for the assembler, and reads what it wrote to @file. */
static int wait_for(struct assembly *assembly, enum file file, struct text *written, int *status)
{
	const int err =
		hwt_workload_wait(assembly->process, assembly->assembler->timeout_ms, status);

	if (err == -ETIMEDOUT)
		return error_set(ETIMEDOUT, "the assembler timed out; raise --timeout");
	/* The caller ignores SIGCHLD. Then the assembler's messages and output decide. */
	if (err == -ECHILD)
		*status = -1;
	else if (err)
		return err;
	lseek(assembly->fds[file], 0, SEEK_SET);
	return whole_file_read(assembly->fds[file], "what the assembler printed", written);
}

void assembly_free(struct assembly *assembly)
{
	hwt_workload_free(assembly->process);
	for (size_t i = 0; i < FILE_COUNT && assembly->fds[i] > 0; i++)
		close(assembly->fds[i]);
	*assembly = (struct assembly){ 0 };
}

static int quotable(const char *text)
{
	const size_t length = strcspn(text, "\r\n");

	return length < LONGEST_QUOTE ? (int)length : LONGEST_QUOTE;
}

static int error_at_line(const char *source, uint64_t number, const char *message)
{
	const char *line = source;

	for (uint64_t i = 1; i < number && line; i++) {
		line = strchr(line, '\n');
		line = line ? line + 1 : NULL;
	}
	if (!line)
		return error_set(ENOEXEC, "at its end: %.*s", quotable(message), message);
	return error_set(ENOEXEC, "line %zu: %.*s\n    %.*s", (size_t)number, quotable(message),
			 message, quotable(line), line);
}

/* The assembler says "{standard input}:LINE: Error: COMPLAINT", after a heading. */
static int explain_failure(const char *program, const char *source, const char *messages,
			   int status)
{
	const char *error = strcasestr(messages, "error: ");
	const char *place = error;
	uint64_t number;

	if (status == STATUS_FILE_TOO_LARGE)
		return error_set(E2BIG, "it makes over 64 MiB of code; make it shorter");
	if (!error) {
		messages += strspn(messages, " \n");
		return error_set(ENOEXEC, "'%s' failed with status %d%s%.*s", program, status,
				 *messages ? ": " : "", quotable(messages), messages);
	}
	while (place > messages && place[-1] != '\n')
		place--;
	place += strcspn(place, ":") + 1;
	error += strlen("error: ");
	if (place < error && !number_scan_u64(&place, 10, &number))
		return error_at_line(source, number, error);
	return error_set(ENOEXEC, "%.*s", quotable(error), error);
}

static bool is_in_name(char c)
{
	return c == '_' || (c >= '0' && c <= '9') || ((c | ' ') >= 'a' && (c | ' ') <= 'z');
}

/* Adds to the message the first line that has @symbol as a word. */
static int quote_use(const char *source, const char *symbol)
{
	const size_t length = strlen(symbol);
	uint64_t number = 1;

	for (const char *at = source; *at; number += *at++ == '\n') {
		if (!strncmp(at, symbol, length) && !is_in_name(at[length]) &&
		    (at == source || !is_in_name(at[-1])))
			return error_at_line(source, number, error_message());
	}
	return -ENOEXEC;
}

static int take_code(const struct isa *isa, const char *source, int fd, struct text *code)
{
	struct text object = { 0 };
	const char *undefined = NULL;
	struct code found;
	int err = whole_file_read(fd, "the assembler's output", &object);

	if (!err && !object.length)
		err = error_set(ENOEXEC, "the assembler wrote no object file; use GNU as");
	if (!err)
		err = object_find_code(isa, code_of(&object), &found, &undefined);
	if (!err)
		text_add_bytes(code, (const char *)found.bytes, found.size);
	else if (undefined)
		err = quote_use(source, undefined);
	text_free(&object);
	return err ? err : text_check(code);
}

int assembly_finish(struct assembly *assembly, struct text *code)
{
	const struct assembler *assembler = assembly->assembler;
	const char *program = program_of(assembler);
	const char *source = assembly->source;
	struct text messages = { 0 };
	int status = 0;
	int err;

	if (!assembly->process)
		return 0;
	err = wait_for(assembly, FILE_MESSAGES, &messages, &status);
	lseek(assembly->fds[FILE_OBJECT], 0, SEEK_SET);
	if (!err && (status > 0 || (status && strcasestr(text_string(&messages), "error: "))))
		err = explain_failure(program, source, text_string(&messages), status);
	if (!err)
		err = take_code(assembler->isa, source, assembly->fds[FILE_OBJECT], code);
	if (!err && strstr(text_string(&messages), "Warning: ")) {
		const char *warning = strstr(text_string(&messages), "Warning: ");

		log_line(assembler->log, "%s: %.*s", program, quotable(warning), warning);
	}
	text_free(&messages);
	return err;
}

/* A line that made code is "NUMBER ADDRESS BYTES\tSTATEMENT", with ">" before an expansion. */
static const char *find_listed(char *listing, size_t offset)
{
	const char *found = NULL;

	for (char *line; (line = strsep(&listing, "\n"));) {
		const char *statement = strchr(line, '\t');
		const char *at = skip_blanks(line);
		uint64_t address;

		at += strspn(at, DIGITS);
		if (!statement || *at++ != ' ' || number_scan_u64(&at, 16, &address))
			continue;
		if (address > offset)
			break;
		found = statement + strspn(statement, BLANKS ">");
	}
	return found;
}

void assembler_find_statement(const struct assembler *assembler, const char *source, size_t offset,
			      struct text *statement)
{
	struct assembly assembly;
	struct text listing = { 0 };
	int status;

	if (!start(&assembly, assembler, source, true) && assembly.process &&
	    !wait_for(&assembly, FILE_PRINTED, &listing, &status)) {
		const char *found = find_listed(listing.bytes, offset);

		if (found)
			text_add_bytes(statement, found, (size_t)quotable(found));
	}
	assembly_free(&assembly);
	text_free(&listing);
}
