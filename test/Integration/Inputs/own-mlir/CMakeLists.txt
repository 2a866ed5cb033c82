# A host that builds a newer MLIR of its own, without RTTI and without libMLIR.
cmake_minimum_required(VERSION 3.25)
project(host LANGUAGES C CXX)
add_subdirectory(mlir)
add_subdirectory(${POOLIR_SOURCE} poolir EXCLUDE_FROM_ALL)
add_executable(host ${POOLIR_SOURCE}/examples/compiler/TinyCompiler.cpp)
target_link_libraries(host PRIVATE poolir::Pipelines)
