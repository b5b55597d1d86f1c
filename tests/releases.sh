# shellcheck shell=bash
# ./dev test releases: the Slurm, the kernels and the libraries that sites have, and ./dev test lacks.

run_newest_slurm() {
	stage run_suite 26.05 '--slurm 26.05' "$TOP/tests/cluster" &
	stage run_suite nodes-26.05 '--slurm 26.05 --nodes 2' "$TOP/tests/nodes"
	stage run_suite vm-26.05 '--vm --slurm 26.05' --filter-tags cgroup "$TOP/tests/vm"
	wait
}

run_other_kernel() {
	stage run_suite "$1" "--vm $2" --filter-tags '!needs-runtimes' "$TOP"/tests/vm/{real-use,witness,kernel-parts}.bats
}

run_release_tests() {
	local part
	(($#)) || set -- el8 linux-5.10 arm64 22.05 26.05
	for part; do
		case $part in
		22.05)
			stage run_suite vm-22.05 --vm --filter-tags '!once' "$TOP/tests/vm"
			stage run_suite old-libbpf --vm "$TOP/tests/releases/old-libbpf.bats"
			;;
		26.05) run_newest_slurm ;;
		el8) stage run_bats el8 "$TOP"/tests/releases/{el8,rpm}.bats ;;
		linux-5.10) run_other_kernel linux-5.10 '--kernel 5.10' ;;
		arm64) run_other_kernel arm64 '--slurm 24.11 --kernel arm64' ;;
		*) die "test releases takes el8, linux-5.10, arm64, 22.05 or 26.05, not '$part'" ;;
		esac
	done
}
