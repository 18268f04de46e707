#!/usr/bin/env bash
# Sourced by the other scripts: installs what is missing on Debian 12, saying so first, and builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

build_packages=(g++ ccache cmake ninja-build libboost-context-dev libcli11-dev libeigen3-dev libfmt-dev libhwy-dev
  libxxhash-dev nlohmann-json3-dev liblz4-dev libzstd-dev pkgconf catch2 librapidcheck-dev python3 patch)

# CMake reads the launcher when it first configures a folder. With a base folder, clones share their entries.
if command -v ccache >/dev/null || command -v dpkg-query >/dev/null; then
  export CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER-ccache} CCACHE_BASEDIR=$root
fi

say() { echo "tile-verify: $*" >&2; }

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    say "this is not Debian, so nothing is installed; the build needs the equivalents of: $*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  ((EUID == 0)) || as_root=(sudo)
  say "installing with apt-get: ${missing[*]}"
  # Two scripts may get here at once, and apt-get would not wait.
  local in_turn=(flock "$root/scripts/setup.sh" "${as_root[@]}")
  "${in_turn[@]}" apt-get update -qq >&2
  "${in_turn[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

# install_wheels FOLDER PACKAGE...: a virtual environment under build/, made once.
install_wheels() {
  local folder=$root/build/$1
  shift
  [[ $(cat "$folder/installed" 2>/dev/null) != "$*" ]] || return 0
  install_packages python3-venv
  say "installing with pip, into $folder: $*"
  python3 -m venv "$folder"
  "$folder/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
  echo "$*" >"$folder/installed"
}

# Debian 12's own toolkit is too old, so where there is no nvcc, NVIDIA's wheels provide it.
find_cuda() {
  ! command -v nvcc >/dev/null || return 0
  local toolkit=/usr/local/cuda
  if [[ ! -x $toolkit/bin/nvcc ]]; then
    install_wheels cuda 'nvidia-cuda-nvcc==13.0.*' 'nvidia-cuda-crt==13.0.*' 'nvidia-nvvm==13.0.*' \
      'nvidia-cuda-runtime==13.0.*' 'nvidia-cuda-cccl==13.0.*'
    toolkit=$(echo "$root"/build/cuda/lib/python3*/site-packages/nvidia/cu13)
    # CMake recognises a toolkit by these names, which wheels leave out.
    ln -sfn lib "$toolkit/lib64"
    ln -sf libcudart.so.13 "$toolkit/lib/libcudart.so"
  fi
  export PATH=$toolkit/bin:$PATH
}

# build TARGET...: with the default preset, in build/. Its progress goes to standard error.
build() {
  install_packages "${build_packages[@]}"
  find_cuda
  [[ -f $root/build/build.ninja ]] || cmake -S "$root" --preset default --log-level WARNING >&2
  cmake --build "$root/build" --parallel "$(nproc)" --target "$@" | { grep -v '^ninja: no work to do' || true; } >&2
}
