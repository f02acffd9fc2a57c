# mscred_objects: the detector of objects in images, with the libraries that only it needs.
find_package(JPEG)
find_package(PNG)
find_package(TIFF 4.5)
find_library(YAML_CPP yaml-cpp)
find_path(STB stb_easy_font.h PATH_SUFFIXES stb)
mscred_require(JPEG_FOUND PNG_FOUND TIFF_FOUND YAML_CPP STB)

mscred_layer(objects USES nn store report export LIBRARIES JPEG::JPEG PNG::PNG TIFF::TIFF ${YAML_CPP})
target_include_directories(mscred_objects SYSTEM PRIVATE "${STB}" "${PROTOZERO}")
# Only the program links protobuf.
set_source_files_properties(src/objects/onnx_export.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
if(NOT MSCRED_SANITIZE)
  # Labels, files and reports take long to optimise, and little time to run.
  target_compile_options(mscred_objects PRIVATE -O1)
  foreach(file images/image_reader images/scaler inference/finder network/heads network/loss training/augmentation)
    set_source_files_properties(src/objects/${file}.cpp PROPERTIES COMPILE_OPTIONS -O3)
  endforeach()
endif()
