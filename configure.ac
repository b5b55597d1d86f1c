AC_PREREQ([2.69])
AC_INIT([slurm-retryd], [1.0.0])
AC_CONFIG_SRCDIR([plugin/spank.c])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_CANONICAL_HOST
AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_SED
PKG_PROG_PKG_CONFIG

PKG_CHECK_MODULES([JANSSON], [jansson >= 2.13])
PKG_CHECK_MODULES([SYSTEMD], [libsystemd >= 239])
PKG_CHECK_MODULES([GLIB], [glib-2.0 >= 2.56])
dnl Its own headers are not held to our warnings, and we use nothing that RHEL 8 lacks.
GLIB_CFLAGS="`echo " $GLIB_CFLAGS" | sed 's/ -I/ -isystem /g'` \
-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_56 -DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_56"
PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.24])
PKG_CHECK_MODULES([INIH], [inih])
PKG_CHECK_MODULES([MUNGE], [munge])
PKG_CHECK_MODULES([SMARTCOLS], [smartcols >= 2.31])
PKG_CHECK_MODULES([CURL], [libcurl >= 7.56])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([exp2], [m])
PKG_CHECK_MODULES([CHECK], [check >= 0.12], [have_check=yes],
    [AC_MSG_WARN([the Check library is missing, so "make check" will fail])])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

AC_ARG_WITH([slurm],
    [AS_HELP_STRING([--with-slurm=PREFIX], [build for the Slurm installed under PREFIX])],
    [], [with_slurm=yes])
SLURM_LIBS=-lslurm
AS_CASE([$with_slurm],
    [yes], [],
    [no], [AC_MSG_ERROR([slurm-retryd cannot be built without Slurm])],
    [AS_IF([test ! -r "$with_slurm/include/slurm/spank.h"],
        [AC_MSG_ERROR([--with-slurm: there is no $with_slurm/include/slurm/spank.h])])
     SLURM_CFLAGS="-isystem $with_slurm/include"
     AS_IF([test "$with_slurm/include" -ef /usr/include], [SLURM_CFLAGS=], [
        slurm_libdir=
        for dir in "$with_slurm/lib/`$CC -print-multiarch`" "$with_slurm/lib" "$with_slurm/lib64"; do
            AS_IF([test -r "$dir/libslurm.so"], [slurm_libdir=$dir])
        done
        AS_IF([test -z "$slurm_libdir"],
            [AC_MSG_ERROR([--with-slurm: there is no libslurm.so in $with_slurm/lib or lib64])])
        SLURM_LIBS="-L$slurm_libdir -Wl,-rpath,$slurm_libdir -lslurm"])])
AC_SUBST([SLURM_CFLAGS])
AC_SUBST([SLURM_LIBS])

saved_CPPFLAGS=$CPPFLAGS saved_LIBS=$LIBS
CPPFLAGS="$SLURM_CFLAGS $CPPFLAGS" LIBS="$SLURM_LIBS $LIBS"
AC_MSG_CHECKING([for Slurm 22.05 or later])
AC_LINK_IFELSE([AC_LANG_PROGRAM([[
#include <slurm/slurm.h>
#include <slurm/spank.h>
#if SLURM_VERSION_NUMBER < SLURM_VERSION_NUM(22, 5, 0)
#error too old
#endif
]], [[slurm_init(0);]])],
    [AC_MSG_RESULT([yes])],
    [AC_MSG_ERROR([not found: install libslurm-dev or slurm-devel, or give --with-slurm=PREFIX])])
CPPFLAGS=$saved_CPPFLAGS LIBS=$saved_LIBS

AC_ARG_WITH([witness],
    [AS_HELP_STRING([--without-witness], [leave out the kernel's witness of refused allocations])],
    [], [with_witness=check])
AC_ARG_VAR([CLANG], [the compiler for the witness, which is an eBPF program])
have_witness=no
AS_IF([test "$with_witness" != no], [
    AC_CHECK_PROGS([CLANG], [clang])
    PKG_CHECK_MODULES([BPF], [libbpf >= 0.3], [have_witness=yes], [:])
    AS_IF([test "$have_witness" = yes && $PKG_CONFIG --exists 'libbpf < 1.0'],
        [AC_MSG_WARN([this libbpf cannot read the BTF of Linux 6, so on such a node --mem-guard would
fall back to ulimit. For those, build against libbpf 1.0: see "The kernel" in docs/install.md])])
    AS_CASE([$CLANG,$host_cpu],
        [?*,x86_64], [BPF_TARGET_CFLAGS=-DFOR_X86_64],
        [?*,aarch64], [BPF_TARGET_CFLAGS=-DFOR_AARCH64],
        [have_witness=no])
    dnl Debian keeps the kernel's headers for each processor in a folder of their own.
    AC_SUBST([BPF_TARGET_CFLAGS], ["$BPF_TARGET_CFLAGS -idirafter /usr/include/$host_cpu-linux-gnu"])
    AS_CASE([$have_witness,$with_witness],
        [no,yes], [AC_MSG_ERROR([the witness needs clang, libbpf 0.3, and x86-64 or arm64])],
        [no,*], [AC_MSG_WARN([no witness is built: it needs clang, libbpf 0.3, and x86-64 or arm64])])])
AM_CONDITIONAL([HAVE_WITNESS], [test "$have_witness" = yes])

AC_ARG_WITH([systemdsystemunitdir],
    [AS_HELP_STRING([--with-systemdsystemunitdir=DIR], [where unit files go @<:@PREFIX/lib/systemd/system@:>@])],
    [], [with_systemdsystemunitdir='${prefix}/lib/systemd/system'])
AC_SUBST([unitdir], [$with_systemdsystemunitdir])

WARNING_CFLAGS="-Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wno-format-nonliteral \
-Wstrict-prototypes -Wvla -Wno-missing-field-initializers"
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make warnings errors])])
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AC_CONFIG_HEADERS([config.h])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
