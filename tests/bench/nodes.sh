# shellcheck shell=bash
# A simulated month of 1,000 nodes and 200 users, through the product's own scoring. It needs no cluster.

ensure_packages gcc libc6-dev libjansson-dev libglib2.0-dev pkg-config
read -ra libraries < <(pkg-config --cflags --libs glib-2.0 jansson)
mkdir -p "$CHECKOUT_CACHE"
gcc -std=c11 -O2 -D_GNU_SOURCE -I "$TOP" -o "$CHECKOUT_CACHE/nodes" "$TOP"/tests/bench/{nodes,month}.c \
	"$TOP"/rules/nodes/{usual,evidence,score,sighting}.c "$TOP"/common/{error,text}.c \
	-ffunction-sections -Wl,--gc-sections "${libraries[@]}" -lm
# The scoring's constants were chosen with seeds below 20.
(($#)) || set -- 21 22 23 24 25
"$CHECKOUT_CACHE/nodes" "$@"
