find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module NumPy
  ${SKBUILD_SABI_COMPONENT})
if(NOT LLVM_ENABLE_RTTI)
  message(FATAL_ERROR "The Python module needs an LLVM built with RTTI, as nanobind uses it")
endif()
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind REQUIRED CONFIG)

# The package is importable from the build tree, with PYTHONPATH=build/python.
set(package ${PROJECT_BINARY_DIR}/python/poolir)
file(GLOB native_sources CONFIGURE_DEPENDS native/*.cpp native/*/*.cpp)
# STABLE_ABI takes effect in a wheel for Python 3.12 or later.
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS NOMINSIZE ${native_sources})
target_include_directories(_core PRIVATE ${PROJECT_SOURCE_DIR}/lib)
# Ahead of the copy that Debian links into the headers of Python itself.
target_include_directories(_core SYSTEM BEFORE PRIVATE ${Python_NumPy_INCLUDE_DIRS})
target_compile_definitions(_core PRIVATE
  NPY_NO_DEPRECATED_API=NPY_2_0_API_VERSION PY_ARRAY_UNIQUE_SYMBOL=poolir_numpy_api)
target_link_libraries(_core PRIVATE PoolTools)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  include(${PROJECT_SOURCE_DIR}/cmake/Wheel.cmake)
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/poolir
  poolir/*.py poolir/*.pyi poolir/py.typed)
foreach(source ${sources})
  cmake_path(GET source PARENT_PATH folder)
  file(MAKE_DIRECTORY ${package}/${folder})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/poolir/${source} ${package}/${source} SYMBOLIC)
endforeach()
# Where poolir.runtime looks for libpoolrt and its header.
file(CREATE_LINK ${CMAKE_BINARY_DIR}/lib ${package}/lib SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${package}/include SYMBOLIC)
