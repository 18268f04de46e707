# cmake -DNVCC=... -DMODULE=... -DSTEM=... -DARCH=... -P Assemble.cmake: assembles it, and keeps what `ptxas -v` says.
execute_process(COMMAND ${NVCC} --cubin -arch=${ARCH} -Xptxas=-v ${MODULE} -o ${STEM}.${ARCH}.cubin
  RESULT_VARIABLE status OUTPUT_VARIABLE report ERROR_VARIABLE report)
if(NOT status EQUAL 0)
  message(FATAL_ERROR "${report}")
endif()
file(WRITE ${STEM}.${ARCH}.txt "${report}")
