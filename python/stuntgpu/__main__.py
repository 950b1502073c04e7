from stuntgpu._command import main

main()
