# mscred_cuda: the CUDA back end where nvcc is found, and otherwise a stand-in that says so.
set(cuda_folder "${PROJECT_SOURCE_DIR}/src/kernels/cuda")
file(GLOB MSCRED_CUDA_SOURCES CONFIGURE_DEPENDS "${cuda_folder}/*.cu" "${cuda_folder}/*.cpp")
list(REMOVE_ITEM MSCRED_CUDA_SOURCES "${cuda_folder}/absent.cpp")

add_library(mscred_no_cuda STATIC EXCLUDE_FROM_ALL "${cuda_folder}/absent.cpp")
target_link_libraries(mscred_no_cuda PUBLIC mscred_kernels)

if(MSCRED_CUDA AND NOT MSCRED_SANITIZE)
  find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES bin)
endif()
if(CMAKE_CUDA_COMPILER)
  execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --version OUTPUT_VARIABLE nvcc_says)
  if(NOT nvcc_says MATCHES "release (1[2-9]|[2-9][0-9])\\.")
    message(WARNING "${CMAKE_CUDA_COMPILER} is older than CUDA 12, so this build is for the CPU only.")
    set(MSCRED_CUDA OFF)
  endif()
endif()
if(NOT MSCRED_CUDA OR NOT CMAKE_CUDA_COMPILER)
  if(MSCRED_CUDA AND NOT MSCRED_SANITIZE)
    message(NOTICE "skipped: the CUDA back end, as there is no nvcc")
  endif()
  add_library(mscred_cuda ALIAS mscred_no_cuda)
  return()
endif()

# Ampere's code also serves Ada; cards after Hopper compile its PTX at their first run.
set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90 CACHE STRING "GPUs to compile for")
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
set(CMAKE_CUDA_COMPILER_LAUNCHER "${CMAKE_CXX_COMPILER_LAUNCHER}")
enable_language(CUDA)
# Debian 12's CMake predates nvcc's flag for C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)

add_library(mscred_cuda STATIC ${MSCRED_CUDA_SOURCES})
target_link_libraries(mscred_cuda PUBLIC mscred_kernels)
target_include_directories(mscred_cuda SYSTEM PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
# A register spill is a warning, and so an error in CI.
target_compile_options(mscred_cuda PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;-lineinfo;-Xptxas=--warn-on-spills>")
