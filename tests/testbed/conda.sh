# shellcheck shell=bash
# Programs that are too large for the cluster's own image, or that only conda-forge has.

declare -gA CONDA_PACKAGES=(
	[tools]='dask-jobqueue rechunker zarr=2 r-mirai r-crew r-targets submitit'
	[el8]='gcc_linux-64=8.5 sysroot_linux-64=2.28 sqlite=3.26 libcurl=7.61 jansson=2.14'
	[nvml]=cuda-nvml-dev
	[clang]='clang>=20'
	[programs]='pytorch-cpu numpy scipy pandas scikit-learn joblib polars python-duckdb pyarrow go-nocgo
		openmpi mpi4py r-base r-batchtools r-data.table apptainer zstd xz pigz lbzip2 ruby'
)

# use_conda SET: clusters that start from now on see that set's folder, $ALSO_BIND.
use_conda() {
	command -v micromamba >/dev/null || die "this needs micromamba on the PATH"
	export ALSO_BIND=$CACHE/conda-$1
	# shellcheck disable=SC2086 # a list of names
	build_once "$ALSO_BIND" "Installing $1 from conda-forge (once)" \
		micromamba create -y -p "$ALSO_BIND" -c conda-forge ${CONDA_PACKAGES[$1]}
}
