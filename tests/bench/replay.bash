# shellcheck shell=bash
# Builds a program of this folder with the product's own rules for sizing, and runs it.

# replay NAME ARGUMENT...
replay() {
	ensure_packages gcc libc6-dev libjansson-dev
	mkdir -p "$CHECKOUT_CACHE"
	gcc -std=c11 -O2 -D_GNU_SOURCE -I "$TOP" -o "$CHECKOUT_CACHE/$1" "$TOP"/tests/bench/{"$1",replay}.c \
		"$TOP"/rules/sizing/{estimate,ladder,suggestion}.c "$TOP"/common/{error,fields,text}.c \
		-ffunction-sections -Wl,--gc-sections -ljansson -lm
	"$CHECKOUT_CACHE/$1" "${@:2}"
}
