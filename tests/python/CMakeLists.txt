# `make test` installs the clients in this environment.
set(python ${PROJECT_SOURCE_DIR}/.deps/venv/bin/python)

file(GLOB suites CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(suite ${suites})
  string(REGEX REPLACE "^test_(.*)\\.py$" "python/\\1" name ${suite})
  add_test(NAME ${name} COMMAND ${python} -m pytest --stuntgpu -p no:cacheprovider ${suite}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600
    ENVIRONMENT "${STUNTGPU_BUILD_CACHE};PYTHONPATH=${PROJECT_SOURCE_DIR}/python;PYTEST_PLUGINS=stuntgpu.pytest_plugin"
    ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${STUNTGPU_BIN_DIR})
endforeach()
