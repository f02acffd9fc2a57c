find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

add_custom_target(unit_tests)

# One program for each layer, from the folder of the same name. They run in the project's root.
foreach(layer core kernels nn models data detect store report)
  file(GLOB sources CONFIGURE_DEPENDS "${layer}/*.cpp")
  if(NOT sources)
    continue()
  endif()
  add_executable(${layer}_test ${sources})
  add_dependencies(unit_tests ${layer}_test)
  target_include_directories(${layer}_test PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  # Test bodies are short and many: optimising them costs more than it saves.
  target_compile_options(${layer}_test PRIVATE -O1)
  target_link_libraries(${layer}_test PRIVATE mscred_${layer} GTest::gmock_main rapidcheck)
  gtest_discover_tests(${layer}_test DISCOVERY_MODE PRE_TEST
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" TIMEOUT 600)
endforeach()
