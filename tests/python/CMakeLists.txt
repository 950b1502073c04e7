# `make test` installs the clients in this environment.
set(python ${PROJECT_SOURCE_DIR}/.deps/venv/bin/python)

set(paths PATH=path_list_prepend:${STUNTGPU_BIN_DIR})
if(CMAKE_BUILD_TYPE STREQUAL Sanitized)
  # A sanitizer's dlopen ignores its caller's RUNPATH, by which NVRTC finds its other half.
  file(GLOB libraries ${PROJECT_SOURCE_DIR}/.deps/venv/lib/*/site-packages/nvidia/cu13/lib)
  list(APPEND paths LD_LIBRARY_PATH=path_list_append:${libraries})
endif()

file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(suite ${suites})
  string(REGEX REPLACE "^test_(.*)\\.py$" "python/\\1" name ${suite})
  add_test(NAME ${name} COMMAND ${python} -m pytest --stuntgpu -p no:cacheprovider ${suite}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600
    ENVIRONMENT "${STUNTGPU_BUILD_CACHE};PYTHONPATH=${PROJECT_SOURCE_DIR}/python;PYTEST_PLUGINS=stuntgpu.pytest_plugin"
    ENVIRONMENT_MODIFICATION "${paths}")
endforeach()
