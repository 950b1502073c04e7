eval "$(stuntgpu completion)"
