/* SPDX-License-Identifier: MIT */
/*
 * Starts a program as the kernel would have. Valgrind's core expects a launcher and a library to
 * preload, replaces argv[0], and refuses a program that it cannot enter. This file does without the
 * first two, so that Valgrind need not be installed, and undoes the rest.
 */
#include "simulator.h"

#include <elf.h>
#include <pub_tool_aspacemgr.h>
#include <pub_tool_clientstate.h>
#include <pub_tool_libcassert.h>
#include <pub_tool_replacemalloc.h>

#if defined(VGA_amd64)
#define OWN_MACHINE EM_X86_64
#else
#define OWN_MACHINE EM_AARCH64
#endif

enum {
	HEAD_SIZE = 256, /* what the kernel reads of a script */
	MOST_INTERPRETERS = 4,
};

/* These are the core's, but are not in the headers for tools. */
extern UWord *VG_(client_auxv);
Int VG_(check_executable)(Bool *is_setuid, const HChar *path, Bool allows_setuid);
Int VG_(fcntl)(Int fd, Int command, Addr argument);
Int VG_(safe_fd)(Int fd);

HChar *REAL(getenv)(const HChar *name);
HChar *WRAPPER(getenv)(const HChar *name);
void WRAPPER(env_setenv)(void);
const HChar *WRAPPER(find_executable)(const HChar *path);
SysRes REAL(pre_exec_check)(const HChar *path, Int *fd, Bool allows_setuid);
SysRes WRAPPER(pre_exec_check)(const HChar *path, Int *fd, Bool allows_setuid);
void REAL(split_up_argv)(Int argc, HChar **argv);
void WRAPPER(split_up_argv)(Int argc, HChar **argv);

struct simulator_options options;

/* The simulator is its own launcher. It fetches no symbols from the network. */
HChar *WRAPPER(getenv)(const HChar *name)
{
	static HChar own_path[VKI_PATH_MAX];
	struct vg_stat status;

	/* The core needs a temporary file, although the program may need none. */
	if (!VG_(strcmp)(name, "TMPDIR") &&
	    sr_isError(VG_(stat)(REAL(getenv)(name) ?: "", &status)))
		return NULL;
	if (!VG_(strcmp)(name, "VALGRIND_LIB") || !VG_(strcmp)(name, "DEBUGINFOD_URLS"))
		return NULL;
	if (VG_(strcmp)(name, "VALGRIND_LAUNCHER"))
		return REAL(getenv)(name);
	VG_(readlink)("/proc/self/exe", own_path, sizeof(own_path) - 1);
	return own_path;
}

/* At an exec, the core would add VALGRIND_LIB to the environment. */
void WRAPPER(env_setenv)(void)
{
}

/* As for execve(), $PATH has been searched already. */
const HChar *WRAPPER(find_executable)(const HChar *path)
{
	return path;
}

union file_head {
	Elf64_Ehdr elf;
	HChar text[HEAD_SIZE + 1];
};

static Bool read_head(const HChar *path, union file_head *head)
{
	const Int fd = VG_(fd_open)(path, VKI_O_RDONLY, 0);

	VG_(memset)(head, 0, sizeof(*head));
	if (fd < 0)
		return False;
	VG_(read)(fd, head, HEAD_SIZE);
	VG_(close)(fd);
	return True;
}

static Bool is_elf(const union file_head *head)
{
	return !VG_(memcmp)(head->elf.e_ident, ELFMAG, SELFMAG);
}

/* Why the program at @path has to run without the simulator, or NULL. */
static const HChar *find_obstacle(const HChar *path, Int depth)
{
	union file_head head;
	Bool is_setuid;
	HChar *interpreter;
	HChar *rest;

	if (VG_(check_executable)(&is_setuid, path, False) && is_setuid)
		return "is setuid or privileged";
	if (!read_head(path, &head))
		return depth ? "has no readable interpreter" : "is not readable";
	if (is_elf(&head) &&
	    (head.elf.e_ident[EI_CLASS] != ELFCLASS64 || head.elf.e_machine != OWN_MACHINE))
		return "is for another instruction set";
	if (VG_(strncmp)(head.text, "#!", 2) || depth == MOST_INTERPRETERS)
		return NULL;
	interpreter = VG_(strtok_r)(head.text + 2, " \t\n", &rest);
	return interpreter ? find_obstacle(interpreter, depth + 1) : NULL;
}

/* The exec goes ahead in spite of an obstacle, and the next simulator hands it to the kernel. */
SysRes WRAPPER(pre_exec_check)(const HChar *path, Int *fd, Bool allows_setuid)
{
	struct vg_stat status;

	if (!VG_(check_executable)(NULL, path, True) && find_obstacle(path, 0))
		return VG_(stat)(path, &status);
	return REAL(pre_exec_check)(path, fd, allows_setuid);
}

static void run_natively(const HChar *obstacle, const HChar **argv)
{
	const HChar *path = argv[0];
	HChar text[VKI_PATH_MAX];

	VG_(snprintf)(text, sizeof(text), "%s %s", path, obstacle);
	log_write(SIMULATOR_NATIVE, 0, NULL, text);
	VG_(close)(options.log_fd);
	argv[0] = options.argv0;
	VG_(execv)(path, argv);
	VG_(exit)(127);
}

