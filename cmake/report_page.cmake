# Compiles the report's page, and the system's dygraphs, into mscred_report as the strings that
# src/report/page.h declares. A change to any of these files configures the build again.
find_path(DYGRAPHS_DIR dygraph.min.js PATHS ${MSCRED_PREFIXES}
  PATH_SUFFIXES share/javascript/dygraphs lib/node_modules/dygraphs/dist)
mscred_require(DYGRAPHS_DIR)
find_file(DYGRAPHS_LICENCE NAMES LICENSE.txt copyright
  PATHS "${DYGRAPHS_DIR}/.." "${DYGRAPHS_DIR}/../../doc/libjs-dygraphs" NO_DEFAULT_PATH)

# Sets `variable` to the text of the files that follow it.
function(mscred_read_page_files variable)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  set(joined "")
  foreach(path IN LISTS ARGN)
    file(READ "${path}" text)
    # A browser's debugger would ask for the source maps, which the page does not hold.
    string(REGEX REPLACE "/[/*]# sourceMappingURL=[^\n]*" "" text "${text}")
    string(APPEND joined "${text}\n")
  endforeach()
  set(${variable} "${joined}" PARENT_SCOPE)
endfunction()

block()
  set(page "${PROJECT_SOURCE_DIR}/src/report/page")
  set(scripts text timeline band chart evaluation score_chart member_charts event_list heat_maps
    components findings signal_health event_view main)
  list(TRANSFORM scripts REPLACE ".+" "${page}/\\0.js")
  mscred_read_page_files(markup "${page}/report.html")
  mscred_read_page_files(classification "${page}/classification.html")
  mscred_read_page_files(styles "${DYGRAPHS_DIR}/dygraph.min.css" "${page}/report.css")
  mscred_read_page_files(script ${scripts})
  mscred_read_page_files(library "${DYGRAPHS_DIR}/dygraph.min.js")
  # Without the full text, the notice at the top of dygraph.min.js still names the licence.
  if(DYGRAPHS_LICENCE)
    mscred_read_page_files(licence "${DYGRAPHS_LICENCE}")
    string(PREPEND library "/*\n${licence}*/\n")
  endif()

  set(generated "${PROJECT_BINARY_DIR}/generated/report_page.cpp")
  configure_file("${PROJECT_SOURCE_DIR}/src/report/page.cpp.in" "${generated}" @ONLY)
  target_sources(mscred_report PRIVATE "${generated}")
endblock()
