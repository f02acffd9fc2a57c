# Compiles the dashboard, the system's dygraphs, d3 and picture of the world, and the OpenAPI
# document into mscred_server, as src/server/assets.h declares them.
find_file(D3_SCRIPT d3.min.js PATHS ${MSCRED_PREFIXES}
  PATH_SUFFIXES share/nodejs/d3/dist lib/node_modules/d3/dist)
mscred_require(D3_SCRIPT)
cmake_path(GET D3_SCRIPT PARENT_PATH d3_folder)
find_file(D3_LICENCE NAMES LICENSE copyright
  PATHS "${d3_folder}/.." "${d3_folder}/../../../doc/node-d3" NO_DEFAULT_PATH)
# Without it, the map has no land.
find_file(EARTH_PICTURE 50-natural-earth-1-downsampled.png PATHS ${MSCRED_PREFIXES}
  PATH_SUFFIXES share/cartopy/data/raster/natural_earth)

block()
  file(GLOB paths CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/web/*")
  list(APPEND paths "${PROJECT_SOURCE_DIR}/src/server/openapi.json"
    "${PROJECT_SOURCE_DIR}/src/report/page/text.js" "${PROJECT_SOURCE_DIR}/src/report/page/band.js"
    "${D3_SCRIPT}" "${DYGRAPHS_DIR}/dygraph.min.js" "${DYGRAPHS_DIR}/dygraph.min.css")
  set(licence_of_d3.min.js "${D3_LICENCE}")
  set(licence_of_dygraph.min.js "${DYGRAPHS_LICENCE}")
  set(entries "")
  foreach(path IN LISTS paths)
    cmake_path(GET path FILENAME name)
    mscred_read_page_files(content "${path}")
    if(licence_of_${name})
      mscred_read_page_files(licence "${licence_of_${name}}")
      string(REPLACE "*/" "* /" licence "${licence}")
      string(PREPEND content "/*\n${licence}*/\n")
    endif()
    string(APPEND entries "      {\"${name}\", R\"embedded(${content})embedded\"sv},\n")
  endforeach()
  if(EARTH_PICTURE)
    file(READ "${EARTH_PICTURE}" bytes HEX)
    string(REGEX REPLACE ".." "\\\\x\\0" bytes "${bytes}")
    string(APPEND entries "      {\"earth.png\", \"${bytes}\"sv},\n")
  endif()

  set(generated "${PROJECT_BINARY_DIR}/generated/assets.cpp")
  configure_file("${PROJECT_SOURCE_DIR}/src/server/assets.cpp.in" "${generated}" @ONLY)
  target_sources(mscred_server PRIVATE "${generated}")
  set_source_files_properties("${generated}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endblock()
