# A toolchain for programs that run on glibc 2.28 and later. scripts/portable.sh prepares the folder
# that the variable MSCRED_PORTABLE names, and ends in the processor's name.
set(portable "$ENV{MSCRED_PORTABLE}")
cmake_path(GET portable FILENAME processor)
if(NOT processor STREQUAL CMAKE_HOST_SYSTEM_PROCESSOR)
  set(CMAKE_SYSTEM_NAME Linux)
  set(CMAKE_SYSTEM_PROCESSOR ${processor})
endif()
set(CMAKE_C_COMPILER "${portable}/tools/bin/${processor}-conda-linux-gnu-gcc")
set(CMAKE_CXX_COMPILER "${portable}/tools/bin/${processor}-conda-linux-gnu-g++")
set(MSCRED_CUDA OFF CACHE BOOL "")

set(CMAKE_FIND_ROOT_PATH "${portable}/prefix" "${portable}/../headers")
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(ENV{PKG_CONFIG_LIBDIR} "${portable}/prefix/lib/pkgconfig")
set(CMAKE_C_FLAGS_INIT "-pthread -isystem ${portable}/prefix/include")
set(CMAKE_CXX_FLAGS_INIT "${CMAKE_C_FLAGS_INIT} -include cstdint")  # SQLiteCpp lacks it.
# The C++ runtime of those systems is too old, and in Python a second shared one would clash with it.
foreach(kind EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT
    "-static-libstdc++ -static-libgcc -Wl,--as-needed -L${portable}/prefix/lib -Wl,-rpath-link,${portable}/prefix/lib")
endforeach()
