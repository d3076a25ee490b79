/* SPDX-License-Identifier: MIT */
/* as-nobody PROGRAM [ARGUMENT...]: runs it as an ordinary user. busybox's setpriv cannot. */
#include <err.h>
#include <grp.h>
#include <unistd.h>

enum {
	FAILED = 99,
	NOBODY = 65534
};

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(FAILED, "name a program");
	if (setgroups(0, NULL) || setgid(NOBODY) || setuid(NOBODY))
		err(FAILED, "cannot change the user");
	execvp(argv[1], argv + 1);
	err(FAILED, "%s", argv[1]);
}
