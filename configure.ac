AC_INIT([agent-runc], [0.2.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_SRCDIR([src/util/fail.c])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_LN_S
PKG_PROG_PKG_CONFIG

dnl A static program cannot look names up or load modules, but parts of libraries that we never call would draw that code in.
static_ldflags=-static-pie
for name in dlopen getaddrinfo gethostbyname getnameinfo getprotobyname getprotobynumber getservbyname getservbyname_r; do
  static_ldflags="$static_ldflags -Wl,--wrap=$name,--defsym=__wrap_$name=abort"
done

dnl The runtime is executed twice on every start, so loading shared libraries would be a large part of one.
AC_ARG_ENABLE([static-runtime],
  [AS_HELP_STRING([--disable-static-runtime], [link the runtime to shared libraries, which starts slower])],
  [], [enable_static_runtime=yes])
AS_IF([test "$enable_static_runtime" = yes], [
  PKG_CHECK_MODULES_STATIC([RUNTIME], [libseccomp libcap libselinux libnl-3.0 libmd])
  RUNTIME_LIBS="$RUNTIME_LIBS -lyajl_s"
  RUNTIME_LDFLAGS=$static_ldflags
  dnl Every start copies the program. Packed relocations make it 5% smaller, but an older C library ignores them.
  saved_LDFLAGS=$LDFLAGS
  LDFLAGS="$LDFLAGS -static-pie -Wl,-z,pack-relative-relocs,--fatal-warnings"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <features.h>
#if !__GLIBC_PREREQ(2, 36)
#error
#endif])], [RUNTIME_LDFLAGS="$RUNTIME_LDFLAGS -Wl,-z,pack-relative-relocs"])
  LDFLAGS=$saved_LDFLAGS
], [
  PKG_CHECK_MODULES([RUNTIME], [libseccomp libcap libselinux libnl-3.0 libmd yajl])
  RUNTIME_LDFLAGS=-pie
])
RUNTIME_LIBS="$RUNTIME_LIBS -lm"
AC_SUBST([RUNTIME_LDFLAGS])

PKG_CHECK_MODULES([FUSE], [fuse3 >= 3.11])
PKG_CHECK_MODULES([YAJL], [yajl])

dnl For machines that lack the libraries. Only agent-runc-systemd then needs any, which systemd brings.
AC_ARG_ENABLE([static-gateway], [AS_HELP_STRING([--enable-static-gateway], [link the gateway statically too])])
AS_IF([test "$enable_static_gateway" = yes], [
  PKG_CHECK_MODULES_STATIC([GATEWAY], [libevent_core libcares libseccomp libcap])
  PKG_CHECK_MODULES_STATIC([TLS], [libevent_openssl openssl >= 3])
  GATEWAY_LIBS="$GATEWAY_LIBS -lyajl_s"
  GATEWAY_LDFLAGS=$static_ldflags
], [
  PKG_CHECK_MODULES([GATEWAY], [libevent_core libcares libseccomp libcap yajl])
  PKG_CHECK_MODULES([TLS], [libevent_openssl openssl >= 3])
  GATEWAY_LDFLAGS=-pie
])
AC_SUBST([GATEWAY_LDFLAGS])

dnl A sanitizer cannot be linked statically.
AS_CASE([$CFLAGS], [*-fsanitize=*], [BRIDGE_LDFLAGS=-pie], [BRIDGE_LDFLAGS=-static-pie])
AC_SUBST([BRIDGE_LDFLAGS])

dnl Debian 12 and Ubuntu 24.04 ship llhttp only as source, in the package node-llhttp.
AC_ARG_VAR([LLHTTP_SOURCE], [a directory with llhttp's api.c, http.c and llhttp.c, to compile in place of the library])
AS_IF([test -z "$LLHTTP_SOURCE"],
  [PKG_CHECK_MODULES([LLHTTP], [libllhttp >= 8.1], [], [LLHTTP_SOURCE=/usr/share/llhttp])])
AM_CONDITIONAL([LLHTTP_FROM_SOURCE], [test -n "$LLHTTP_SOURCE"])
AM_COND_IF([LLHTTP_FROM_SOURCE], [
  AS_IF([test ! -f "$LLHTTP_SOURCE/llhttp.c"],
    [AC_MSG_ERROR([llhttp is missing; install libllhttp-dev, llhttp-devel or node-llhttp, or set LLHTTP_SOURCE])])
  dnl The header's place in a release of llhttp, and in Debian's package.
  LLHTTP_CFLAGS="-isystem $LLHTTP_SOURCE/../include -isystem $LLHTTP_SOURCE/../include/llhttp"
  LLHTTP_LIBS=
])

PKG_CHECK_MODULES([SYSTEMD], [libsystemd])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_NOTICE([cmocka is missing: "make check" will not build])])

dnl The manual is written by a program that is built with the rest.
AC_ARG_VAR([EMULATOR], [in a cross-build, what runs the host's programs, such as qemu-aarch64])
AM_CONDITIONAL([MANUAL], [test "$cross_compiling" = no || test -n "$EMULATOR"])
AM_COND_IF([MANUAL], [], [AC_MSG_NOTICE([without EMULATOR, a cross-build makes no man pages])])

dnl Podman reads /etc whatever our prefix is, but a private prefix must not write there.
AC_ARG_WITH([podman-conf-dir],
  [AS_HELP_STRING([--with-podman-conf-dir=DIR], [where the drop-in that registers the runtime with Podman goes])],
  [podmanconfdir=$withval],
  [AS_CASE([$prefix], [NONE|/usr|/usr/local], [podmanconfdir=/etc], [podmanconfdir='${sysconfdir}'])
   podmanconfdir=$podmanconfdir/containers/containers.conf.d])
AC_SUBST([podmanconfdir])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
