find_package(GTest REQUIRED)
add_subdirectory(Geometry)
add_subdirectory(Runtime)
add_subdirectory(Dialect/Pool)

# lit finds every .mlir and .test file below this folder.
if(POOLIR_BUILD_TOOLS)
  find_program(POOLIR_LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR} REQUIRED)
  add_test(NAME lit COMMAND ${POOLIR_LIT} -sv ${CMAKE_CURRENT_SOURCE_DIR}
    --param build=${PROJECT_BINARY_DIR} --param llvm=${LLVM_TOOLS_BINARY_DIR}/..
    --param cc=${CMAKE_C_COMPILER})
endif()
