#!/usr/bin/env bash
# Installs what `make` needs and this machine lacks: Debian or Ubuntu packages, and Python wheels under .deps/.
# Usage: tools/setup.sh build|lint
set -euo pipefail
cd "$(dirname "$0")/.."

build_packages=(
  g++ cmake ninja-build python3
  llvm-19-dev zlib1g-dev libxml2-dev
  libzstd-dev liblz4-dev libxxhash-dev libcli11-dev libtomlplusplus-dev libfmt-dev nlohmann-json3-dev
  libgtest-dev libgmock-dev libbenchmark-dev libmpfr-dev
  gfortran libopenmpi-dev openmpi-bin pkg-config lcov
)
toolkit_wheels=(
  'nvidia-cuda-nvcc==13.0.*' 'nvidia-cuda-crt==13.0.*' 'nvidia-cuda-runtime==13.0.*'
  'nvidia-cuda-cccl==13.0.*' 'nvidia-nvvm==13.0.*' 'nvidia-cuda-profiler-api==13.0.*'
)
header_wheels=('nvidia-nvml-dev==13.0.*' 'nvidia-cufile==1.15.*')
lint_packages=(clang-format-19 clang-tidy-19)
lint_wheels=(ruff==0.17.8 mypy==2.5.0)

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here; the build expects the equivalents of: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    dpkg-query --show --showformat='${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}"
  as_root apt-get update
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends "${missing[@]}"
}

pip_install() {
  if [[ ! -x .deps/venv/bin/pip ]]; then
    install_packages python3-venv ca-certificates
    python3 -m venv .deps/venv
  fi
  .deps/venv/bin/python -m pip install --quiet --disable-pip-version-check "$@"
}

install_toolkit() {
  [[ $(nvcc --version 2>/dev/null) == *"release 13."* || -x .deps/cuda/bin/nvcc ]] && return
  echo "No CUDA 13 toolkit is on PATH; installing NVIDIA's wheels in .deps/"
  pip_install --upgrade --target .deps/wheels "${toolkit_wheels[@]}"
  # Wheels cannot hold links, and nvcc looks for these two. The last link marks the toolkit as complete.
  ln -sfn lib .deps/wheels/nvidia/cu13/lib64
  ln -sfn libcudart.so.13 .deps/wheels/nvidia/cu13/lib/libcudart.so
  ln -sfn wheels/nvidia/cu13 .deps/cuda
}

# Many toolkits lack these two, so the build always takes them from here.
install_headers() {
  [[ -f .deps/include/nvml.h && -f .deps/include/cufile.h ]] && return
  echo "Installing nvml.h and cufile.h from NVIDIA's wheels in .deps/"
  pip_install --upgrade --no-deps --target .deps/header-wheels "${header_wheels[@]}"
  mkdir -p .deps/include
  mv .deps/header-wheels/nvidia/cu13/include/{nvml,cufile}.h .deps/include/
  rm -r .deps/header-wheels
}

case "${1-}" in
build)
  install_packages "${build_packages[@]}"
  install_toolkit
  install_headers
  ;;
lint)
  install_packages "${lint_packages[@]}"
  pip_install "${lint_wheels[@]}"
  ;;
*)
  echo "Usage: $0 build|lint" >&2
  exit 2
  ;;
esac
