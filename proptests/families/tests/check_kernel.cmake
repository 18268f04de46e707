# A family passes its kernel, and finds the defect that -DDEFECT plants in it. The saved failure replays.
# Takes PROGRAM, FAMILY, FOLDER (for scratch files) and FINDS, a regular expression for the report.
# CASES to pass, and a MACRO in place of DEFECT, are optional. With CASES, the defect must show within 100.

set(cases_to_fail 100)
if(NOT DEFINED CASES)
  set(CASES 1000)
  set(cases_to_fail 1000)
endif()
if(NOT DEFINED MACRO)
  set(MACRO DEFECT)
endif()

function(check_file file cases wanted_exit wanted_text)
  execute_process(COMMAND ${PROGRAM} check ${file} --backend ptx --cases ${cases} --out ${FOLDER}/failures
    RESULT_VARIABLE exit OUTPUT_VARIABLE text ERROR_VARIABLE text)
  if(NOT exit EQUAL wanted_exit OR NOT text MATCHES "${wanted_text}")
    message(FATAL_ERROR "${file}: wanted exit ${wanted_exit} and \"${wanted_text}\", got exit ${exit}:\n${text}")
  endif()
endfunction()

file(REMOVE_RECURSE ${FOLDER})
check_file(${FAMILY} ${CASES} 0 "PASS")

cmake_path(GET FAMILY PARENT_PATH family_folder)
file(READ ${FAMILY} family)
string(REPLACE "\"source\": \"" "\"flags\": [\"-D${MACRO}\"], \"source\": \"${family_folder}/" family "${family}")
file(WRITE ${FOLDER}/defect.json "${family}")
check_file(${FOLDER}/defect.json ${cases_to_fail} 1 "${FINDS}")

file(GLOB saved ${FOLDER}/failures/*.json)
check_file(${saved} 1 1 FAIL)
