/* SPDX-License-Identifier: MIT */
#include "screen/terminal.h"

#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <term.h>
#include <termios.h>
#include <unistd.h>

#include "base/error.h"

enum {
	ESCAPE_DELAY_MS = 50 /* for the rest of a key's sequence */
};

/* What the handler of a fatal signal needs to restore the terminal, since it cannot call curses. */
static volatile sig_atomic_t has_saved_modes;
static struct termios modes;
static char reset_sequence[256];
static size_t reset_sequence_length;

static void restore_and_die(int number)
{
	if (has_saved_modes) {
		ssize_t written = write(STDOUT_FILENO, reset_sequence, reset_sequence_length);

		(void)written;
		tcsetattr(STDOUT_FILENO, TCSANOW, &modes);
	}
	signal(number, SIG_DFL);
	raise(number);
}

static bool is_fatal(int number)
{
	return number != SIGCHLD && number != SIGCONT && number != SIGTSTP && number != SIGTTIN &&
	       number != SIGTTOU && number != SIGURG && number != SIGWINCH;
}

/* "$<5>" asks curses for a delay, and is not for the terminal. */
static void add_sequence(const char *sequence)
{
	for (const char *at = sequence; *at && reset_sequence_length < sizeof(reset_sequence);
	     at++) {
		if (!strncmp(at, "$<", 2) && strchr(at, '>'))
			at = strchr(at, '>');
		else
			reset_sequence[reset_sequence_length++] = *at;
	}
}

static void catch_fatal_signals(void)
{
	const char *const sequences[] = { exit_attribute_mode, keypad_local, cursor_normal,
					  exit_ca_mode };
	struct sigaction ours = { .sa_handler = restore_and_die };

	for (size_t i = 0; i < ARRAY_SIZE(sequences); i++) {
		if (sequences[i])
			add_sequence(sequences[i]);
	}
	/* The signals that the loop reads are blocked, and never come here. */
	sigfillset(&ours.sa_mask);
	for (int number = 1; number < NSIG; number++) {
		struct sigaction present;

		if (is_fatal(number) && !sigaction(number, NULL, &present) &&
		    present.sa_handler == SIG_DFL)
			sigaction(number, &ours, NULL);
	}
}

static int check_description(const char *name)
{
	bool can_address;
	int found;

	if (setupterm(NULL, STDOUT_FILENO, &found) == OK) {
		can_address = cursor_address;
		del_curterm(cur_term);
		return can_address;
	}
	if (found > 0) /* a hardcopy terminal */
		return 0;
	return error_set(ENOENT,
			 "terminfo does not describe the terminal TERM='%s'\n"
			 "try TERM=xterm, install ncurses-term, or stream with --format table",
			 name);
}

int terminal_open(struct curses_terminal *terminal)
{
	const char *name = getenv("TERM");
	int result;

	*terminal = (struct curses_terminal){ .fd = -1, .signal_fd = -1 };
	if (!isatty(STDOUT_FILENO) || !name || !*name)
		return 0;
	result = check_description(name);
	if (result <= 0)
		return result;

	/* Standard input may be the list of events. */
	terminal->keyboard = isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
	if (!terminal->keyboard)
		return 0;
	terminal->fd = epoll_create1(EPOLL_CLOEXEC);
	return terminal->fd < 0 ? error_from_errno("cannot watch the terminal") : 1;
}

static int watch(const struct curses_terminal *terminal, int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	if (epoll_ctl(terminal->fd, EPOLL_CTL_ADD, fd, &event))
		return error_from_errno("cannot watch the terminal");
	return 0;
}

static void do_nothing(int number UNUSED)
{
}

static int catch_signals(struct curses_terminal *terminal)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGWINCH);
	sigaddset(&set, SIGCONT);
	/* Without a handler here, curses would set its own and discard a Ctrl-Z at each update. */
	if (signal(SIGTSTP, do_nothing) == SIG_IGN)
		signal(SIGTSTP, SIG_IGN);
	else
		sigaddset(&set, SIGTSTP);
	sigprocmask(SIG_BLOCK, &set, NULL);

	terminal->signal_fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (terminal->signal_fd < 0)
		return error_from_errno("cannot open a descriptor for signals");
	return watch(terminal, terminal->signal_fd);
}

