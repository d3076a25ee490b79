/* SPDX-License-Identifier: MIT */
#include <hwtally/hwtally.h>

const char *hwt_version(void)
{
	return HWTALLY_VERSION;
}
