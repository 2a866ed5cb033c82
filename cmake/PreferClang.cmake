# Chooses Clang and LLD where they are installed, unless the user has named a compiler. They build
# the project faster, and Clang built Debian's MLIR (docs/integration.md says why that matters).

# pip's backend always sets CXX, so pyproject.toml passes on what the user had set.
if(NOT SKBUILD)
  set(POOLIR_USER_CXX "$ENV{CXX}")
endif()
if(POOLIR_USER_CXX OR CMAKE_CXX_COMPILER OR CMAKE_TOOLCHAIN_FILE OR DEFINED ENV{CMAKE_TOOLCHAIN_FILE})
  return()
endif()

find_program(POOLIR_CLANG clang++-22)
find_program(POOLIR_LLD ld.lld-22)
if(POOLIR_CLANG)
  set(CMAKE_CXX_COMPILER ${POOLIR_CLANG} CACHE FILEPATH "The C++ compiler")
  if(POOLIR_LLD)
    set(CMAKE_MODULE_LINKER_FLAGS_INIT -fuse-ld=lld-22)
  endif()
endif()
