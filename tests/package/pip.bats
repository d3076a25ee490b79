#!/usr/bin/env bats
# SPDX-License-Identifier: MIT
# The Python package as pip installs it, with no package index. $PYTHONS lists the interpreters
# that get the wheel. Each needs pytest, pandas and IPython.

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	TOP=$(realpath "$BATS_TEST_DIRNAME/../..")
	export PIP_NO_INDEX=1 PIP_NO_CACHE_DIR=1
	unset PYTHONPATH
}

# install_with PYTHON PIP_ARGUMENT...: into ./venv
install_with() {
	"$1" -m venv --clear --system-site-packages venv
	venv/bin/python -m pip install --quiet "${@:2}"
}

run_examples() {
	(cd "$TOP" && tar -cf - docs/guides/python.md tests/python/test_manual.py) | tar -xf -
	[[ $(venv/bin/python -c 'import hwtally; print(hwtally.__file__)') == "$PWD"/venv/* ]]
	venv/bin/python -m pytest -q tests/python/test_manual.py
}

@test "the wheel installs with no compiler, and runs the manual's examples, on each Python" {
	for python in ${PYTHONS:-/usr/bin/python3}; do
		CC=false install_with "$python" "$TOP"/build-package/dist/*-abi3-*.whl
		run_examples
	done
}

@test "the wheel states both licences, and holds their texts" {
	python3 -m zipfile --extract "$TOP"/build-package/dist/*-abi3-*.whl wheel
	grep '^License: MIT.*GPL-2.0-or-later' wheel/*.dist-info/METADATA
	grep -r 'Permission is hereby granted' wheel/*.dist-info
	grep -r 'GNU GENERAL PUBLIC LICENSE' wheel/*.dist-info
}

@test "the last commit installs from a git URL, in pip's isolated build" {
	install_with /usr/bin/python3 --find-links /usr/share/python-wheels "git+file://$TOP"
	run_examples
}

@test "a checkout installs without isolation, and git sees no new file in it" {
	git clone --quiet "$TOP" checkout
	install_with /usr/bin/python3 --no-build-isolation ./checkout
	[[ -z $(git -C checkout status --porcelain) && ! -e checkout/build ]]
	rm -rf checkout
	run_examples
}
