# rpmbuild -tb slurm-retryd-VERSION.tar.gz
# A plugin loads only into its own major.minor. A source package is made with no Slurm installed.
%{!?slurm_release: %global slurm_release %(rpm -q --qf '%%{VERSION}\\n' slurm-devel slurm-devel-ohpc | grep -m 1 -oE '^[0-9]+[.][0-9]+' || echo 0)}
%{!?_unitdir: %global _unitdir /usr/lib/systemd/system}
%{!?_sysusersdir: %global _sysusersdir %{dirname:%{dirname:%{_unitdir}}}/sysusers.d}
# The eBPF object is included by the assembler, which link-time optimization does not follow.
%global _lto_cflags %{nil}

Name:           slurm-retryd
Version:        1.0.0
Release:        1.slurm%{slurm_release}%{?dist}
Summary:        Memory guard, staggered starts and retries for Slurm jobs
License:        GPL-2.0-or-later
Source0:        %{name}-%{version}.tar.gz

BuildRequires:  gcc make clang pkgconfig systemd-rpm-macros
BuildRequires:  (slurm-devel or slurm-devel-ohpc)
BuildRequires:  pkgconfig(check) pkgconfig(inih) pkgconfig(jansson) pkgconfig(libbpf) pkgconfig(libcurl)
BuildRequires:  pkgconfig(glib-2.0)
BuildRequires:  pkgconfig(libsystemd) pkgconfig(munge) pkgconfig(smartcols) pkgconfig(sqlite3)
# SchedMD's and EPEL's packages both keep the commands in slurm, the headers in slurm-devel, and
# the plugins in lib64/slurm. EPEL's slurm-libs is required through its library's name.
# OpenHPC's have the same files under other names.
Requires:       ((slurm >= %{slurm_release} with slurm < %{slurm_release}.999) or (slurm-ohpc >= %{slurm_release} with slurm-ohpc < %{slurm_release}.999))
Suggests:       criu
%{?systemd_requires}

%description
A SPANK plugin and a small daemon that cap a job's memory, stagger its start,
tell why it ended, and retry it with the right resource raised.

%prep
%setup -q

%build
%configure --with-systemdsystemunitdir=%{_unitdir} --docdir=%{_docdir}/%{name}
%make_build

%install
%make_install

%check
%make_build check

%post
systemd-sysusers %{_sysusersdir}/retryd.conf || :
%systemd_post retryd.socket retryd.service

%preun
%systemd_preun retryd.socket retryd.service
if [ "$1" = 0 ] && [ -x %{_libexecdir}/retryd/retryd-witness ]; then
    %{_libexecdir}/retryd/retryd-witness off || :
fi

%postun
%systemd_postun_with_restart retryd.service

%files
%license COPYING
%doc %{_docdir}/%{name}
%dir %{_sysconfdir}/retryd
%config(noreplace) %{_sysconfdir}/retryd/retryd.conf
%{_bindir}/retryd
%{_libdir}/slurm/spank_retryd.so
%{_libexecdir}/retryd
%{_datadir}/retryd
%{_datadir}/bash-completion/completions/retryd
%{_datadir}/zsh/site-functions/_retryd
%{_mandir}/man[157]/*retryd*
%{_sysusersdir}/retryd.conf
%{_unitdir}/retryd.service
%{_unitdir}/retryd.socket

%changelog
