# The classes of ONNX's format, for protobuf's lite runtime. Debian's libonnx_proto needs the full
# one, which would add 3.6 MB to the GPU bundle and be loaded at every start.
find_program(PROTOC protoc)
find_path(ONNX_SCHEMA_FOLDER onnx.proto PATH_SUFFIXES onnx)
# From version 22 it needs Abseil, and brings a package that says so.
find_package(Protobuf CONFIG QUIET)
if(TARGET protobuf::libprotobuf-lite)
  set(PROTOBUF_LITE protobuf::libprotobuf-lite)
else()
  find_library(PROTOBUF_LITE NAMES libprotobuf-lite.a protobuf-lite)
endif()
mscred_require(PROTOC ONNX_SCHEMA_FOLDER PROTOBUF_LITE)

# They are made now, as clang-tidy needs the header in a folder that is never built.
set(schema "${ONNX_SCHEMA_FOLDER}/onnx.proto")
set(generated "${PROJECT_BINARY_DIR}/generated/onnx")
if("${schema}" IS_NEWER_THAN "${generated}/onnx.pb.cc" OR "${PROTOC}" IS_NEWER_THAN "${generated}/onnx.pb.cc")
  file(MAKE_DIRECTORY "${generated}")
  execute_process(COMMAND "${PROTOC}" "--cpp_out=lite:${generated}" -I "${ONNX_SCHEMA_FOLDER}" "${schema}"
    COMMAND_ERROR_IS_FATAL ANY)
endif()

add_library(onnx_format STATIC "${generated}/onnx.pb.cc")
target_compile_options(onnx_format PRIVATE -O1 -w)
target_include_directories(onnx_format SYSTEM PUBLIC "${generated}")
target_link_libraries(onnx_format PUBLIC ${PROTOBUF_LITE})
