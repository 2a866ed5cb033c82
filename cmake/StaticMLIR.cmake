# Makes a target carry the parts of MLIR and LLVM that it uses, and export none of them.
function(poolir_link_mlir_statically target)
  # By path, since the imported targets of these archives link the shared LLVM.
  file(GLOB archives ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
  if(NOT archives)
    message(FATAL_ERROR "Expected MLIR's static libraries in ${LLVM_LIBRARY_DIR}, found none")
  endif()
  list(JOIN archives "," archives)
  get_property(links TARGET PoolHeaders PROPERTY INTERFACE_LINK_LIBRARIES)
  list(REMOVE_ITEM links MLIR LLVM)
  set_property(TARGET PoolHeaders PROPERTY INTERFACE_LINK_LIBRARIES
    ${links} "$<LINK_GROUP:RESCAN,${archives}>" z zstd)
  target_link_options(${target} PRIVATE
    LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:--as-needed LINKER:-s)
endfunction()