/* NULL unless @option starts with @name. */
static const HChar *value_of(const HChar *option, const HChar *name)
{
	const SizeT length = VG_(strlen)(name);

	return VG_(strncmp)(option, name, length) ? NULL : option + length;
}

Bool launch_accept_option(const HChar *option)
{
	return value_of(option, SIMULATOR_EVENTS_OPTION) ||
	       value_of(option, SIMULATOR_FUNCTIONS_OPTION) ||
	       value_of(option, SIMULATOR_ARGV0_OPTION);
}

static HChar **option_at(Word position)
{
	return VG_(indexXA)(VG_(args_for_valgrind), position);
}

/* NULL if the option was not given. */
static const HChar *option_value(const HChar *name)
{
	const HChar *value = NULL;

	for (Word i = 0; !value && i < VG_(sizeXA)(VG_(args_for_valgrind)); i++)
		value = value_of(*option_at(i), name);
	return value;
}

/* The core passes its options on at an exec. @option must last until then. */
static void replace_option(const HChar *name, HChar *option)
{
	for (Word i = 0; i < VG_(sizeXA)(VG_(args_for_valgrind)); i++) {
		if (value_of(*option_at(i), name))
			*option_at(i) = option;
	}
}

/* This is the last moment before the core loads the program. */
void WRAPPER(split_up_argv)(Int argc, HChar **argv)
{
	const HChar *obstacle;

	REAL(split_up_argv)(argc, argv);
	options.argv0 = option_value(SIMULATOR_ARGV0_OPTION);
	if (!options.argv0 || !VG_(args_the_exename)) {
		VG_(printf)("This program is started by 'hwtally stat --simulate'.\n");
		VG_(exit)(2);
	}
	options.events = (UInt)VG_(strtoll10)(option_value(SIMULATOR_EVENTS_OPTION) ?: "1", NULL);
	options.log_fd = (Int)VG_(strtoll10)(option_value(SIMULATOR_LOG_OPTION) ?: "2", NULL);
	options.counts_functions = option_value(SIMULATOR_FUNCTIONS_OPTION) != NULL;
	obstacle = find_obstacle(VG_(args_the_exename), 0);
	if (obstacle)
		run_natively(obstacle,
			     (const HChar **)argv + argc - VG_(sizeXA)(VG_(args_for_client)) - 1);
}

/* On the program's stack, the auxiliary vector follows the environment without a gap. */
static void remove_variable(HChar **variable)
{
	UWord *end = VG_(client_auxv);

	while (*end != AT_NULL)
		end += 2;
	VG_(memmove)(variable, variable + 1, (Addr)(end + 2) - (Addr)(variable + 1));
	VG_(client_auxv)--;
}

/* The core has put its library first in LD_PRELOAD. Loading that would be counted. */
static void restore_preload(void)
{
	static const HChar name[] = "LD_PRELOAD=";

	for (HChar **variable = VG_(client_envp); *variable; variable++) {
		const HChar *colon;

		if (!value_of(*variable, name))
			continue;
		colon = VG_(strchr)(*variable, ':');
		if (colon)
			VG_(memmove)(*variable + sizeof(name) - 1, colon + 1, VG_(strlen)(colon));
		else
			remove_variable(variable--);
	}
}

/* Where it fits, it ends just before argv[1], as programs that set their title expect. */
static void restore_argv0(void)
{
	HChar **argv = VG_(client_envp) - 2 - VG_(sizeXA)(VG_(args_for_client));
	const SizeT room = VG_(strlen)(argv[0]);
	const SizeT length = VG_(strlen)(options.argv0);

	argv[0] = length <= room ? argv[0] + room - length
				 : VG_(cli_malloc)(VG_(clo_alignment), length + 1);
	VG_(strcpy)(argv[0], options.argv0);
}

void launch_finish(void)
{
	static HChar log_option[sizeof(SIMULATOR_LOG_OPTION "2147483647")];
	union file_head head;

	/* The program cannot close a descriptor in the core's range. This one outlives an exec. */
	options.log_fd = VG_(safe_fd)(options.log_fd);
	VG_(fcntl)(options.log_fd, VKI_F_SETFD, 0);
	VG_(sprintf)(log_option, SIMULATOR_LOG_OPTION "%d", options.log_fd);
	replace_option(SIMULATOR_LOG_OPTION, log_option);

	restore_preload();
	/* A script's argv[0] is its interpreter. */
	if (read_head(VG_(args_the_exename), &head) && is_elf(&head))
		restore_argv0();
	VG_(prctl)(VKI_PR_SET_NAME, (Addr)VG_(basename)(VG_(args_the_exename)), 0, 0, 0);
}

void launch_prepare_exec(Addr argv)
{
	static HChar *option;
	const HChar *argv0 = "";

	if (VG_(am_is_valid_for_client)(argv, sizeof(Addr), VKI_PROT_READ) &&
	    VG_(am_is_valid_for_client)(*(const Addr *)argv, 1, VKI_PROT_READ))
		argv0 = *(const HChar *const *)argv;
	VG_(free)(option);
	option = VG_(malloc)("argv0", sizeof(SIMULATOR_ARGV0_OPTION) + VG_(strlen)(argv0));
	VG_(sprintf)(option, SIMULATOR_ARGV0_OPTION "%s", argv0);
	replace_option(SIMULATOR_ARGV0_OPTION, option);
}
