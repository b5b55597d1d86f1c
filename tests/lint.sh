# shellcheck shell=bash
# The linters, over all code. The compiler's strict warnings are errors in every test build.

LINT_PACKAGES=(rsync clang-format clang-tidy shellcheck flake8 mypy check
	libslurm-dev libjansson-dev libsystemd-dev libsqlite3-dev libinih-dev libbpf-dev libmunge-dev
	libglib2.0-dev libsmartcols-dev libcurl4-openssl-dev)

# Lists the project's files whose names match, whether or not this is a git checkout.
project_files() {
	rsync -r --list-only --exclude=/.git --filter=':- .gitignore' "$TOP/" |
		awk '/^-/ { print $5 }' | grep -E "$1"
}

shell_files() {
	project_files '\.(sh|bash|bats)$'
	project_files '(^|/)[^./]+$' | xargs grep -lE '^#!.*(bash|/sh)$|^# shellcheck shell='
}

# Prints "FILE HEADER" for each include of one of the product's own headers.
list_includes() {
	project_files '^(agent|bpf|cli|common|daemon|mail|plugin|restore|rules|slurm)/.*\.[ch]$' |
		xargs grep -oP '^#include "\K[^"]+' | tr : ' '
}

# Reads such lines. A folder may include only the folders of its row.
check_include_direction() {
	awk 'BEGIN {
		may["cli"] = may["daemon"] = "rules slurm common"
		may["agent"] = "rules slurm bpf common"
		may["plugin"] = may["restore"] = may["mail"] = may["slurm"] = may["bpf"] = may["rules"] = "common"
	}
	{ split($1, from, "/"); split($2, to, "/") }
	from[1] != to[1] && !index(" " may[from[1]] " ", " " to[1] " ") { print $1 " may not include " $2; bad = 1 }
	END { exit bad || !NR }'
}

# Reads such lines. A module is a .c file with its header, and a subfolder also counts as one.
check_include_cycles() {
	sed -E 's/\.[ch]( |$)/\1/g; p; s|([^ /]+/[^ /]+/)[^ ]+|\1|g' | tsort >/dev/null
}

check_includes() {
	list_includes | check_include_direction && list_includes | check_include_cycles || return
	# Each check must be able to fail.
	! check_include_direction <<<'rules/a.c slurm/b.h' >/dev/null &&
		! check_include_cycles <<<$'cli/a/x.c cli/b/y.h\ncli/b/z.c cli/a/w.h' 2>/dev/null
}

without_counts() { grep -v 'warnings\? generated' || true; }

run_linters() {
	ensure_packages "${LINT_PACKAGES[@]}"
	cd "$TOP" || return
	local status=0
	say "Linting: includes, clang-format, shellcheck, flake8, mypy"
	check_includes || status=1
	project_files '\.(c|h|cpp)$' | xargs clang-format --dry-run --Werror || status=1
	shell_files | xargs shellcheck --external-sources || status=1
	project_files '\.py$' | xargs flake8 --max-line-length 100 || status=1
	project_files '^etc/.*\.py$' | xargs mypy --strict --cache-dir=/dev/null || status=1
	say "Linting: clang-tidy"
	clang-tidy --quiet --checks=-performance-no-int-to-ptr bpf/witness.bpf.c -- \
		-target bpf -DFOR_X86_64 -I. -idirafter /usr/include/x86_64-linux-gnu 2>&1 | without_counts || status=1
	project_files '\.c$' | grep -v '\.bpf\.c$' | xargs -P "$(nproc)" -I FILE clang-tidy --quiet FILE -- \
		-std=c11 -I. -isystem /usr/include/libsmartcols -isystem /usr/include/glib-2.0 \
		-isystem /usr/lib/*/glib-2.0/include -D_GNU_SOURCE -DPACKAGE_VERSION='""' \
		-DAGENT_PATH='"/a"' -DPLUGIN_PATH='"/p"' -DCONFIG_PATH='"/c"' \
		-DWITNESS_PATH='"/w"' -DSIZE_PATH='"/s"' -DRESTORE_PATH='"/r"' -DSIGNATURES_PATH='"/g"' -DSOURCE_FOLDER='"."' 2>&1 |
		without_counts || status=1
	return "$status"
}
