stuntgpu_layer(check USES stuntgpu_observe)
target_compile_options(stuntgpu_check PRIVATE -march=x86-64-v3)
