/* SPDX-License-Identifier: MIT */
/*
 * Checked number parsing that ignores the locale. Each function returns 0, -EINVAL or -ERANGE,
 * and sets no message, since only the caller knows what the number was for.
 */
#pragma once

#include <locale.h>
#include <stdbool.h>
#include <stdint.h>

/* For @base: decimal, or hexadecimal after "0x". A leading zero never means octal. */
enum {
	NUMBER_DECIMAL_OR_HEX = 0
};

/* These read a number at *@cursor, and on success move the cursor past it. */
int number_scan_u64(const char **cursor, unsigned int base, uint64_t *value);
int number_scan_i64(const char **cursor, int64_t *value);
int number_scan_double(const char **cursor, double *value); /* never NaN or infinite */

/* These want the whole of @text to be the number. A failure leaves @value alone. */
int number_parse_u64(const char *text, unsigned int base, uint64_t *value);
int number_parse_int(const char *text, int least, int most, int *value);
int number_parse_double(const char *text, double *value);

/* A number that may end in K, M, G or T, or in KiB and so on. All are powers of 1024. */
int number_parse_size(const char *text, double *value);

/*
 * A length of time, such as "500ms", "1.5s" or "2h". A number without a unit counts @bare_ns, and
 * is refused if that is 0.
 */
int number_parse_duration(const char *text, uint64_t bare_ns, uint64_t *ns);

locale_t number_c_locale(void);
