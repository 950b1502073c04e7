stuntgpu_layer(check USES stuntgpu_observe)
target_compile_options(stuntgpu_check PRIVATE -O3 -march=x86-64-v3)
