# The relocatable package that find_package(poolir) reads.
include(CMakePackageConfigHelpers)

get_property(libraries GLOBAL PROPERTY POOLIR_LIBRARIES)
list(REMOVE_ITEM libraries PoolTools)
install(TARGETS ${libraries} EXPORT PoolirTargets)
set_target_properties(PoolHeaders PROPERTIES EXPORT_NAME Headers)
install(TARGETS PoolHeaders EXPORT PoolirTargets)

# A project that adds this one as a subdirectory sees the installed names.
add_library(poolir::poolrt_static ALIAS poolrt_static)
add_library(poolir::poolrt_threads ALIAS poolrt_threads)
add_library(poolir::poolrt_shared ALIAS poolrt_shared)
if(POOLIR_BUILD_TOOLS)
  add_executable(poolir::pool-opt ALIAS pool-opt)
  add_executable(poolir::pool-compile ALIAS pool-compile)
  add_executable(poolir::pool-lsp-server ALIAS pool-lsp-server)
  add_library(poolir::PoolirPlugin ALIAS PoolirPlugin)
  set_target_properties(pool-opt pool-compile pool-lsp-server PoolirPlugin PROPERTIES
    INSTALL_RPATH "${LLVM_LIBRARY_DIR}")
  install(TARGETS pool-opt pool-compile pool-lsp-server PoolirPlugin EXPORT PoolirTargets
    LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ ${PROJECT_BINARY_DIR}/include/ TYPE INCLUDE
  FILES_MATCHING PATTERN *.h PATTERN *.td PATTERN *.h.inc PATTERN CMakeFiles EXCLUDE)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/poolir)
set(config ${PROJECT_BINARY_DIR}/package/poolir-config)
configure_package_config_file(${CMAKE_CURRENT_LIST_DIR}/poolir-config.cmake.in ${config}.cmake
  INSTALL_DESTINATION ${package_dir})
# A release also serves the hosts that ask for an earlier one.
write_basic_package_version_file(${config}-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${config}.cmake ${config}-version.cmake ${CMAKE_CURRENT_LIST_DIR}/FindMLIR22.cmake
  DESTINATION ${package_dir})
install(EXPORT PoolirTargets NAMESPACE poolir:: DESTINATION ${package_dir})
