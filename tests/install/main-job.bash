# shellcheck shell=bash
# What the three ways to install share.
export POLL_SECONDS=1

export PACKAGES
PACKAGES=$(build_dir "$RELEASE")/packages

# The README's last steps.
switch_on() {
	root sh -ec 'cat /usr/share/retryd/plugstack.conf >>/etc/slurm/plugstack.conf
		systemctl enable --now retryd
		systemctl restart slurmd
		retryd check'
}

# shellcheck disable=SC2154 # run_job sets job
main_job_runs() {
	run_job --mem=100M --mem-guard --start-jitter=1s --retry '/jobs/eat.bin 150'
	same "$(attempts "$job" '[.reason, .mem_mb]')" '["OOM",100] ["OK",200]'
	same "$(root ps -o user= -p "$(service pid retryd)")" retryd
}

# The README's build, but unoptimized: the compiler runs under emulation.
build_and_install() {
	root sh -ec "cd $1; ./configure --prefix=/usr --sysconfdir=/etc CFLAGS=-O0 && make -j2 && make install
		systemd-sysusers retryd.conf" >/dev/null
}
