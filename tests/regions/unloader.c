/* SPDX-License-Identifier: MIT */
/* unloader PLUGIN: a thread calls its work(), and ends only after it was unloaded. Then a fork. */
#include <dlfcn.h>
#include <err.h>
#include <pthread.h>
#include <unistd.h>

static void *use_and_unload(void *path)
{
	void *plugin = dlopen(path, RTLD_NOW);
	int (*work)(void) = plugin ? (int (*)(void))dlsym(plugin, "work") : NULL;

	if (!work || work() || dlclose(plugin))
		errx(1, "the plug-in failed");
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	return argc != 2 || pthread_create(&thread, NULL, use_and_unload, argv[1]) ||
	       pthread_join(thread, NULL) || fork() < 0;
}
