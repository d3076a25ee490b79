# SPDX-License-Identifier: MIT
# Drives the command on a real terminal: an interactive shell in a tmux server of the case's own.

# shellcheck disable=SC2016,SC2034,SC2119,SC2120,SC2154

teardown() {
	[[ -z ${SHELL_PID-} ]] || kill_tree "$SHELL_PID"
	[[ ! -S $SCRATCH/tmux ]] || terminal kill-server 2>/dev/null || true
	common_teardown
}

terminal() {
	LC_ALL=C.UTF-8 tmux -u -S "$SCRATCH/tmux" -f /dev/null "$@" 3>&-
}

# open_terminal [COLUMNS LINES]. dash, unlike bash, leaves the modes as a program left them.
open_terminal() {
	need_program tmux
	need_program dash
	terminal new-session -d -x "${1:-100}" -y "${2:-24}" -c "$SCRATCH" \
		env --default-signal -u NO_COLOR -u ENV -u COLUMNS -u LINES TERM=screen \
		LC_ALL=C.UTF-8 "${AS[@]}" dash -i
	SHELL_PID=$(pane '#{pane_pid}')
	enter 'ulimit -c 0; echo before-$((6 * 7))'
	sees '^(. )?before-42'
	MODES=$(modes)
}

pane() {
	terminal display-message -p "$1"
}

modes() {
	stty -g -F "$(pane '#{pane_tty}')"
}

press() {
	terminal send-keys "$@"
}

enter() {
	terminal send-keys -l "$1" \; send-keys Enter
}

resize() {
	terminal resize-window -x "$1" -y "$2"
	eventually has_size "$2 $1"
}

has_size() {
	[[ $(stty -F "$(pane '#{pane_tty}')" size) == "$1" ]]
}

screen() {
	terminal capture-pane -p "$@"
}

# shows [!]REGEX...: the screen has lines that match these, in this order, and none that match a !.
shows() {
	local all rest pattern found
	all=$(screen)
	rest=$all
	for pattern; do
		if [[ $pattern == '!'* ]]; then
			! LC_ALL=C.UTF-8 grep -qE -- "${pattern:1}" <<<"$all" || return
		else
			found=$(LC_ALL=C.UTF-8 grep -nE -m 1 -- "$pattern" <<<"$rest") || return
			rest=$(tail -n "+$((${found%%:*} + 1))" <<<"$rest")
		fi
	done
}

sees() {
	eventually shows "$@" || fail "$(screen)"
}

# type_top ARGUMENT...: has the shell run `top`, with the variables in $WITH, and sets TOP.
type_top() {
	rm -f top.pid
	{
		echo 'echo $$ >top.pid'
		printf 'exec env %s ' "${WITH-}"
		printf '%q ' "$HWTALLY" top -I 50 "$@"
	} >top.sh
	enter "bash top.sh ${AFTER-}"
	eventually test -s top.pid
	TOP=$(<top.pid)
}

start_top() {
	type_top "$@"
	sees 'hwtally top +(rates|totals)'
}

is_restored() {
	[[ $(pane '#{alternate_on}#{cursor_flag}#{keypad_cursor_flag}') == 010 && $(modes) == "$MODES" ]]
}

# ends_with STATUS: `top` ends, and leaves the terminal as it found it.
ends_with() {
	eventually has_ended "$TOP"
	eventually is_restored
	enter "echo status-of-$TOP=\$?"
	sees "status-of-$TOP=$1\$"
}
