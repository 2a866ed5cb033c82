find_package(GTest REQUIRED)

# Like add_executable, for a program that includes MLIR's headers.
function(add_poolir_test_program name)
  add_executable(${name} ${ARGN})
  poolir_set_options(${name})
  target_precompile_headers(${name} REUSE_FROM PoolPrecompiled)
  # The precompiled header was built with -fPIC, and clang refuses it under -fPIE.
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${name} PRIVATE -fPIC)
endfunction()

add_subdirectory(Geometry)
add_subdirectory(Runtime)
add_subdirectory(Dialect/Pool/IR)
add_subdirectory(Emit)
add_subdirectory(Schedule)
add_subdirectory(Fuzz)

# The benchmark's calibration and its test ask the planner through this.
add_poolir_test_program(pool-candidates ${PROJECT_SOURCE_DIR}/bench/calibrate/candidates.cpp)
target_link_libraries(pool-candidates PRIVATE poolir::Pipelines)

# lit finds every .mlir and .test file below this folder.
if(POOLIR_BUILD_TOOLS)
  find_program(POOLIR_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
  add_test(NAME lit COMMAND ${POOLIR_LIT} -sv ${CMAKE_CURRENT_SOURCE_DIR}
    --param build=${PROJECT_BINARY_DIR} --param llvm=${LLVM_TOOLS_BINARY_DIR}/..
    --param cc=${CMAKE_C_COMPILER} --param built-by=${CMAKE_CXX_COMPILER_ID})
endif()