/* A terminal that is not our controlling one has no foreground, and nothing stops us there. */
static bool is_in_foreground(void)
{
	const pid_t group = tcgetpgrp(STDOUT_FILENO);

	return group < 0 || group == getpgrp();
}

static void follow_size(void)
{
	struct winsize size;

	/* With one column, curses reads before the start of a line. */
	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col)
		resize_term(size.ws_row, size.ws_col > 1 ? size.ws_col : 2);
	clearok(curscr, true);
}

static int start_curses(struct curses_terminal *terminal)
{
	/* Only the encoding and the widths of characters; numbers ignore the locale. */
	setlocale(LC_CTYPE, "");
	terminal->screen = newterm(NULL, stdout, terminal->keyboard);
	if (!terminal->screen)
		return error_set(EIO, "cannot start the screen; stream with --format table");
	catch_fatal_signals();
	cbreak();
	noecho();
	nonl();
	keypad(stdscr, true);
	nodelay(stdscr, true);
	typeahead(-1);
	set_escdelay(ESCAPE_DELAY_MS);
	curs_set(0);
	return 0;
}

int terminal_claim(struct curses_terminal *terminal)
{
	int err = terminal->signal_fd < 0 ? catch_signals(terminal) : 0;

	if (err || terminal->is_held || !is_in_foreground())
		return err;
	has_saved_modes = !tcgetattr(STDOUT_FILENO, &modes);
	if (terminal->screen) {
		/* The user may have changed the modes since, and those are the ones to restore. */
		def_shell_mode();
		doupdate();
	} else {
		err = start_curses(terminal);
	}
	if (err)
		return err;
	terminal->is_held = true;
	follow_size();
	return watch(terminal, fileno(terminal->keyboard));
}

/* After a SIGSTOP, the shell may have the terminal, and to set its modes would stop us again. */
static void release(struct curses_terminal *terminal)
{
	sigset_t set;
	sigset_t before;

	if (!terminal->is_held)
		return;
	sigemptyset(&set);
	sigaddset(&set, SIGTTOU);
	sigprocmask(SIG_BLOCK, &set, &before);
	if (!is_in_foreground())
		def_shell_mode();
	endwin();
	sigprocmask(SIG_SETMASK, &before, NULL);

	has_saved_modes = false;
	epoll_ctl(terminal->fd, EPOLL_CTL_DEL, fileno(terminal->keyboard), NULL);
	terminal->is_held = false;
}

/* Returns when we are continued. */
static void suspend(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGTSTP);
	signal(SIGTSTP, SIG_DFL);
	raise(SIGTSTP);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	sigprocmask(SIG_BLOCK, &set, NULL);
	signal(SIGTSTP, do_nothing);
}

int terminal_serve(struct curses_terminal *terminal)
{
	struct pollfd keyboard = { .fd = fileno(terminal->keyboard) };
	struct signalfd_siginfo info;

	while (read(terminal->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo != SIGWINCH)
			release(terminal);
		else if (terminal->is_held)
			follow_size();
		if (info.ssi_signo == SIGTSTP)
			suspend();
	}
	/* Under nohup, there is no SIGHUP, but there is POLLHUP. */
	return poll(&keyboard, 1, 0) > 0 ? 1 : terminal_claim(terminal);
}

void terminal_close(struct curses_terminal *terminal)
{
	release(terminal);
	if (terminal->screen)
		delscreen(terminal->screen);
	if (terminal->keyboard && terminal->keyboard != stdin)
		fclose(terminal->keyboard);
	if (terminal->signal_fd >= 0)
		close(terminal->signal_fd);
	if (terminal->fd >= 0)
		close(terminal->fd);
}
