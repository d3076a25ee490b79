/* SPDX-License-Identifier: MIT */
/* The temperature of each core and package at the end of the span, from hwmon. */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "freq/sensor.h"
#include "kernel/files.h"

enum {
	UNKNOWN = -1,
	NAME_SIZE = 64,
	/* Liquid helium, and more than any chip survives. */
	COLDEST_MILLIDEGREES = -270000,
	HOTTEST_MILLIDEGREES = 250000,
};

/* One hwmon device. Its own number follows the order of probing, and means nothing. */
struct hwmon_chip {
	const char *directory;
	const char *device; /* coretemp.1, 0000:00:19.3, or "" */
	int_vec channels; /* the N of each tempN_label */
	int labelled_package; /* or UNKNOWN */
	int package_channel; /* whose label says so */
	char package_label[NAME_SIZE];
	struct cpu_place place;
};

typedef VEC(struct hwmon_chip) chip_vec;

struct hwmon_search {
	struct freq_context *context;
	const char *driver;
	chip_vec chips;
	place_vec dies;
	struct cpuset packages; /* their ids; at least one */
	channel_vec *found;
};

static void read_label(const struct hwmon_chip *chip, int channel, char label[NAME_SIZE])
{
	file_read(label, NAME_SIZE, "%s/temp%d_label", chip->directory, channel);
}

static bool is_package_label(const char *label, int *id)
{
	return place_scan_id(&label, "Package id ", id) ||
	       place_scan_id(&label, "Physical id ", id);
}

static int list_channels(struct arena *arena, struct hwmon_chip *chip)
{
	string_vec entries = { 0 };
	int err = directory_list(arena, &entries, "%s", chip->directory) == -ENOMEM ? -ENOMEM : 0;

	for (size_t i = 0; !err && i < entries.count; i++) {
		const char *rest = entries.items[i];
		char label[NAME_SIZE];
		int channel;

		if (!place_scan_id(&rest, "temp", &channel) || strcmp(rest, "_label") != 0)
			continue;
		read_label(chip, channel, label);
		if (is_package_label(label, &chip->labelled_package)) {
			chip->package_channel = channel;
			memcpy(chip->package_label, label, sizeof(label));
		}
		err = vec_push(&chip->channels, channel);
	}
	vec_free(&entries);
	return err;
}

static int add_chip(struct hwmon_search *search, const char *entry)
{
	struct machine *machine = &search->context->machine;
	struct hwmon_chip chip = { .labelled_package = UNKNOWN };
	const char *directory =
		arena_printf(&machine->arena, "%s/class/hwmon/%s", machine->sysfs, entry);
	char name[NAME_SIZE];
	char link[PATH_MAX];
	const char *slash;
	bool is_old; /* old kernels have the files in device/ */

	if (!directory)
		return -ENOMEM;
	is_old = file_read(name, sizeof(name), "%s/name", directory) != 0;
	if (is_old)
		file_read(name, sizeof(name), "%s/device/name", directory);
	if (strcmp(name, search->driver) != 0)
		return 0;
	if (file_read_link(link, sizeof(link), "%s/device", directory))
		link[0] = '\0';
	slash = strrchr(link, '/');
	chip.device = arena_strdup(&machine->arena, slash ? slash + 1 : link);
	chip.directory = is_old ? arena_printf(&machine->arena, "%s/device", directory) : directory;
	if (!chip.device || !chip.directory || vec_push(&search->chips, chip))
		return -ENOMEM;
	return list_channels(&machine->arena, vec_last(&search->chips));
}

static int compare_chips(const void *left, const void *right)
{
	const struct hwmon_chip *a = left;
	const struct hwmon_chip *b = right;
	/* PCI addresses are hexadecimal and of one length. */
	const int order = strlen(a->device) == strlen(b->device) ? strcmp(a->device, b->device)
								 : strverscmp(a->device, b->device);

	if (order || a->labelled_package == b->labelled_package)
		return order ? order : strverscmp(a->directory, b->directory);
	return a->labelled_package < b->labelled_package ? -1 : 1;
}

static int add_label(struct kept_file *file, const struct hwmon_chip *chip, int channel,
		     const char *text)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/temp%d_label", chip->directory, channel);
	return kept_file_add_label(file, path, text);
}

/* A hot-plug may renumber coretemp's chips, and on some kernels their channels. */
static int add_thermometer(struct hwmon_search *search, const struct hwmon_chip *chip, int channel,
			   int core, const char *core_label)
{
	struct sensor_channel thermometer = { search->driver, .place = chip->place };
	int err;

	thermometer.place.core = core;
	if (!place_is_wanted(search->context, &thermometer.place))
		return 0;
	thermometer.file = kept_files_add(&search->context->files, "%s/temp%d_input",
					  chip->directory, channel);
	err = thermometer.file ? vec_push(search->found, thermometer) : -ENOMEM;
	if (!err && chip->labelled_package != UNKNOWN)
		err = add_label(thermometer.file, chip, chip->package_channel, chip->package_label);
	if (!err && core_label)
		err = add_label(thermometer.file, chip, channel, core_label);
	return err;
}

/* coretemp: a chip for each die, with a channel for it and for each of its cores */

