# The target mscred_native: the package's extension, in an importable copy at <build>/python/mscred.
find_package(Python 3.10 COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
mscred_require(Python_FOUND)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_DIR OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(mscred_native NB_STATIC STABLE_ABI NB_SUPPRESS_WARNINGS NOMINSIZE module.cpp)
target_compile_options(mscred_native PRIVATE -O1)
foreach(library nanobind-static nanobind-static-abi3 nanobind-static-ft)
  if(TARGET ${library})
    target_compile_options(${library} PRIVATE -O1 -w)
  endif()
endforeach()
target_link_libraries(mscred_native PRIVATE mscred_api mscred_cuda)
# Other extensions in the process may have their own fmt or CUDA runtime.
target_link_options(mscred_native PRIVATE LINKER:--exclude-libs,ALL)

set(package "${PROJECT_BINARY_DIR}/python/mscred")
set_target_properties(mscred_native PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY "${package}")
file(GLOB parts CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/python/mscred" "${PROJECT_SOURCE_DIR}/python/mscred/*")
file(MAKE_DIRECTORY "${package}")
foreach(part IN LISTS parts)
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/python/mscred/${part}" "${package}/${part}" SYMBOLIC)
endforeach()
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/python/mscred_fleet" "${package}_fleet" SYMBOLIC)

if(SKBUILD)
  install(TARGETS mscred_native LIBRARY DESTINATION mscred)
  install(TARGETS mscred RUNTIME DESTINATION mscred_fleet/bin)
endif()
