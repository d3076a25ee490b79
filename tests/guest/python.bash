# SPDX-License-Identifier: MIT
# For the scenarios that have the package python3, and with it hwtally's.

# python: runs standard input in the guest. A warning is an error there, unless it is expected.
python() {
	guest python3 -W error -c "$(cat)"
}
