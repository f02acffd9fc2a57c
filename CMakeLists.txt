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
# Without these two, loops with a square root or a comparison are not vectorised.
add_compile_options(-fno-math-errno -fno-trapping-math)
if(MSCRED_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(TBB REQUIRED)

include(cmake/layers.cmake)
mscred_layer(core LIBRARIES fmt::fmt TBB::tbb)
mscred_layer(kernels USES core LIBRARIES hwy::hwy)
mscred_layer(nn USES kernels)
mscred_layer(models USES nn)

if(MSCRED_TESTS)
  add_executable(mscred_throughput bench/throughput.cpp)
  target_link_libraries(mscred_throughput PRIVATE mscred_models)
endif()
