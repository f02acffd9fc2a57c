cmake_minimum_required(VERSION 3.25)
project(mscred VERSION 0.1.0 LANGUAGES CXX)

option(MSCRED_TESTS "Build the tests and benchmarks" OFF)
option(MSCRED_CUDA "Build the CUDA back end, if nvcc is found" ON)
option(MSCRED_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# Argument structs leave out the fields that do not apply, by design.
string(APPEND CMAKE_CXX_FLAGS " -Wall -Wextra -Wshadow -Wconversion -Wno-missing-field-initializers")
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  string(APPEND CMAKE_CXX_FLAGS " -Wno-restrict")  # It misfires on "text" + std::string.
endif()
# Without these two, loops with a square root or a comparison are not vectorised.
string(APPEND CMAKE_CXX_FLAGS " -fno-math-errno -fno-trapping-math")
if(MSCRED_SANITIZE)
  add_compile_options(-O0 -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(CLI11 REQUIRED)
find_package(FastFloat REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)
find_library(CCTZ cctz REQUIRED)
find_library(CSV csv REQUIRED)
find_library(SODIUM sodium REQUIRED)

include(cmake/layers.cmake)
mscred_layer(core LIBRARIES fmt::fmt TBB::tbb ${SODIUM})
mscred_layer(kernels USES core LIBRARIES hwy::hwy)
if(MSCRED_SANITIZE)
  # Instrumented code is slow to optimise, so only the kernels are. In their unrolled loops, UBSan's
  # pointer checks take minutes to compile, and ASan checks the same accesses.
  target_compile_options(mscred_kernels PRIVATE -O1)
  set_source_files_properties(src/kernels/cpu/simd_kernels.cpp PROPERTIES COMPILE_OPTIONS
    "-fno-sanitize=null,alignment,pointer-overflow,object-size;-fno-sanitize-address-use-after-scope")
endif()
include(cmake/cuda.cmake)
mscred_layer(nn USES kernels)
mscred_layer(models USES nn)
mscred_layer(data USES core LIBRARIES FastFloat::fast_float ${CCTZ} ${CSV})
mscred_layer(detect USES models data)
mscred_layer(store USES detect LIBRARIES nlohmann_json::nlohmann_json)
mscred_layer(report USES detect LIBRARIES nlohmann_json::nlohmann_json)
include(cmake/report_page.cmake)
mscred_layer(cli USES store report LIBRARIES CLI11::CLI11)

if(MSCRED_SANITIZE)
  # One translation unit for each folder, so a folder's private names must differ.
  set_target_properties(mscred_core mscred_nn mscred_models mscred_data mscred_detect mscred_store
    PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()
set_source_files_properties(src/core/version.cpp
  PROPERTIES COMPILE_DEFINITIONS MSCRED_VERSION="${PROJECT_VERSION}")
# Flags and JSON take long to optimise, and no time to run.
if(NOT MSCRED_SANITIZE)
  target_compile_options(mscred_cli PRIVATE -O1)
  target_compile_options(mscred_store PRIVATE -O1)
  target_compile_options(mscred_report PRIVATE -O1)
endif()

add_executable(mscred src/main.cpp)
target_link_libraries(mscred PRIVATE mscred_cli mscred_cuda)

if(MSCRED_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_executable(mscred_throughput bench/throughput.cpp)
  target_link_libraries(mscred_throughput PRIVATE mscred_models CLI11::CLI11)
  target_compile_options(mscred_throughput PRIVATE -O1)
  add_library(stages OBJECT bench/stages.cpp)
  target_link_libraries(stages PUBLIC mscred_models CLI11::CLI11)
  target_compile_options(stages PRIVATE -O1)
  add_executable(mscred_stages)
  target_link_libraries(mscred_stages PRIVATE stages mscred_cuda)
  add_executable(mscred_stages_emulated)
  target_link_libraries(mscred_stages_emulated PRIVATE stages mscred_emulated_cuda)
endif()

if(MSCRED_TORCH_PYTHON)
  add_subdirectory(python/torch)
endif()
