# This folder is also a project of its own, which the variant tests below
# configure with a sanitizer or a cross compiler.
cmake_minimum_required(VERSION 3.20)
set(GOOGLETEST_SOURCE /usr/src/googletest/googletest CACHE PATH
  "GoogleTest's sources, for cross builds")

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(poolrt-tests C CXX)
  enable_testing()
  add_subdirectory(../../lib/Runtime runtime)
  if(CMAKE_CROSSCOMPILING)
    add_library(gtest_main STATIC
      ${GOOGLETEST_SOURCE}/src/gtest-all.cc ${GOOGLETEST_SOURCE}/src/gtest_main.cc)
    target_include_directories(gtest_main PUBLIC ${GOOGLETEST_SOURCE} ${GOOGLETEST_SOURCE}/include)
    target_compile_options(gtest_main PRIVATE -O0)
    add_library(GTest::gtest_main ALIAS gtest_main)
  else()
    find_package(GTest REQUIRED)
  endif()
endif()

add_library(poolrt-thread-tests OBJECT ParallelTest.cpp)
target_compile_features(poolrt-thread-tests PUBLIC cxx_std_17)
target_include_directories(poolrt-thread-tests PUBLIC ../../include)
target_link_libraries(poolrt-thread-tests PUBLIC GTest::gtest_main)
add_executable(poolrt-test
  BackwardTest.cpp DescriptorTest.cpp LargeTest.cpp LinuxTest.cpp Problems.cpp Reference.cpp)
target_link_libraries(poolrt-test PRIVATE poolrt-thread-tests poolrt_static)
# Optimizing GoogleTest's macros takes longer than running them.
set_source_files_properties(DescriptorTest.cpp LinuxTest.cpp ParallelTest.cpp
  PROPERTIES COMPILE_OPTIONS -O0)
add_test(NAME runtime COMMAND poolrt-test)
set_tests_properties(runtime PROPERTIES TIMEOUT 300)

add_custom_target(poolrt-examples)

# add_example(name source library output) links with the C driver, which shows that no C++ library
# is needed.
function(add_example name source library output)
  add_executable(poolrt-${name} ../../examples/runtime/${source})
  target_link_libraries(poolrt-${name} PRIVATE
    $<TARGET_LINKER_FILE:${library}> "$<$<BOOL:${UNIX}>:m;pthread>")
  target_include_directories(poolrt-${name} PRIVATE ../../include)
  add_dependencies(poolrt-${name} ${library})
  add_dependencies(poolrt-examples poolrt-${name})
  set_target_properties(poolrt-${name} PROPERTIES BUILD_RPATH $<TARGET_FILE_DIR:${library}>)
  add_test(NAME runtime-${name} COMMAND poolrt-${name})
  set_tests_properties(runtime-${name} PROPERTIES PASS_REGULAR_EXPRESSION "${output}")
endfunction()

foreach(linkage static shared)
  add_example(example-${linkage} max_backward.c poolrt_${linkage}
    "^output 2x2\n0 0 0 0\n0 1 0 2\n0 0 4 0\n3 0 0 0\nrefused: strides.1. is 0")
endforeach()
foreach(library static threads)
  add_example(loop-${library} parallel_for.c poolrt_${library} "^sum 332833500")
endforeach()

if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  return()
endif()

function(add_symbol_test name target expected forbidden)
  add_test(NAME runtime-${name} COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM}
    -DFILE=$<TARGET_FILE:${target}> -DEXPECTED=${expected} -DFORBIDDEN=${forbidden}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/CheckSymbols.cmake)
endfunction()

# The whole archive gives a loop no gradient code, even if the linker drops nothing.
if(NOT APPLE)
  target_link_options(poolrt-loop-static PRIVATE LINKER:--no-gc-sections)
endif()
set(gradient_symbols "poolrt_backward|poolrt_output_shape|Sweep|Plan|AxisMap|Problem")
add_symbol_test(loop-has-no-gradients poolrt-loop-static runOnPool ${gradient_symbols})

# The threads as other POSIX systems get them. The gradients make no calls to the system.
get_target_property(sources poolrt_threads SOURCES)
list(TRANSFORM sources PREPEND ../../lib/Runtime/)
add_library(poolrt-posix STATIC ${sources})
target_compile_features(poolrt-posix PRIVATE cxx_std_17)
target_compile_options(poolrt-posix PRIVATE -U__linux__)
target_include_directories(poolrt-posix PRIVATE ../../include)
add_executable(poolrt-posix-test)
target_link_libraries(poolrt-posix-test PRIVATE poolrt-thread-tests poolrt-posix)
add_test(NAME runtime-posix COMMAND poolrt-posix-test)
set_tests_properties(runtime-posix PROPERTIES TIMEOUT 300)
add_symbol_test(posix-has-no-linux-calls poolrt-posix pthread_create
  "affinity|cpucount|getcpu|syscall|prctl|CpuQuota|fopen")

