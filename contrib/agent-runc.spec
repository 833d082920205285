# rpmbuild -tb agent-runc-VERSION.tar.gz
# The static runtime starts faster, but needs static libraries that few RPM distributions package.
%bcond_with static

Name:           agent-runc
Version:        0.2.0
Release:        1%{?dist}
Summary:        OCI runtime that makes a container safe for a coding agent
License:        Apache-2.0
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64

BuildRequires:  gcc git-core glibc-static make pkgconfig(libllhttp)
BuildRequires:  pkgconfig(cmocka) pkgconfig(libcap) pkgconfig(libcares) pkgconfig(libevent_core)
BuildRequires:  pkgconfig(libevent_openssl) pkgconfig(libnl-3.0) pkgconfig(libseccomp) pkgconfig(libselinux)
BuildRequires:  pkgconfig(fuse3) pkgconfig(libmd) pkgconfig(libsystemd) pkgconfig(openssl) pkgconfig(yajl)

%description
Podman, Docker and Kubernetes select agent-runc in place of runc. By default a
container then has a read-only root, a writable project, no way out to the
network and no capabilities. agent-jail gives a command the same sandbox with
no engine or image.

%prep
%autosetup

%build
%configure --docdir=%{_docdir}/%{name} %{!?with_static:--disable-static-runtime}
%make_build

%install
%make_install
install -m 644 README.md CHANGELOG.md SECURITY.md docs/* %{buildroot}%{_docdir}/%{name}

%check
%make_build check

%files
%license LICENSE
%config(noreplace) %{_sysconfdir}/containers/containers.conf.d/10-%{name}.conf
%{_bindir}/agent-*
%{_libexecdir}/%{name}
%{_datadir}/%{name}
%{_datadir}/bash-completion/completions/agent-*
%{_datadir}/zsh/site-functions/_%{name}
%{_docdir}/%{name}
%{_mandir}/man?/agent-*
