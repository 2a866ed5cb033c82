# Finds MLIR 22: the host project's, the one that MLIR_DIR names, or Debian's.
if(NOT TARGET MLIRIR)
  find_program(POOLIR_LLVM_CONFIG llvm-config-22)
  if(POOLIR_LLVM_CONFIG)
    execute_process(COMMAND ${POOLIR_LLVM_CONFIG} --prefix
      OUTPUT_VARIABLE poolir_llvm_prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
  endif()
  find_package(MLIR REQUIRED CONFIG HINTS ${poolir_llvm_prefix}/lib/cmake/mlir)
endif()
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "poolir needs MLIR 22, but found ${LLVM_PACKAGE_VERSION}")
endif()
