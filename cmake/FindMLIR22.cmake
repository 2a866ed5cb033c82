# Finds MLIR: the host project's, the one that MLIR_DIR names, or Debian's. It defines the targets
# poolir::Upstream, poolir::UpstreamCAPI and so on, through which poolir links it. The installed package
# reads this file too, so it is the host that chooses between shared and static libraries.
if(NOT TARGET MLIRIR)
  find_program(POOLIR_LLVM_CONFIG llvm-config-22)
  if(POOLIR_LLVM_CONFIG)
    execute_process(COMMAND ${POOLIR_LLVM_CONFIG} --prefix
      OUTPUT_VARIABLE poolir_llvm_prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
  endif()
  find_package(MLIR REQUIRED CONFIG HINTS ${poolir_llvm_prefix}/lib/cmake/mlir)
endif()

# A host that builds MLIR itself has the targets, but the settings stay in MLIR's own folders.
get_target_property(poolir_mlir_is_installed MLIRIR IMPORTED)
if(NOT poolir_mlir_is_installed)
  get_target_property(poolir_mlir_folder MLIRIR SOURCE_DIR)
  foreach(name LLVM_VERSION_MAJOR LLVM_ENABLE_RTTI LLVM_INCLUDE_DIR LLVM_MAIN_INCLUDE_DIR
      MLIR_INCLUDE_DIR MLIR_MAIN_INCLUDE_DIR MLIR_LINK_MLIR_DYLIB MLIR_TABLEGEN_EXE
      MLIR_TABLEGEN_TARGET)
    get_directory_property(${name} DIRECTORY ${poolir_mlir_folder} DEFINITION ${name})
  endforeach()
  set(LLVM_INCLUDE_DIRS ${LLVM_MAIN_INCLUDE_DIR} ${LLVM_INCLUDE_DIR})
  set(MLIR_INCLUDE_DIRS ${MLIR_MAIN_INCLUDE_DIR} ${MLIR_INCLUDE_DIR})
  set(LLVM_CMAKE_DIR ${LLVM_MAIN_INCLUDE_DIR}/../cmake/modules)
  set(MLIR_CMAKE_DIR ${MLIR_MAIN_INCLUDE_DIR}/../cmake/modules)
endif()

if(LLVM_VERSION_MAJOR LESS 22)
  message(FATAL_ERROR "poolir needs MLIR 22, but found version ${LLVM_VERSION_MAJOR}")
elseif(LLVM_VERSION_MAJOR GREATER 22)
  message(WARNING "poolir is tested with MLIR 22, but found version ${LLVM_VERSION_MAJOR}. "
    "If it does not compile, `pool-compile --kernels` serves a host on any version.")
endif()
if(NOT TARGET LLVMX86CodeGen OR NOT TARGET LLVMAArch64CodeGen)
  message(FATAL_ERROR "poolir needs X86 and AArch64 among LLVM_TARGETS_TO_BUILD")
endif()

if(TARGET MLIR AND (MLIR_LINK_MLIR_DYLIB OR (poolir_mlir_is_installed AND LLVM_LINK_LLVM_DYLIB)))
  set(poolir_has_only_components OFF)
else()
  set(poolir_has_only_components ON)
endif()
option(POOLIR_STATIC_MLIR "Link MLIR's component libraries, not libMLIR"
  ${poolir_has_only_components})
option(POOLIR_STATIC_LLVM "Also link LLVM's, even if MLIR was built for libLLVM" OFF)

# What the libraries use, and what only the tools and the Python module add.
set(poolir_mlir_components
  MLIRAffineToStandard MLIRAffineTransforms MLIRArithToLLVM MLIRArithTransforms
  MLIRArithValueBoundsOpInterfaceImpl
  MLIRBufferizationToMemRef MLIRBufferizationTransforms MLIRControlFlowToLLVM
  MLIRControlFlowTransforms MLIRFuncInlinerExtension MLIRFuncToLLVM MLIRIndexToLLVM
  MLIRLinalgTransforms MLIRMLProgramDialect MLIRMathToLLVM MLIRMathToLibm MLIRMathTransforms
  MLIRMemRefToLLVM MLIRMemRefTransforms MLIRParser MLIRQuantDialect MLIRReconcileUnrealizedCasts
  MLIRSCFToControlFlow MLIRSCFTransforms MLIRTensorInferTypeOpInterfaceImpl MLIRTensorTransforms
  MLIRTosaToArith MLIRTosaToLinalg MLIRTosaToSCF MLIRTosaToTensor MLIRTosaTransforms
  MLIRTransforms MLIRUBToLLVM MLIRVectorToLLVMPass MLIRVectorTransforms)
set(poolir_mlir_tool_components
  MLIRBuiltinToLLVMIRTranslation MLIRLLVMToLLVMIRTranslation MLIROptLib MLIRRegisterAllDialects
  MLIRRegisterAllExtensions MLIRRegisterAllPasses)
set(poolir_llvm_components LLVMAArch64CodeGen LLVMX86CodeGen)
set(poolir_llvm_tool_components
  LLVMAArch64AsmParser LLVMAsmParser LLVMLinker LLVMOrcJIT LLVMPasses LLVMX86AsmParser)

if(POOLIR_STATIC_LLVM AND LLVM_LINK_LLVM_DYLIB)
  # MLIR's components name libLLVM in place of the parts that they use, so give them these,
  # which depend on the rest.
  add_library(poolir::LLVMParts INTERFACE IMPORTED)
  foreach(target ${LLVM_AVAILABLE_LIBS})
    if(TARGET ${target} AND target MATCHES "^LLVM(Passes|OrcJIT|FrontendOpenMP|.*(CodeGen|AsmParser))$")
      target_link_libraries(poolir::LLVMParts INTERFACE ${target})
    endif()
  endforeach()
  foreach(target ${MLIR_EXPORTED_TARGETS})
    get_property(links TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES)
    list(TRANSFORM links REPLACE "^(LLVM|[$]<LINK_ONLY:LLVM>)$" poolir::LLVMParts)
    set_property(TARGET ${target} PROPERTY INTERFACE_LINK_LIBRARIES ${links})
  endforeach()
elseif(LLVM_LINK_LLVM_DYLIB)
  set(poolir_llvm_components LLVM)
  set(poolir_llvm_tool_components "")
endif()

foreach(part "" CAPI Compiler LSP)
  add_library(poolir::Upstream${part} INTERFACE IMPORTED)
endforeach()
if(POOLIR_STATIC_MLIR OR POOLIR_STATIC_LLVM)
  # The plugin must find MLIR in the tool that loads it, and bring no second one.
  add_library(poolir::Components INTERFACE IMPORTED)
  target_link_libraries(poolir::Components INTERFACE
    ${poolir_mlir_components} ${poolir_llvm_components})
  target_link_libraries(poolir::Upstream INTERFACE
    $<$<NOT:$<BOOL:$<TARGET_PROPERTY:POOLIR_IS_PLUGIN>>>:poolir::Components>)
  target_link_libraries(poolir::UpstreamCAPI INTERFACE MLIRCAPIIR)
  target_link_libraries(poolir::UpstreamCompiler INTERFACE
    ${poolir_mlir_tool_components} ${poolir_llvm_tool_components})
  target_link_libraries(poolir::UpstreamLSP INTERFACE MLIRLspServerLib)
else()
  target_link_libraries(poolir::Upstream INTERFACE MLIR LLVM)
  # libMLIR lacks MLIR's C API, whose own target would add a second, static MLIR.
  target_link_libraries(poolir::UpstreamCAPI INTERFACE $<TARGET_FILE:MLIRCAPIIR> MLIR LLVM)
endif()
