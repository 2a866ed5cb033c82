# What every target that includes MLIR's headers shares.
list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)

add_library(PoolHeaders INTERFACE)
target_include_directories(PoolHeaders INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_include_directories(PoolHeaders SYSTEM INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include;${MLIR_INCLUDE_DIRS};${LLVM_INCLUDE_DIRS}>")
target_compile_features(PoolHeaders INTERFACE cxx_std_17)
target_link_libraries(PoolHeaders INTERFACE poolir::Upstream)

# Code with RTTI cannot link to an LLVM without it.
include(CMakeDependentOption)
cmake_dependent_option(POOLIR_ENABLE_RTTI "Build the libraries with RTTI" ON LLVM_ENABLE_RTTI OFF)

function(poolir_set_options target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/lib)
  target_compile_options(${target} PRIVATE -Wall -fno-exceptions -fvisibility-inlines-hidden)
  if(NOT POOLIR_ENABLE_RTTI)
    target_compile_options(${target} PRIVATE -fno-rtti)
  endif()
  target_link_libraries(${target} PUBLIC PoolHeaders)
endfunction()

add_library(PoolPrecompiled OBJECT ${PROJECT_SOURCE_DIR}/cmake/Precompiled.cpp)
poolir_set_options(PoolPrecompiled)
# In a host's build, MLIR's own headers must be generated first.
add_dependencies(PoolPrecompiled mlir-headers)
target_precompile_headers(PoolPrecompiled PRIVATE
  <mlir/Dialect/Affine/IR/AffineOps.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/Linalg/IR/Linalg.h>
  <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/MemRef/IR/MemRef.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/Vector/IR/VectorOps.h>
  <mlir/Pass/PassManager.h>
  <mlir/Pass/Pass.h>)

# add_poolir_library(Name SOURCES ... LINKS ...) builds PoolName, known to users as poolir::Name.
function(add_poolir_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LINKS" ${ARGN})
  add_library(Pool${name} STATIC ${ARG_SOURCES})
  add_library(poolir::${name} ALIAS Pool${name})
  set_target_properties(Pool${name} PROPERTIES EXPORT_NAME ${name})
  poolir_set_options(Pool${name})
  target_link_libraries(Pool${name} PUBLIC ${ARG_LINKS})
  target_precompile_headers(Pool${name} REUSE_FROM PoolPrecompiled)
  add_dependencies(Pool${name} PoolGenerated)
  set_property(GLOBAL APPEND PROPERTY POOLIR_LIBRARIES Pool${name})
endfunction()
