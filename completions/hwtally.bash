# SPDX-License-Identifier: MIT
# Completion for bash, with bash-completion. The command itself knows its options and their values.

_hwtally() {
	# shellcheck disable=SC2034 # _init_completion sets them all
	local cur prev words cword
	local answer kind count typed head offer offers=()

	_init_completion -n =:@ || return
	# The words up to the cursor, without their quotes.
	typed=${cur//[\"\'\\]/}
	words=("${words[@]:1:cword-1}" "$typed")
	mapfile -t answer < <("${1/#\~/$HOME}" --complete "${words[@]//[\"\']/}" 2>/dev/null)
	read -r kind count <<<"${answer[0]-}"
	head=${typed:0:count}

	case $kind in
	command)
		# It counts the words as readline does, which parts them at "=" and ":" too.
		head=$(printf %s "${words[@]:0:count}")
		for ((count = 1; ${#head} && count < COMP_CWORD; count++)); do
			offer=${COMP_WORDS[count]}
			head=${head:${#offer}}
		done
		_command_offset "$count"
		return
		;;
	words)
		offers=("${answer[@]:1}")
		offers=("${offers[@]%%$'\t'*}")
		;;
	files | folders | programs)
		compopt -o filenames
		kind=${kind/folders/directories}
		kind=${kind/programs/commands}
		mapfile -t offers < <(compgen "-${kind:0:1}" -- "${typed:count}")
		;;
	pids)
		mapfile -t offers < <(cd /proc && compgen -G "${typed:count}*" -X '*[!0-9]*')
		;;
	esac

	# readline replaces only $2: what follows the last "=", ":" or open quote.
	head=${2//[\"\'\\]/}
	for offer in "${offers[@]}"; do
		offer=${typed:0:count}$offer
		COMPREPLY+=("${offer:${#typed}-${#head}}")
	done
}

complete -F _hwtally hwtally
