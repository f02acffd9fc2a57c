# cpack runs this to add what only the Debian package has.
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH source)
set(usr "${CPACK_TEMPORARY_DIRECTORY}/usr")

file(READ "${source}/deploy/mscred.service" unit)
string(REPLACE /usr/local/bin/ /usr/bin/ unit "${unit}")
file(WRITE "${usr}/lib/systemd/system/mscred.service" "${unit}")

execute_process(COMMAND "${source}/scripts/notices.sh"
  OUTPUT_FILE "${usr}/share/doc/mscred/copyright" COMMAND_ERROR_IS_FATAL ANY)
