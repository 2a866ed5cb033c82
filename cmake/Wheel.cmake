# What a wheel holds besides the Python sources.

# The module carries the parts of MLIR and LLVM that it uses, and exports none of them.
target_link_options(_core PRIVATE
  LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:--as-needed LINKER:-s)
if(POOLIR_STATIC_LLVM)
  # A linker takes no function from an archive once it has one of that name.
  target_sources(_core PRIVATE ${CMAKE_CURRENT_LIST_DIR}/WheelParts.cpp)
endif()
install(TARGETS _core LIBRARY DESTINATION poolir COMPONENT wheel)

# A wheel holds no links, so the shared library goes in under both of its names.
include(${PROJECT_SOURCE_DIR}/scripts/OptimizeRuntime.cmake)
install(FILES $<TARGET_FILE:poolrt_static> $<TARGET_FILE:poolrt_shared>
  DESTINATION poolir/lib COMPONENT wheel)
install(FILES $<TARGET_FILE:poolrt_shared> RENAME $<TARGET_LINKER_FILE_NAME:poolrt_shared>
  DESTINATION poolir/lib COMPONENT wheel)
install(FILES ${PROJECT_SOURCE_DIR}/include/poolir/Runtime/poolrt.h
  DESTINATION poolir/include/poolir/Runtime COMPONENT wheel)

# One file of each package whose code the module holds.
get_target_property(mlir_archive MLIRIR LOCATION)
get_target_property(llvm_archive LLVMSupport LOCATION)
set(bundled ${mlir_archive} ${llvm_archive})

option(POOLIR_PORTABLE_WHEEL "Also carry the libraries that manylinux lacks" OFF)
if(POOLIR_PORTABLE_WHEEL)
  get_target_property(zstd_archive zstd::libzstd_static LOCATION)
  get_property(links TARGET LLVMSupport PROPERTY INTERFACE_LINK_LIBRARIES)
  list(TRANSFORM links REPLACE "^zstd::.*" ${zstd_archive})
  set_property(TARGET LLVMSupport PROPERTY INTERFACE_LINK_LIBRARIES ${links})
  target_link_options(_core PRIVATE -static-libstdc++)
  # MLIR's ops have many equal functions, which LLD folds. Data keeps its addresses, so the
  # identifiers of types and passes stay distinct.
  if(CMAKE_LINKER_TYPE STREQUAL "LLD")
    target_link_options(_core PRIVATE LINKER:--icf=all)
  endif()
  find_library(POOLIR_LIBSTDCXX stdc++ HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
  list(APPEND bundled ${zstd_archive} ${POOLIR_LIBSTDCXX})
  # conda-forge's Clang adds a search path into its environment.
  install(CODE [[
    file(GLOB_RECURSE libraries "${CMAKE_INSTALL_PREFIX}/poolir/*.so*")
    foreach(library ${libraries})
      file(RPATH_REMOVE FILE ${library})
    endforeach()]] COMPONENT wheel)
endif()

execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND ${Python_EXECUTABLE}
  ${PROJECT_SOURCE_DIR}/scripts/collect_licenses.py ${CMAKE_CURRENT_BINARY_DIR}/licenses ${bundled})
install(DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/licenses
  DESTINATION ${SKBUILD_METADATA_DIR} COMPONENT wheel)
