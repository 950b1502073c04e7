find_package(nlohmann_json REQUIRED)

# libbacktrace comes with GCC.
stuntgpu_layer(observe USES stuntgpu_exec stuntgpu_faults nlohmann_json::nlohmann_json backtrace ${CMAKE_DL_LIBS})
add_dependencies(stuntgpu_observe api_lists)
target_include_directories(stuntgpu_observe PRIVATE ${PROJECT_BINARY_DIR}/generated)
# The other sources then change without nlohmann/json being read again.
set_source_files_properties(json.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                                                COMPILE_DEFINITIONS STUNTGPU_VERSION="${PROJECT_VERSION}")
