# shellcheck shell=bash
# Replays the traces that are named through the product's own estimate. It needs no cluster.

(($#)) || die "name the traces: ./dev bench sizing FILE..."
ensure_packages gcc libc6-dev libjansson-dev
mkdir -p "$CHECKOUT_CACHE"
gcc -std=c11 -O2 -D_GNU_SOURCE -I "$TOP" -o "$CHECKOUT_CACHE/sizing" "$TOP"/tests/bench/sizing.c \
	"$TOP"/rules/sizing/estimate.c "$TOP"/common/{error,text}.c -ljansson
"$CHECKOUT_CACHE/sizing" "$@"
