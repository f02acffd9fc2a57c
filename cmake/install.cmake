# libmscred, and what `cmake --install` copies: the program, that library, its headers, and the
# files for find_package(mscred).
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(exports "${PROJECT_SOURCE_DIR}/cmake/exports.map")
add_library(mscred_shared SHARED $<TARGET_OBJECTS:mscred_api>)
target_link_libraries(mscred_shared PRIVATE mscred_api mscred_cuda)
target_link_options(mscred_shared PRIVATE "LINKER:--version-script=${exports}" LINKER:--as-needed)
target_compile_features(mscred_shared INTERFACE cxx_std_20)
# Only the source interface is kept between releases, so each has its own soname.
set_target_properties(mscred_shared PROPERTIES OUTPUT_NAME mscred EXPORT_NAME mscred
  SOVERSION ${PROJECT_VERSION} LINK_DEPENDS "${exports}")

install(TARGETS mscred)
install(TARGETS mscred_shared EXPORT mscred INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY include/mscred TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

set(config_folder "${CMAKE_INSTALL_LIBDIR}/cmake/mscred")
set(version_file "${PROJECT_BINARY_DIR}/generated/mscredConfigVersion.cmake")
write_basic_package_version_file("${version_file}" COMPATIBILITY AnyNewerVersion)
install(FILES "${version_file}" DESTINATION "${config_folder}")
install(EXPORT mscred NAMESPACE mscred:: FILE mscredConfig.cmake DESTINATION "${config_folder}")
