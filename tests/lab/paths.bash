# shellcheck shell=bash disable=SC2034
# What the scripts around the lab share.

SOURCE=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")

# Fetched tools and slow images. It has the same path in the lab, since conda programs embed theirs.
LAB_CACHE=/var/cache/agent-runc-tests

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# A guest runs programs that were built here, so it needs a C library as new as ours.
debian_suite() {
	if grep -qx ID=debian /etc/os-release; then sed -n 's/^VERSION_CODENAME=//p' /etc/os-release; else echo stable; fi
}
