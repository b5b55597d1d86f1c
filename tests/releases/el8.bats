#!/usr/bin/env bats
# The compiler and the libraries of RHEL 8, as far as conda-forge has them. No such system is run.
load ../cluster

setup_file() {
	ensure_packages autoconf automake pkg-config clang rpm rpmlint
	# shellcheck source=tests/lint.sh
	. "$TOP/tests/lint.sh"
	ensure_packages "${LINT_PACKAGES[@]}"
	use_conda el8
	export BUILD=$BATS_FILE_TMPDIR/build OTHERS=$BATS_FILE_TMPDIR/others
	mkdir -p "$BUILD" "$OTHERS"
	rsync -a --exclude=/.git --filter=':- .gitignore' "$TOP/" "$BUILD/"
	# Debian's own stand in for the rest. The tests below check which of their functions are used.
	ln -s /usr/include/{slurm,systemd,libsmartcols/libsmartcols.h,ini.h,munge.h,check.h,check_stdint.h} \
		/usr/lib/x86_64-linux-gnu/lib{slurm.so,glib-2.0.so,systemd.so,smartcols.so,inih.so,munge.so,check_pic.a,subunit.so} "$OTHERS/"
}

# newest_version LIBRARY_PREFIX: the latest of its symbol versions that any of our programs needs.
newest_version() { objdump -T "$BUILD"/{retryd,retryd-agent,retryd-mail,retryd-size,spank_retryd.so} | grep -oP "\\b$1\\K[0-9.]+" | sort -V | tail -n 1; }
at_most() { [[ -n $1 && $(printf '%s\n' "$1" "$2" | sort -V | tail -n 1) == "$2" ]] || fail "it needs '$1', and RHEL 8 has $2"; }

@test "it builds with gcc 8 against glibc 2.28, SQLite 3.26 and libcurl 7.61, and the unit tests pass" {
	cd "$BUILD"
	autoreconf --install
	PKG_CONFIG_LIBDIR=$ALSO_BIND/lib/pkgconfig ./configure --enable-werror --without-witness \
		CC="$ALSO_BIND/bin/x86_64-conda-linux-gnu-gcc" CPPFLAGS="-isystem $ALSO_BIND/include -isystem $OTHERS" \
		LDFLAGS="-L$ALSO_BIND/lib -L$OTHERS -Wl,-rpath,$ALSO_BIND/lib,--allow-shlib-undefined" \
		{SYSTEMD,SMARTCOLS,INIH,CHECK,MUNGE}_CFLAGS=' ' SYSTEMD_LIBS=-lsystemd SMARTCOLS_LIBS=-lsmartcols INIH_LIBS=-linih \
		GLIB_CFLAGS="$(pkg-config --cflags glib-2.0)" GLIB_LIBS=-lglib-2.0 MUNGE_LIBS=-lmunge CHECK_LIBS='-lcheck_pic -lsubunit -lrt'
	contains "$("$ALSO_BIND"/bin/x86_64-conda-linux-gnu-gcc -dumpversion)" 8.
	make -s -k V=1 -j "$(nproc)" check || fail "$(grep -h ':[FE]:' tests/unit/unit-tests.log)"
	contains "$(ldd tests/unit/unit-tests)" "$ALSO_BIND/lib/libsqlite3.so"
}

@test "no function is newer than RHEL 8's glibc, systemd or util-linux" {
	at_most "$(newest_version GLIBC_)" 2.28
	at_most "$(newest_version LIBSYSTEMD_)" 239
	at_most "$(newest_version SMARTCOLS_)" 2.31
}

@test "rpmlint finds no fault in the spec" {
	run rpmlint "$TOP/slurm-retryd.spec"
	contains "$output" "1 specfiles checked; 0 errors"
	# The tarball has no address to be fetched from, and rpm has long ignored BuildRoot.
	prints_nothing awk '/: W: / && !/invalid-url Source0|no-buildroot-tag/' <<<"$output"
}
