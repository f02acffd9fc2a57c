cmake_minimum_required(VERSION 3.16)
project(find_events LANGUAGES CXX)

find_package(mscred REQUIRED)
add_executable(find_events find_events.cpp)
target_link_libraries(find_events PRIVATE mscred::mscred)