set(few_problems POOLRT_TEST_PROBLEMS=100)

# add_build(name target ARGUMENTS...) builds a target of this folder again, with other CMake options.
function(add_build name target)
  add_test(NAME runtime-${name} COMMAND ${CMAKE_CTEST_COMMAND}
    --build-and-test ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/${name}
    --build-generator ${CMAKE_GENERATOR} --build-noclean --build-target ${target}
    --build-options -DCMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER} ${ARGN})
  set_tests_properties(runtime-${name} PROPERTIES LABELS variant ENVIRONMENT "${few_problems}")
endfunction()

# add_variant(name OPTIONS...) does so for the tests, and runs them.
function(add_variant name)
  add_build(${name} poolrt-test ${ARGN}
    --test-command ${CMAKE_CTEST_COMMAND} --output-on-failure --no-tests=error -R "^runtime$")
endfunction()

set(host_compilers
  -DCMAKE_C_COMPILER=${CMAKE_C_COMPILER} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER})
add_variant(asan-ubsan ${host_compilers}
  "-DCMAKE_CXX_FLAGS=-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all")
add_variant(tsan ${host_compilers} "-DCMAKE_CXX_FLAGS=-O1 -g1 -fsanitize=thread")
set_property(TEST runtime-tsan APPEND PROPERTY ENVIRONMENT TSAN_OPTIONS=die_after_fork=0)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC 12's sanitizer aborts when the child of a threaded process starts a thread.
  set_property(TEST runtime-tsan APPEND PROPERTY ENVIRONMENT GTEST_FILTER=-*Fork*)
endif()

find_program(AARCH64_CC aarch64-linux-gnu-gcc)
find_program(AARCH64_CXX aarch64-linux-gnu-g++)
find_program(QEMU_AARCH64 qemu-aarch64)
add_variant(aarch64 -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64
  -DCMAKE_C_COMPILER=${AARCH64_CC} -DCMAKE_CXX_COMPILER=${AARCH64_CXX}
  -DCMAKE_CXX_FLAGS=-O1 -DCMAKE_EXE_LINKER_FLAGS=-static
  -DCMAKE_CROSSCOMPILING_EMULATOR=${QEMU_AARCH64} -DGOOGLETEST_SOURCE=${GOOGLETEST_SOURCE})
# qemu 7.2 aborts when the child of a threaded process starts a thread.
set_property(TEST runtime-aarch64 APPEND PROPERTY ENVIRONMENT GTEST_FILTER=-*Fork*)
if(NOT (AARCH64_CXX AND QEMU_AARCH64 AND EXISTS ${GOOGLETEST_SOURCE}))
  set_tests_properties(runtime-aarch64 PROPERTIES DISABLED ON)
endif()

# This links the examples and runs nothing. docs/runtime.md says how to run the tests under Wine.
find_program(MINGW_CC NAMES x86_64-w64-mingw32-gcc-win32 x86_64-w64-mingw32-gcc)
find_program(MINGW_CXX NAMES x86_64-w64-mingw32-g++-win32 x86_64-w64-mingw32-g++)
add_build(mingw poolrt-examples -DCMAKE_SYSTEM_NAME=Windows
  -DCMAKE_C_COMPILER=${MINGW_CC} -DCMAKE_CXX_COMPILER=${MINGW_CXX}
  "-DCMAKE_CXX_FLAGS=-O1 -Werror" -DGOOGLETEST_SOURCE=${GOOGLETEST_SOURCE})
if(NOT (MINGW_CXX AND EXISTS ${GOOGLETEST_SOURCE}))
  set_tests_properties(runtime-mingw PROPERTIES DISABLED ON)
endif()

# On emulated CPUs without AVX-512 or AVX2, the library must pick narrower kernels.
find_program(QEMU_X86_64 qemu-x86_64)
foreach(cpu qemu64 Haswell)
  add_test(NAME runtime-${cpu} COMMAND ${QEMU_X86_64} -cpu ${cpu}
    $<TARGET_FILE:poolrt-test> --gtest_filter=Kinds/*:Indices.*)
  set_tests_properties(runtime-${cpu} PROPERTIES LABELS variant ENVIRONMENT "${few_problems}")
  if(NOT (QEMU_X86_64 AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64"))
    set_tests_properties(runtime-${cpu} PROPERTIES DISABLED ON)
  endif()
endforeach()
