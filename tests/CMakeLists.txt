find_package(Boost CONFIG REQUIRED COMPONENTS context)
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

add_custom_target(unit_tests)

function(mscred_test_code name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_library(${name} OBJECT ${arg_SOURCES})
  # The GPUs' programs leave these two out.
  list(FILTER arg_SOURCES INCLUDE REGEX "cpu_backend_test|allocation_test")
  set_source_files_properties(${arg_SOURCES} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_include_directories(${name} PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  # Test bodies are short and many: optimising them costs more than it saves.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PUBLIC ${arg_LIBRARIES} GTest::gmock_main rapidcheck)
endfunction()

# Tests run in the project's root. Further arguments go to gtest_discover_tests.
function(mscred_discover program cases)
  add_dependencies(unit_tests ${program})
  gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST ${ARGN}
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=${cases}" TIMEOUT 600)
endfunction()

if(MSCRED_SANITIZE)
  # These train the longest, on the same code as their neighbours.
  set(models_options TEST_FILTER -Autoencoder.Learns*)
  set(sensors_options TEST_FILTER -Alarms.Units*:Alarms.AValves*:Alarms.SignalsThat*)
endif()

# One program for each layer, from the folder of the same name.
mscred_test_code(cpu_backends SOURCES support/cpu_backends.cpp LIBRARIES mscred_kernels)
set(layers core kernels nn models data capture sensors records store report api sources runtime server)
if(MSCRED_OBJECTS)
  list(APPEND layers objects)
endif()
foreach(layer IN LISTS layers)
  file(GLOB sources CONFIGURE_DEPENDS "${layer}/*.cpp")
  mscred_test_code(${layer}_suite SOURCES ${sources} LIBRARIES mscred_${layer})
  add_executable(${layer}_test)
  target_link_libraries(${layer}_test PRIVATE ${layer}_suite cpu_backends)
  mscred_discover(${layer}_test 100 ${${layer}_options})
endforeach()
target_link_libraries(api_test PRIVATE mscred_api mscred_no_cuda)

# The CUDA sources as plain C++, on the emulator.
set(emulated_sources ${MSCRED_CUDA_SOURCES})
list(FILTER emulated_sources INCLUDE REGEX "\\.cu$")
set_source_files_properties(${emulated_sources} PROPERTIES LANGUAGE CXX)
add_library(mscred_emulated_cuda STATIC ${MSCRED_CUDA_SOURCES} emulator/runtime.cpp emulator/threads.cpp)
target_include_directories(mscred_emulated_cuda PRIVATE emulator/include)
target_compile_options(mscred_emulated_cuda PRIVATE -Wno-unknown-pragmas -fno-strict-aliasing
  $<$<BOOL:${MSCRED_SANITIZE}>:-O1>)
target_link_libraries(mscred_emulated_cuda PUBLIC mscred_kernels PRIVATE Boost::context)

add_executable(mscred_emulated ../src/main.cpp)
target_link_libraries(mscred_emulated PRIVATE mscred_cli mscred_emulated_cuda)

# The suites of kernels and models again, with the CUDA back end in place of the CPU's.
set(shared_suite "$<FILTER:$<TARGET_OBJECTS:kernels_suite>,EXCLUDE,cpu_backend_test>"
                 "$<FILTER:$<TARGET_OBJECTS:models_suite>,EXCLUDE,allocation_test>")
mscred_test_code(cuda_suite SOURCES cuda/cuda_test.cpp LIBRARIES mscred_models)
mscred_test_code(emulated_suite SOURCES cuda/emulated_test.cpp cuda/cuda_backends.cpp LIBRARIES mscred_api)
target_compile_definitions(emulated_suite PRIVATE MSCRED_EMULATED)
add_executable(emulated_test ${shared_suite})
target_link_libraries(emulated_test PRIVATE cuda_suite emulated_suite mscred_emulated_cuda)
# Emulation is slow. The first of these adds nothing on kernels, and takes a minute; the second
# uses the CPU alone.
set(too_slow Stream.Pieces*:Autoencoder.Learns*)
if(MSCRED_SANITIZE)
  set(too_slow Stream.*:Training.*:PyTorch.*:Network.*:Convolution.Agrees*:*.ParameterGradientsAgree*)
  string(APPEND too_slow :*.LittleMemory*:*.RemovingAny*:*.WhatACardLacks*:Autoencoder.*)
endif()
mscred_discover(emulated_test 10 TEST_PREFIX Emulated. TEST_FILTER -${too_slow})

# For a real GPU, so `make gpu-check` runs it and ctest does not.
mscred_test_code(gpu_backends SOURCES cuda/cuda_backends.cpp LIBRARIES mscred_models)
add_executable(gpu_test ${shared_suite})
target_link_libraries(gpu_test PRIVATE cuda_suite gpu_backends mscred_cuda)
