/* SPDX-License-Identifier: MIT */
/*
 * A tool on Valgrind's core that counts instructions. It is one static executable, and has no libc:
 * VG_(name) is Valgrind's own version of a function.
 */
#pragma once

#include <pub_tool_basics.h>

#include <pub_tool_libcbase.h>
#include <pub_tool_libcfile.h>
#include <pub_tool_libcprint.h>
#include <pub_tool_libcproc.h>
#include <pub_tool_mallocfree.h>
#include <pub_tool_tooliface.h>

#include "event/simulator_protocol.h"

#define UNUSED __attribute__((unused))

/*
 * The linker's --wrap sends the core's calls of a function to WRAPPER(name), which may call the
 * original as REAL(name). CMakeLists.txt lists them.
 */
#define WRAPPER(name) __wrap_vgPlain_##name
#define REAL(name) __real_vgPlain_##name

struct counts {
	ULong of[SIMULATED_EVENT_COUNT];
};

/* launch.c */

extern struct simulator_options {
	UInt events;
	Bool counts_functions;
	Int log_fd;
	const HChar *argv0;
} options;

Bool launch_accept_option(const HChar *option);

/* Removes Valgrind's traces from the program's arguments, environment and name. */
void launch_finish(void);

/* Sets the options with which the core starts the simulator again, at an exec of @argv. */
void launch_prepare_exec(Addr argv);

/* log.c */

/* @counts may be NULL. */
void log_write(enum simulator_record_type type, Int tid, const struct counts *counts,
	       const HChar *text);

/* functions.c */

/* The counts of the function that holds @address. They never move. */
struct counts *functions_find(Addr address);

/* Zeroes the counts of all functions, after writing them to the log if @writes. */
void functions_flush(Bool writes);

/* instrument.c: the counts go to the start of the running thread's first shadow registers. */
IRSB *instrument_block(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
		       const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
		       IRType host_word);
