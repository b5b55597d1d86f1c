# shellcheck shell=bash
# What ./dev needs of the machine that it runs on: packages, a cache, progress lines.

CACHE=${RETRYD_TESTBED_CACHE:-/var/cache/slurm-retryd-testbed}

say() { printf '==> %s\n' "$*" >&2; }

die() {
	printf 'dev: %s\n' "$*" >&2
	exit 2
}

digest() { sha256sum | cut -c 1-12; }

ensure_packages() {
	local package missing=()
	for package; do
		[[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
			missing+=("$package")
	done
	((${#missing[@]})) || return 0
	say "Installing ${missing[*]}"
	quietly apt-get update
	DEBIAN_FRONTEND=noninteractive quietly apt-get install -y --no-install-recommends "${missing[@]}"
}

# Runs a command, and shows its output only if it fails.
quietly() {
	local log status=0
	log=$(mktemp)
	# In the background, so that `set -e` still holds inside a function.
	"$@" </dev/null >"$log" 2>&1 &
	wait $! || status=$?
	((status == 0)) || grep -v "^  CC" "$log" | tail -n 100 >&2
	rm -f "$log"
	return "$status"
}

# build_once PATH MESSAGE COMMAND...: runs COMMAND unless PATH is cached. Safe in parallel.
build_once() {
	local path=$1 message=$2
	shift 2
	mkdir -p "$CACHE"
	(
		flock 9
		[[ -e $path ]] && exit
		say "$message"
		quietly "$@"
	) 9>"$path.lock"
}

# wait_until SECONDS COMMAND...
wait_until() {
	local deadline=$((SECONDS + $1))
	shift
	until "$@"; do
		((SECONDS < deadline)) || return 1
		sleep 0.2
	done
}

# A pid file also holds the start time, so that a reused pid is never signalled.
process_identity() { [[ -e /proc/$1 ]] && echo "$1 $(cut -d ' ' -f 22 "/proc/$1/stat")"; }
