# shellcheck shell=bash
# The linters, over all code. The compiler's strict warnings are errors in every test build.

LINT_PACKAGES=(rsync clang-format clang-tidy shellcheck flake8 mypy check
	libslurm-dev libjansson-dev libsystemd-dev libsqlite3-dev libinih-dev libbpf-dev libmunge-dev)

# Lists the project's files whose names match, whether or not this is a git checkout.
project_files() {
	rsync -r --list-only --exclude=/.git --filter=':- .gitignore' "$TOP/" |
		awk '/^-/ { print $5 }' | grep -E "$1"
}

shell_files() {
	project_files '\.(sh|bash|bats)$'
	project_files '(^|/)[^./]+$' | xargs grep -lE '^#!.*(bash|/sh)$|^# shellcheck shell='
}

without_counts() { grep -v 'warnings\? generated' || true; }

run_linters() {
	ensure_packages "${LINT_PACKAGES[@]}"
	cd "$TOP" || return
	local status=0
	say "Linting: clang-format, shellcheck, flake8, mypy"
	project_files '\.(c|h|cpp)$' | xargs clang-format --dry-run --Werror || status=1
	shell_files | xargs shellcheck --external-sources || status=1
	project_files '\.py$' | xargs flake8 --max-line-length 100 || status=1
	project_files '^etc/.*\.py$' | xargs mypy --strict --cache-dir=/dev/null || status=1
	say "Linting: clang-tidy"
	clang-tidy --quiet --checks=-performance-no-int-to-ptr bpf/witness.bpf.c -- \
		-target bpf -I. -idirafter /usr/include/x86_64-linux-gnu 2>&1 | without_counts || status=1
	project_files '\.c$' | grep -v '\.bpf\.c$' | xargs -P "$(nproc)" -I FILE clang-tidy --quiet FILE -- \
		-std=c11 -I. -D_GNU_SOURCE -DPACKAGE_VERSION='""' \
		-DAGENT_PATH='"/a"' -DPLUGIN_PATH='"/p"' -DCONFIG_PATH='"/c"' \
		-DWITNESS_PATH='"/w"' 2>&1 |
		without_counts || status=1
	return "$status"
}
