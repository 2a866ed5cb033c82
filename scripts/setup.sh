# shellcheck shell=bash disable=SC2034
# What ./dev installs and how it configures. Each step does nothing once it is done.

# LLVM's CMake files ask for the development packages of the last line.
BUILD_PACKAGES=(
  ca-certificates cmake ninja-build g++ clang-22 lld-22 libgtest-dev python3-dev python3-venv
  libmlir-22-dev mlir-22-tools llvm-22-dev llvm-22-tools
  libffi-dev libxml2-dev libz3-dev libzstd-dev zlib1g-dev
)
SANITIZER_PACKAGES=(libclang-rt-22-dev)
TEST_PACKAGES=("${SANITIZER_PACKAGES[@]}" qemu-user g++-mingw-w64-x86-64-win32)
if [[ $(uname -m) != aarch64 ]]; then
  TEST_PACKAGES+=(g++-aarch64-linux-gnu libc6-dev-arm64-cross)
fi
PEER_TEST_PACKAGES=(python3-numpy python3-pyarmnn libarmnn-cpuref-backend22)
WHEEL_PACKAGES=(ca-certificates python3-venv gcc libc6-dev)
LINT_PACKAGES=(clang-format-22 clang-tidy-22)

TOOLCHAIN_OPTIONS=(
  -G Ninja
  -DCMAKE_C_COMPILER=/usr/bin/clang-22 -DCMAKE_CXX_COMPILER=/usr/bin/clang++-22
  -DCMAKE_{EXE,MODULE,SHARED}_LINKER_FLAGS=-fuse-ld=lld-22
)
CMAKE_OPTIONS=(
  "${TOOLCHAIN_OPTIONS[@]}"
  # The compiler's own code builds quickly and keeps its assertions.
  -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE=-O1
  -DCMAKE_PROJECT_poolir_INCLUDE="$PWD/scripts/OptimizeRuntime.cmake"
  -DPOOLIR_BUILD_TESTS=ON -DPOOLIR_BUILD_PYTHON=ON
  -DPython_EXECUTABLE="$PWD/build/venv/bin/python"
)
CROSS_ROOT=$PWD/build/cross/root
CROSS_OPTIONS=(
  "${CMAKE_OPTIONS[@]}" -DPOOLIR_BUILD_TESTS=OFF
  -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_SYSROOT="$CROSS_ROOT"
  -DCMAKE_{C,CXX}_COMPILER_TARGET=aarch64-linux-gnu
  -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}=ONLY -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER
  -DPython_EXECUTABLE="$CROSS_ROOT/usr/launchers/python"
  -DPython_INCLUDE_DIR="$CROSS_ROOT/usr/include/python3.11"
)
FUZZ_OPTIONS=(
  "${TOOLCHAIN_OPTIONS[@]}" -DCMAKE_BUILD_TYPE=Release
  "-DCMAKE_CXX_FLAGS_RELEASE=-O0 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all"
)

die() {
  echo "error: $1" >&2
  exit 1
}

# Prints those of the given packages that are not installed.
missing_packages() {
  local package
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      echo "$package"
  done
}

ensure_debian() {
  local missing apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  command -v dpkg-query >/dev/null ||
    die "./dev needs Debian 12. Elsewhere, install MLIR 22 and build with CMake."
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "without sudo, run as root: apt-get install ${missing[*]}"
    apt=(sudo "${apt[@]}")
  fi
  echo "Installing Debian packages: ${missing[*]}"
  "${apt[@]}" update || echo "warning: some package lists could not be updated" >&2
  [[ $(apt-cache search --names-only '^libmlir-22-dev$') ]] ||
    die "apt has no MLIR 22. Debian 12 ships it in bookworm-security: add that suite to apt's sources."
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" ||
    die "could not install ${missing[*]}"
}

ensure_venv() {
  local stamp=build/venv/installed-dev.txt
  cmp -s requirements/dev.txt $stamp && return 0
  echo "Installing requirements/dev.txt into build/venv"
  /usr/bin/python3 -m venv build/venv
  build/venv/bin/python -m pip install --quiet --disable-pip-version-check -r requirements/dev.txt
  cp requirements/dev.txt $stamp
}

ensure_peers() { build/venv/bin/python scripts/install_peers.py; }

# configure FOLDER OPTIONS...
configure() {
  local stamp=$1/dev-options.txt state
  # CMake disables the tests whose tools it does not find, so it must look again once they arrive.
  state=$(echo "${*:2}" && missing_packages "${TEST_PACKAGES[@]}")
  [[ -f $1/build.ninja && -f $stamp && $(<"$stamp") == "$state" ]] && return 0
  cmake -S . -B "$1" --log-level=WARNING "${@:2}"
  echo "$state" >"$stamp"
}

ensure_configured() {
  ensure_debian "${BUILD_PACKAGES[@]}"
  ensure_venv
  configure build "${CMAKE_OPTIONS[@]}"
}

ensure_cross_configured() {
  ensure_debian "${BUILD_PACKAGES[@]}" "${TEST_PACKAGES[@]}"
  ensure_venv
  build/venv/bin/python -m scripts.install_cross
  configure build/cross "${CROSS_OPTIONS[@]}"
}
