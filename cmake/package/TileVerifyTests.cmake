# tile_verify_add_test(NAME FILE [OPTION...]) registers `tile-verify check FILE OPTION...` with CTest.
# FILE is relative to the current source folder. Failures are saved under the current binary folder.
#
# tile_verify_add_test(NAME [OPTION...] COMMAND PROGRAM [ARGUMENT...]) registers what add_test would, under
# `tile-verify run OPTION...`. PROGRAM may be a target.
function(tile_verify_add_test name file)
  if(NOT TARGET TileVerify::cli)
    message(FATAL_ERROR "tile_verify_add_test needs the tile-verify command, which is built only with a CUDA Toolkit")
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" COMMAND)
  if(DEFINED arg_COMMAND)
    list(GET arg_COMMAND 0 program)
    if(TARGET ${program})
      list(TRANSFORM arg_COMMAND REPLACE ".+" "$<TARGET_FILE:${program}>" AT 0)
    endif()
    add_test(NAME ${name} COMMAND TileVerify::cli run ${arg_UNPARSED_ARGUMENTS} -- ${arg_COMMAND})
  else()
    cmake_path(ABSOLUTE_PATH file)
    add_test(NAME ${name} COMMAND TileVerify::cli check ${file} ${ARGN})
  endif()
  # As a subproject, the command is built only when something asks for it.
  if(TARGET tile-verify AND NOT TARGET tile_verify_command)
    add_custom_target(tile_verify_command ALL DEPENDS tile-verify)
  endif()
endfunction()
