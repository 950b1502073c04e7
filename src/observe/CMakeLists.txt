find_package(nlohmann_json REQUIRED)

stuntgpu_layer(observe USES stuntgpu_exec stuntgpu_faults nlohmann_json::nlohmann_json backtrace ${CMAKE_DL_LIBS})
add_dependencies(stuntgpu_observe api_lists)
target_include_directories(stuntgpu_observe PRIVATE ${PROJECT_BINARY_DIR}/generated)
# The other sources then change without nlohmann/json being read again.
set_source_files_properties(json.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                                                COMPILE_DEFINITIONS STUNTGPU_VERSION="${PROJECT_VERSION}")

# libbacktrace comes with GCC, in a folder of headers that clang does not search.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libbacktrace.a OUTPUT_VARIABLE libbacktrace)
cmake_path(GET libbacktrace PARENT_PATH gcc_folder)
target_compile_options(stuntgpu_observe PRIVATE -idirafter ${gcc_folder}/include)
