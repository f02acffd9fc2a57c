# The kernels, the models and their suites for aarch64. scripts/test-arm.sh builds and runs them.
cmake_minimum_required(VERSION 3.25)
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
project(mscred_arm VERSION 0 LANGUAGES CXX)
get_filename_component(PROJECT_SOURCE_DIR ../.. ABSOLUTE)

include(${PROJECT_SOURCE_DIR}/cmake/compiler.cmake)
set(CMAKE_UNITY_BUILD ON)
set(libraries "${ARM_ROOT}/usr/lib/aarch64-linux-gnu")
include_directories(SYSTEM "${ARM_ROOT}/usr/include" "${ARM_ROOT}/usr/include/eigen3")
link_directories("${libraries}")
add_compile_definitions(MSCRED_VERSION="0")

include(${PROJECT_SOURCE_DIR}/cmake/layers.cmake)
mscred_layer(core LIBRARIES fmt tbb sodium)
mscred_layer(kernels USES core LIBRARIES hwy)
mscred_layer(nn USES kernels)
mscred_layer(models USES nn)

enable_testing()
include(GoogleTest)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L /usr/aarch64-linux-gnu)
foreach(layer kernels nn models)
  file(GLOB sources CONFIGURE_DEPENDS "../${layer}/*.cpp")
  add_executable(${layer}_test ${sources} ../support/cpu_backends.cpp)
  target_include_directories(${layer}_test PRIVATE ..)
  target_compile_options(${layer}_test PRIVATE -O0)
  target_link_libraries(${layer}_test PRIVATE mscred_${layer} gmock_main gmock gtest rapidcheck)
  gtest_discover_tests(${layer}_test DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 TEST_PREFIX Arm.
    TEST_FILTER -Autoencoder.Learns*  # It takes as long as all the others.
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=10" TIMEOUT 600)
endforeach()
