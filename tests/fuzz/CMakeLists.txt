# Under the preset `fuzz` these are libFuzzer's targets. Any other build makes each a test of the inputs in finds/.
function(stuntgpu_fuzzer name)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
  if(NOT FUZZ_SECONDS)
    target_sources(fuzz_${name} PRIVATE replay.cpp)
    file(GLOB finds CONFIGURE_DEPENDS finds/${name}/*)
    if(finds)
      add_test(NAME fuzz/${name} COMMAND fuzz_${name} ${finds})
    endif()
    return()
  endif()
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_custom_target(run_fuzz_${name}
    COMMAND fuzz_${name} -max_total_time=${FUZZ_SECONDS} -timeout=20 -max_len=16384 -artifact_prefix=${name}- corpus/${name}
    DEPENDS fuzz_seeds VERBATIM)
  add_dependencies(fuzz run_fuzz_${name})
endfunction()

if(FUZZ_SECONDS)
  # Instrumented, its search for a similar name would take nearly all the time.
  set_source_files_properties(${PROJECT_SOURCE_DIR}/src/support/text.cpp TARGET_DIRECTORY stuntgpu_support
                              PROPERTIES COMPILE_OPTIONS -fno-sanitize=all)
  add_custom_target(fuzz)
  add_custom_target(fuzz_seeds COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make_seeds.sh ${STUNTGPU_NVCC} ${PROJECT_SOURCE_DIR} VERBATIM)
endif()

stuntgpu_fuzzer(ptx stuntgpu_lower)
stuntgpu_fuzzer(fatbin stuntgpu_image)
stuntgpu_fuzzer(elf stuntgpu_attach)
stuntgpu_fuzzer(rules stuntgpu_faults)
