# The initial CMake cache of a wheel's build. Options given to pip override it.
set(POOLIR_BUILD_PYTHON ON CACHE BOOL "")
set(POOLIR_BUILD_TESTS OFF CACHE BOOL "")
set(POOLIR_BUILD_TOOLS OFF CACHE BOOL "")
set(POOLIR_STATIC_LLVM ON CACHE BOOL "")
set(POOLIR_ENABLE_RTTI OFF CACHE BOOL "")
# This is the compiler's own code, not the kernels', so a short build matters more.
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG" CACHE STRING "")
