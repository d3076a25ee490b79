#compdef hwtally
# SPDX-License-Identifier: MIT
# Completion for zsh. The command itself knows its options and their values.

local -a answer offers
local kind count offer

answer=(${(f)"$(${(Q)~words[1]} --complete "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)"})
kind=${answer[1]% *}
count=${answer[1]#* }

if [[ $kind == command ]]; then
	shift $((count + 1)) words
	((CURRENT -= count + 1))
	_normal
	return
fi

((count)) && compset -p $count
case $kind in
words)
	for offer in $answer[2,-1]; do
		offer=${${${offer//\\/\\\\}//:/\\:}/$'\t'/:}
		offers+=(${offer%:})
	done
	# The space after a name goes again if a comma continues the list.
	_describe -t values hwtally offers -S ' ' -r ', '
	;;
files) _files ;;
folders) _files -/ ;;
programs) _command_names -e || _files -g '*(-*)' ;;
pids) _pids ;;
esac
