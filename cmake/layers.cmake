# Declares the library for one folder of src/. Its include path holds that folder and the layers
# that it names in USES, and nothing else, so an include against the design does not compile.
function(mscred_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES")
  set(folder "${PROJECT_SOURCE_DIR}/src/${name}")
  set(view "${PROJECT_BINARY_DIR}/layers/${name}")
  file(MAKE_DIRECTORY "${view}")
  file(CREATE_LINK "${folder}" "${view}/${name}" SYMBOLIC)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/src/kernels/cuda/")  # a library of its own: cuda.cmake
  list(TRANSFORM arg_USES PREPEND mscred_)

  add_library(mscred_${name} STATIC ${sources})
  # These seldom change, and each takes as long as all the rest of its layer, or needs a library
  # that only the program should load.
  list(FILTER sources INCLUDE REGEX
    "/(simd_kernels|http_server|transport|mqtt_client|pcap_[a-z]+|linear_fit|context_fit|reference_backend|objects).cpp$")
  set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_include_directories(mscred_${name} PUBLIC "${view}" "${PROJECT_SOURCE_DIR}/include")
  target_link_libraries(mscred_${name} PUBLIC ${arg_USES} ${arg_LIBRARIES})
endfunction()
