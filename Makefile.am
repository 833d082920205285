# Each directory lists its own files in a local.am.

AM_CPPFLAGS = -D_GNU_SOURCE -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 -iquote $(srcdir) -iquote $(srcdir)/src \
	-DBINDIR='"$(bindir)"' -DSYSCONFDIR='"$(sysconfdir)"' -DPKGDATADIR='"$(pkgdatadir)"' -DPKGLIBEXECDIR='"$(pkglibexecdir)"'
AM_CFLAGS = -std=c11 -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wmissing-prototypes -Wvla \
	-fPIE -fstack-protector-strong -fstack-clash-protection -ffunction-sections -fdata-sections \
	-fno-asynchronous-unwind-tables \
	$(RUNTIME_CFLAGS) $(FUSE_CFLAGS)
AM_LDFLAGS = -Wl,-z,relro,-z,now,-z,noexecstack,--gc-sections

# Everything but the programs' entry points, so that helpers and unit tests link what they use.
noinst_LIBRARIES = libruntime.a
ARFLAGS = cr
libruntime_a_SOURCES =

bin_PROGRAMS =
pkglibexec_PROGRAMS =
check_PROGRAMS =
TESTS = $(check_PROGRAMS)
LDADD = libruntime.a $(RUNTIME_LIBS) $(CMOCKA_LIBS)
EXTRA_DIST = autogen.sh LICENSE
CLEANFILES =

include src/util/local.am
include src/net/local.am
include libocispec/local.am
include src/linux/local.am
include src/linux/mount/local.am
include src/seccomp/local.am
include src/firewall/local.am
include src/cgroup/local.am
include src/audit/local.am
include src/git/local.am
include src/project/local.am
include src/project/view/local.am
include src/project/undo/local.am
include src/container/local.am
include src/sandbox/local.am
include src/policy/local.am
include src/jail/local.am
include src/vm/local.am
include src/setup/local.am
include src/doctor/local.am
include src/cli/local.am
include src/gateway/local.am
include src/why/local.am
include man/local.am
include src/bridge/local.am
include contrib/local.am
include tests/local.am
