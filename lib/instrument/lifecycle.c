/* SPDX-License-Identifier: MIT */
#include "instrument/lifecycle.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t fork_once = PTHREAD_ONCE_INIT;
static _Thread_local bool holds_lock;
static int fork_error;

/* All these are under the lock. */
static int holders_errno;
static int holders_cancel_state;
static struct lifecycle_client *clients;
static pthread_key_t thread_key;
static bool has_thread_key;
static bool has_ended;
static pid_t process;

static void begin_child(void)
{
	process = getpid();
	for (struct lifecycle_client *client = clients; client; client = client->next) {
		if (client->begin_child)
			client->begin_child();
	}
	lifecycle_unlock();
}

static void watch_forks(void)
{
	fork_error = pthread_atfork(lifecycle_lock, lifecycle_unlock, begin_child);
}

void lifecycle_lock(void)
{
	const int saved = errno;
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	pthread_once(&fork_once, watch_forks);
	holds_lock = true;
	pthread_mutex_lock(&lock);
	holders_errno = saved;
	holders_cancel_state = cancel_state;
}

void lifecycle_unlock(void)
{
	const int saved = holders_errno;
	const int cancel_state = holders_cancel_state;

	pthread_mutex_unlock(&lock);
	holds_lock = false;
	pthread_setcancelstate(cancel_state, NULL);
	errno = saved;
}

static void end_thread(UNUSED void *value)
{
	lifecycle_lock();
	for (struct lifecycle_client *client = clients; client; client = client->next) {
		if (client->end_thread)
			client->end_thread();
	}
	lifecycle_unlock();
}

/* The lowest priority runs last, so the program's own destructors can still be measured. */
__attribute__((destructor(101))) static void end_process(void)
{
	/* A signal's handler may call exit() from the middle of our own work. */
	if (holds_lock || !__atomic_load_n(&clients, __ATOMIC_RELAXED))
		return;
	lifecycle_lock();
	/* A child of clone() or _Fork() ran no atfork handler, and holds its parent's state. */
	for (struct lifecycle_client *client = clients; client; client = client->next) {
		if (client->end_process && process == getpid())
			client->end_process();
	}
	/* After dlclose(), a thread that ends would call code that is gone. */
	if (has_thread_key)
		pthread_key_delete(thread_key);
	has_ended = true;
	lifecycle_unlock();
}

int lifecycle_watch(struct lifecycle_client *client)
{
	int code = fork_error;

	if (has_ended)
		return error_set(ESHUTDOWN, "the program is exiting, and measuring has ended");
	if (!code && !has_thread_key) {
		code = pthread_key_create(&thread_key, end_thread);
		has_thread_key = !code;
		process = getpid();
	}
	if (!code)
		code = pthread_setspecific(thread_key, &thread_key);
	if (code)
		return error_set(code, "cannot follow the program's threads: %s", error_text(code));
	if (!client->has_joined) {
		client->has_joined = true;
		client->next = clients;
		__atomic_store_n(&clients, client, __ATOMIC_RELAXED);
	}
	return 0;
}

static char first_directory[PATH_MAX];
static int first_directory_error;

static void find_first_directory(void)
{
	const int saved = errno;

	if (!getcwd(first_directory, sizeof(first_directory)))
		first_directory_error = errno;
	errno = saved;
}

/* In a static link, one of the program's own constructors may still come first. */
__attribute__((constructor(101))) static void note_first_directory(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, find_first_directory);
}

const char *environment_get(const char *name)
{
	const char *value = secure_getenv(name);

	return value && *value ? value : NULL;
}

int environment_anchor(struct text *absolute, const char *path, bool is_pattern)
{
	note_first_directory();
	if (path[0] != '/') {
		if (first_directory_error)
			return error_set(first_directory_error,
					 "cannot find the directory of %s: %s; give its whole path",
					 path, error_text(first_directory_error));
		for (const char *at = first_directory; *at; at++)
			text_add_repeated(absolute, *at, is_pattern && *at == '%' ? 2 : 1);
		if (first_directory[1])
			text_add_char(absolute, '/');
	}
	text_add(absolute, path);
	return text_check(absolute);
}
