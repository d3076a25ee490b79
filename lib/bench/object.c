/* SPDX-License-Identifier: MIT */
#include "bench/object.h"

#include <elf.h>
#include <string.h>

#include "base/error.h"

struct object {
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

static bool get_section(const struct object *object, size_t index, Elf64_Shdr *section,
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
static const char *get_string(const struct object *object, size_t table, size_t offset)
{
	Elf64_Shdr section;
	struct code strings;

	if (!get_section(object, table, &section, &strings) || offset >= strings.size ||
	    !memchr(strings.bytes + offset, 0, strings.size - offset))
		return "";
	return (const char *)strings.bytes + offset;
}

static int refuse_relocation(const struct object *object, const Elf64_Shdr *section,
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

static int read_header(struct object *object, const struct isa *isa)
{
	const Elf64_Ehdr *header = &object->header;

	if (object->file.size < SELFMAG || memcmp(object->file.bytes, ELFMAG, SELFMAG) != 0)
		return error_set(ENOEXEC,
				 "this is no ELF object file; make one with 'as' or 'cc -c'");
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
	struct object object = { .file = file };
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
