# What is read from NVIDIA's headers at configure time: the names of errors, and of every function.

# The first group of each match of `pattern`, in those of the headers that this toolkit has.
function(names_in_headers result pattern)
  set(names)
  foreach(header ${ARGN})
    find_file(path ${header} PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH NO_CACHE)
    if(path)
      file(READ ${path} text)
      string(REGEX REPLACE "\n *(/?\\*|//)[^\n]*" "" text "${text}")
      string(REGEX MATCHALL "${pattern}" matches "${text}")
      list(TRANSFORM matches REPLACE "${pattern}" "\\1")
      list(APPEND names ${matches})
    endif()
    unset(path)
  endforeach()
  list(REMOVE_DUPLICATES names)
  set(${result} ${names} PARENT_SCOPE)
endfunction()

function(write_if_changed file text)
  file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/${file} CONTENT "@text@" @ONLY)
endfunction()

function(write_error_names file pattern header)
  names_in_headers(names "${pattern}" ${header})
  list(TRANSFORM names REPLACE ".+" "{\\0, \"\\0\"},\n")
  string(JOIN "" text ${names})
  write_if_changed(${file} "${text}")
endfunction()

# A weak definition of each function, so that a program that names it loads, and a call of it is reported.
# A real definition takes its place.
function(write_unimplemented file)
  set(names ${ARGN})
  list(REMOVE_DUPLICATES names)
  list(TRANSFORM names REPLACE ".+" "UNIMPLEMENTED(\\0)\n")
  string(JOIN "" text "#include \"runtime/unimplemented.hpp\"\n" ${names})
  write_if_changed(${file} "${text}")
endfunction()

# The functions of those headers, with their twins for the per-thread default stream.
function(functions_in_headers result prefix)
  names_in_headers(plain "[ *(\n](${prefix}[A-Z][A-Za-z0-9_]*) *[()\n]" ${ARGN})
  names_in_headers(renamed "#define +(${prefix}[A-Z][A-Za-z0-9_]*) +(${prefix}|__CUDA)" ${ARGN})
  names_in_headers(streamed "API_PTSZ\\((${prefix}[A-Za-z0-9_]+)\\)" ${ARGN})
  names_in_headers(defaulted "API_PTDS\\((${prefix}[A-Za-z0-9_]+)\\)" ${ARGN})
  list(TRANSFORM streamed APPEND _ptsz)
  list(TRANSFORM defaulted APPEND _ptds)
  set(${result} ${plain} ${renamed} ${streamed} ${defaulted} PARENT_SCOPE)
endfunction()
