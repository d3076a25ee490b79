/* SPDX-License-Identifier: MIT */
/*
 * Prints the events and metrics that this user can count here, and the number of counters.
 *
 * Build: cc list_names.c $(pkg-config --cflags --libs hwtally) -o list_names
 */
#include <stdio.h>

#include <hwtally/hwtally.h>

int main(void)
{
	struct hwt_catalogue *catalogue;
	int counters;

	if (hwt_catalogue_new(NULL, &catalogue) < 0) {
		fprintf(stderr, "%s\n", hwt_error_message());
		return 1;
	}
	for (size_t i = 0; i < hwt_catalogue_size(catalogue); i++) {
		const struct hwt_entry *entry = hwt_catalogue_entry(catalogue, i);

		if (hwt_entry_status(entry) == HWT_STATUS_OK)
			printf("%c %-28s %s\n", hwt_entry_takes_counter(entry) > 0 ? '*' : ' ',
			       hwt_entry_name(entry), hwt_entry_description(entry));
	}

	counters = hwt_catalogue_counters(catalogue, NULL);
	if (counters < 0)
		printf("The number of counters is unknown: %s\n", hwt_error_message());
	else
		printf("* takes a counter. Each CPU has %d that take any event.\n", counters);
	hwt_catalogue_free(catalogue);
	return 0;
}
