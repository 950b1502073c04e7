#!/usr/bin/env bash
# Fills corpus/ with sound inputs for each fuzzer. Usage: make_seeds.sh NVCC ROOT
set -euo pipefail
nvcc=$1 root=$2
square=$root/tests/cli/programs/square.cu
mkdir -p corpus/{ptx,fatbin,elf,rules}

# Each kernel of the kernel tests becomes a module of its own.
for source in "$root"/tests/kernels/*.cu; do
  name=$(basename "$source" .cu)
  [[ $name == thrust ]] && continue
  "$nvcc" -w -std=c++20 -arch=sm_90a -ptx -rdc=true --extended-lambda "$source" -o - |
    awk -v stem="corpus/ptx/$name" '
      /\.entry / { file = stem NR ".ptx"; print ".version 9.0\n.target sm_90a\n.address_size 64" >file }
      file { gsub(/_Z[A-Za-z0-9_]*_param/, "param"); print >file }
      file && /^}$/ { close(file); file = "" }'
done
find corpus/ptx -type f -size +16k -delete
"$nvcc" -arch=sm_80 -ptx -lineinfo "$square" -o corpus/ptx/square.ptx

"$nvcc" -arch=sm_80 -cubin -lineinfo "$square" -o corpus/fatbin/square.cubin
for mode in none speed size; do
  "$nvcc" -arch=sm_80 -fatbin --compress-mode=$mode "$square" -o corpus/fatbin/$mode.fatbin
done
printf 'FAKECUBIN\n' >corpus/fatbin/stand-in

"$nvcc" -arch=compute_80 -c "$square" -o corpus/elf/whole.o
"$nvcc" -arch=compute_80 -dc "$square" -o corpus/elf/relocatable.o
ar rcs corpus/elf/units.a corpus/elf/relocatable.o
cc -shared -fPIC -Wl,-z,noseparate-code,-soname,libown.so "$root/tests/cli/programs/own_malloc.c" -o corpus/elf/own.so

echo -n 'cudaMalloc@2=cudaErrorMemoryAllocation' >corpus/rules/fail
echo -n 'call=cuMemcpy*|cuFileRead nth=3 probability=0.5 seed=1 error=EIO delay=5ms' >corpus/rules/error
echo -n 'call=cuLaunchKernel device-fault=ecc device=1' >corpus/rules/fault
