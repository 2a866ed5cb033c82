# All that building poolir takes, from conda-forge, with no root. The wheel is built in it too.
name: poolir
channels:
  - conda-forge
dependencies:
  - mlir 22.*
  - clangxx 22.*
  - lld 22.*
  - cmake >=3.29
  - ninja
  # This file cannot select by architecture, so it names these for both. They install on either.
  # With this glibc, what is built runs on any system that manylinux_2_28 covers.
  - sysroot_linux-64 2.28.*
  - sysroot_linux-aarch64 2.28.*
  # The GCC that built conda-forge's LLVM, whose C++ library Clang then takes.
  - libgcc-devel_linux-64 14.*
  - libgcc-devel_linux-aarch64 14.*
  - libstdcxx-devel_linux-64 14.*
  - libstdcxx-devel_linux-aarch64 14.*
  # LLVM's CMake files ask for these.
  - libxml2-devel
  - zlib
  - zstd-static
  - python 3.12.*
  - pip
