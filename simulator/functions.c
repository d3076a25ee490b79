/* SPDX-License-Identifier: MIT */
/* The counts of each function, by its name in the symbol tables. */
#include "simulator.h"

#include <pub_tool_aspacemgr.h>
#include <pub_tool_debuginfo.h>
#include <pub_tool_wordfm.h>

static WordFM *counts_by_name;

ULong REAL(di_notify_mmap)(Addr address, Bool allows_own_files, Int fd);
ULong WRAPPER(di_notify_mmap)(Addr address, Bool allows_own_files, Int fd);
void __wrap_vgModuleLocal_read_debuginfo_dwarf3(void);
void __wrap_vgModuleLocal_read_callframe_info_dwarf3(void);

/* Reading debug information is most of the time that Valgrind takes to start a program. */
ULong WRAPPER(di_notify_mmap)(Addr address, UNUSED Bool allows_own_files, Int fd)
{
	return options.counts_functions ? REAL(di_notify_mmap)(address, False, fd) : 0;
}

/* Lines and unwinding are not needed, and Valgrind 3.19 aborts on the DWARF 5 that clang writes. */
void __wrap_vgModuleLocal_read_debuginfo_dwarf3(void)
{
}

void __wrap_vgModuleLocal_read_callframe_info_dwarf3(void)
{
}

/* A program's own name is left out, since two builds of it that are compared have two names. */
static const HChar *name_at(Addr address)
{
	static HChar library[VKI_PATH_MAX];
	const NSegment *segment = VG_(am_find_nsegment)(address);
	const HChar *file = segment ? VG_(am_get_filename)(segment) : NULL;
	const HChar *name;

	if (VG_(get_fnname)(VG_(current_DiEpoch)(), address, &name))
		return name;
	if (!file || !VG_(strstr)(VG_(basename)(file), ".so"))
		return "[unknown]";
	VG_(snprintf)(library, sizeof(library), "[%s]", VG_(basename)(file));
	return library;
}

static Word compare_names(UWord a, UWord b)
{
	return VG_(strcmp)((const HChar *)a, (const HChar *)b);
}

struct counts *functions_find(Addr address)
{
	const HChar *name = name_at(address);
	UWord counts;

	if (!counts_by_name)
		counts_by_name = VG_(newFM)(VG_(malloc), "functions", VG_(free), compare_names);
	if (!VG_(lookupFM)(counts_by_name, NULL, &counts, (UWord)name)) {
		counts = (UWord)VG_(calloc)("function", 1, sizeof(struct counts));
		VG_(addToFM)(counts_by_name, (UWord)VG_(strdup)("function", name), counts);
	}
	return (struct counts *)counts;
}

void functions_flush(Bool writes)
{
	static const struct counts zero;
	UWord name;
	UWord value;

	if (!counts_by_name)
		return;
	VG_(initIterFM)(counts_by_name);
	while (VG_(nextIterFM)(counts_by_name, &name, &value)) {
		struct counts *counts = (struct counts *)value;

		if (writes && VG_(memcmp)(counts, &zero, sizeof(zero)))
			log_write(SIMULATOR_FUNCTION, 0, counts, (const HChar *)name);
		*counts = zero;
	}
	VG_(doneIterFM)(counts_by_name);
}