/* In newer kernels 'Package id N' is a logical die number, which may be no package's id. */
static bool labels_name_packages(const struct hwmon_search *search)
{
	vec_for_each(chip, &search->chips) {
		size_t dies = 0;
		size_t chips = 0;

		vec_for_each(die, &search->dies)
			dies += die->package == chip->labelled_package;
		vec_for_each(other, &search->chips)
			chips += other->labelled_package == chip->labelled_package;
		if (dies != 1 || chips != 1)
			return false;
	}
	return true;
}

/* coretemp.N is the Nth die to have come online. */
static struct cpu_place place_by_device(const struct hwmon_search *search,
					const struct hwmon_chip *chip)
{
	const char *device = chip->device;
	int number = (int)(chip - search->chips.items);
	struct cpu_place place = { .die = PLACE_WHOLE };

	place_scan_id(&device, "coretemp.", &number);
	place.package = number;
	if ((size_t)number < search->dies.count)
		place = search->dies.items[number];
	if (!places_share_a_package(&search->dies))
		place.die = PLACE_WHOLE;
	return place;
}

static int add_coretemp(struct hwmon_search *search, struct hwmon_chip *chip)
{
	int err = 0;

	chip->place = (struct cpu_place){ .package = chip->labelled_package, .die = PLACE_WHOLE };
	if (!labels_name_packages(search))
		chip->place = place_by_device(search, chip);
	for (size_t i = 0; !err && i < chip->channels.count; i++) {
		char label[NAME_SIZE];
		const char *rest = label;
		int id;

		read_label(chip, chip->channels.items[i], label);
		if (is_package_label(label, &id))
			err = add_thermometer(search, chip, chip->channels.items[i], PLACE_WHOLE,
					      NULL);
		else if (place_scan_id(&rest, "Core ", &id))
			err = add_thermometer(search, chip, chip->channels.items[i], id, label);
	}
	return err;
}

/* k10temp: a chip for each node, in the order of PCI addresses. Zen 1 has several in a package. */

static int add_k10temp(struct hwmon_search *search, struct hwmon_chip *chip)
{
	const int_vec *packages = &search->packages.cpus;
	const size_t position = (size_t)(chip - search->chips.items);
	const size_t each = MAX(search->chips.count / packages->count, 1);
	const size_t rank = position / each;
	int chosen = 1; /* Tctl, which old kernels do not label */

	chip->place.package = rank < packages->count ? packages->items[rank] : (int)rank;
	chip->place.die = each > 1 ? (int)(position % each) : PLACE_WHOLE;

	/* Tdie is there only if Tctl has an offset, for fan control. */
	vec_for_each(channel, &chip->channels) {
		char label[NAME_SIZE];

		read_label(chip, *channel, label);
		if (strcmp(label, "Tdie") == 0)
			chosen = *channel;
	}
	return add_thermometer(search, chip, chosen, PLACE_WHOLE, NULL);
}

static int search_driver(struct hwmon_search *search, const string_vec *entries, const char *driver,
			 int (*add)(struct hwmon_search *search, struct hwmon_chip *chip))
{
	int err = 0;

	search->driver = driver;
	for (size_t i = 0; !err && i < entries->count; i++)
		err = add_chip(search, entries->items[i]);
	vec_sort(&search->chips, compare_chips);
	for (size_t i = 0; !err && i < search->chips.count; i++)
		err = add(search, &search->chips.items[i]);
	vec_for_each(chip, &search->chips)
		vec_free(&chip->channels);
	vec_free(&search->chips);
	return err;
}

static int find_thermometers(struct freq_context *context, struct open_sensor *open)
{
	struct hwmon_search search = { .context = context, .found = &open->channels };
	string_vec entries = { 0 };
	int err = directory_list(&context->machine.arena, &entries, "%s/class/hwmon",
				 context->machine.sysfs);

	if (!err)
		err = places_list_dies(context, &search.dies);
	for (size_t i = 0; !err && i < search.dies.count; i++)
		err = cpuset_add(&search.packages, search.dies.items[i].package);
	if (!err)
		err = search_driver(&search, &entries, "coretemp", add_coretemp);
	if (!err)
		err = search_driver(&search, &entries, "k10temp", add_k10temp);
	vec_free(&search.dies);
	cpuset_free(&search.packages);
	vec_free(&entries);
	return err == -ENOMEM ? err : 0;
}

static void read_temperature(struct freq_context *context, struct sensor_channel *thermometer,
			     enum hwt_span span UNUSED, struct hwt_reading *reading)
{
	int64_t value;
	int err = kept_file_read_i64(thermometer->file, &value);

	if (!err && (value < COLDEST_MILLIDEGREES || value > HOTTEST_MILLIDEGREES))
		err = -EBADMSG;
	if (err) {
		const struct caveat caveat = freq_file_caveat(context, thermometer->file, err);

		reading_degrade(reading, caveat.status, caveat.reason);
	} else {
		reading_set_value(reading, (double)value / 1000);
	}
}

const struct sensor temperature_sensor = {
	.column = SENSOR_TEMPERATURE,
	.absence = "hwmon has neither coretemp nor k10temp",
	.remedy = "try 'sudo modprobe coretemp' on Intel, or k10temp on AMD",
	.find = find_thermometers,
	.read = read_temperature,
};
