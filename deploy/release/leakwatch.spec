# Packs a build of deploy/build-release. That runs on Debian, so no macro of an RPM distribution is used.
%global __os_install_post %{nil}
%global _build_id_links none
%global _binary_payload w9.gzdio

Name: leakwatch
Version: %{leakwatch_version}
Release: 1
Summary: eBPF agent that names the test that leaks
License: MIT AND BSD-3-Clause AND Apache-2.0 AND LGPL-2.1-or-later AND LGPL-3.0-or-later
AutoReqProv: no

%description
leakwatch finds the test runs on a CI host by itself, and watches them from
the kernel. It tells which test took memory, handles, threads or processes
and did not give them back, and it alerts before the host swaps.

%install
DESTDIR=%{buildroot} cmake --install %{leakwatch_build} --prefix /usr >/dev/null
install -D %{buildroot}/usr/share/leakwatch/leakwatch.yaml %{buildroot}/etc/leakwatch/leakwatch.yaml

# $1 is how many versions are installed afterwards.
%post
systemd-sysusers leakwatch.conf 2>/dev/null || groupadd --force --system leakwatch || :
if [ "$1" = 1 ]; then systemctl --quiet enable leakwatch.service 2>/dev/null || :; fi
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload || :
  if [ "$1" = 1 ]; then systemctl start leakwatch.service || :; else systemctl try-restart leakwatch.service || :; fi
fi

%preun
if [ "$1" = 0 ]; then
  if [ -d /run/systemd/system ]; then systemctl stop leakwatch.service || :; fi
  systemctl --quiet disable leakwatch.service 2>/dev/null || :
fi

%postun
if [ -d /run/systemd/system ]; then systemctl daemon-reload || :; fi

%files
%defattr(-, root, root)
%dir /etc/leakwatch
# The settings hold webhook URLs, which are credentials.
%config(noreplace) %attr(0600, root, root) /etc/leakwatch/leakwatch.yaml
/usr/bin/leakwatch
/usr/include/leakwatch.h
/usr/lib/systemd/system/leakwatch.service
/usr/lib/sysusers.d/leakwatch.conf
/usr/share/bash-completion/completions/leakwatch
/usr/share/doc/leakwatch
/usr/share/fish/vendor_completions.d/leakwatch.fish
/usr/share/leakwatch
/usr/share/man/man1/leakwatch.1
/usr/share/zsh/site-functions/_leakwatch
