cmake_minimum_required(VERSION 3.25)
project(mscred VERSION 0.1.0 LANGUAGES CXX)

option(MSCRED_TESTS "Build the tests and benchmarks" OFF)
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
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # It misfires on "text" + std::string.
endif()
# Without these two, loops with a square root or a comparison are not vectorised.
add_compile_options(-fno-math-errno -fno-trapping-math)
if(MSCRED_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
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
mscred_layer(nn USES kernels)
mscred_layer(models USES nn)
mscred_layer(data USES core LIBRARIES FastFloat::fast_float ${CCTZ} ${CSV})
mscred_layer(detect USES models data)
mscred_layer(store USES detect LIBRARIES nlohmann_json::nlohmann_json)
mscred_layer(report USES detect LIBRARIES nlohmann_json::nlohmann_json)
include(cmake/report_page.cmake)
mscred_layer(cli USES store report LIBRARIES CLI11::CLI11)

set_source_files_properties(src/core/version.cpp
  PROPERTIES COMPILE_DEFINITIONS MSCRED_VERSION="${PROJECT_VERSION}")
# Flags and JSON take long to optimise, and no time to run.
target_compile_options(mscred_cli PRIVATE -O1)

add_executable(mscred src/main.cpp)
target_link_libraries(mscred PRIVATE mscred_cli)

if(MSCRED_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_executable(mscred_throughput bench/throughput.cpp)
  target_link_libraries(mscred_throughput PRIVATE mscred_models CLI11::CLI11)
endif()
