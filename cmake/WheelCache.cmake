# The initial CMake cache of a wheel's build. Options given to pip override it.
set(POOLIR_BUILD_PYTHON ON CACHE BOOL "")
set(POOLIR_BUILD_TESTS OFF CACHE BOOL "")
set(POOLIR_BUILD_TOOLS OFF CACHE BOOL "")
set(POOLIR_STATIC_LLVM ON CACHE BOOL "")
set(POOLIR_ENABLE_RTTI OFF CACHE BOOL "")
# This is the compiler's own code, not the kernels', so a short build matters more.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG" CACHE STRING "")

# Clang and LLD build it several times faster, where they are installed.
find_program(POOLIR_CLANG clang++-22)
find_program(POOLIR_LLD ld.lld-22)
if(POOLIR_CLANG AND POOLIR_LLD AND NOT DEFINED ENV{CXX})
  set(CMAKE_CXX_COMPILER ${POOLIR_CLANG} CACHE FILEPATH "")
  set(CMAKE_MODULE_LINKER_FLAGS -fuse-ld=lld-22 CACHE STRING "")
endif()
