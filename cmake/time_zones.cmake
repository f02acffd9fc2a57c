# Compiles the time zones into mscred_data, for systems that have none. Each is its name with a NUL,
# four bytes of size, and its file; an empty name ends them.
find_path(ZONEINFO_DIR Europe/Brussels PATHS ${MSCRED_PREFIXES} PATH_SUFFIXES share/zoneinfo)
mscred_require(ZONEINFO_DIR)

block()
  file(GLOB_RECURSE zones RELATIVE "${ZONEINFO_DIR}" "${ZONEINFO_DIR}/*")
  list(FILTER zones INCLUDE REGEX "^[A-Z][^.]*$")
  set(entries "")
  foreach(zone IN LISTS zones)
    string(APPEND entries
      ".asciz \"${zone}\"\n.long 2f - 1f\n1: .incbin \"${ZONEINFO_DIR}/${zone}\"\n2:\n")
  endforeach()
  set(generated "${PROJECT_BINARY_DIR}/generated/time_zones.cpp")
  file(CONFIGURE OUTPUT "${generated}" @ONLY CONTENT [[
asm(R"(.pushsection .rodata
.globl mscred_time_zones
.hidden mscred_time_zones
mscred_time_zones:
@entries@.byte 0
.popsection)");
]])
  target_sources(mscred_data PRIVATE "${generated}")
  set_source_files_properties("${generated}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endblock()
