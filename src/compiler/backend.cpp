#include "compiler/backend.h"

#include "compiler/sweep.h"
#include "compiler/x86.h"
#include "ir/print.h"

#include <fstream>
#include <llvm-c/Core.h>
#include <llvm-c/Support.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>

namespace stuntgpu::compiler {
namespace {

// The code is vectorised and its loops are shaped already; this only tidies up, since users wait for it.
// instcombine is left out: it rewrites masks into forms that are slow without mask registers.
constexpr const char* pipeline = "mem2reg,early-cse,simplifycfg,adce";
// Passes of the code generator that take their time and gain nothing here.
constexpr std::array options{"stuntgpu-compile",
                             "-disable-lsr",
                             "-disable-post-ra",
                             "-disable-machine-licm",
                             "-disable-postra-machine-licm",
                             "-disable-early-taildup",
                             "-disable-tail-duplicate"};

// LLVM's C interface is used for its light headers. What it allocates is left to the end of this short process.
LLVMTargetMachineRef make_machine(const std::string& cpu) {
  host::initialise_target();
  LLVMParseCommandLineOptions(options.size(), options.data(), "");
  const char* const triple = LLVMGetDefaultTargetTriple();
  LLVMTargetRef target = nullptr;
  char* error = nullptr;
  if (LLVMGetTargetFromTriple(triple, &target, &error)) throw std::runtime_error(error);
  const std::string features = host::adjust_features(cpu.empty() ? LLVMGetHostCPUFeatures() : "");
  return LLVMCreateTargetMachine(target, triple, cpu.empty() ? LLVMGetHostCPUName() : cpu.c_str(), features.c_str(),
                                 LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelSmall);
}

llvm::Function& declare_entry_point(llvm::Module& module, unsigned vector_bits) {
  llvm::IRBuilder<> types(module.getContext());
  auto* const signature = llvm::FunctionType::get(types.getInt32Ty(), {types.getPtrTy()}, false);
  llvm::Function& function = *llvm::Function::Create(signature, llvm::Function::ExternalLinkage, "kernel", module);
  function.setDoesNotThrow();
  function.addFnAttr("no-builtins");
  function.addFnAttr("prefer-vector-width", std::to_string(vector_bits));
  return function;
}

std::string generate(LLVMTargetMachineRef machine, LLVMModuleRef module, LLVMCodeGenFileType type) {
  LLVMMemoryBufferRef buffer = nullptr;
  char* error = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, type, &error, &buffer)) throw std::runtime_error(error);
  return {LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
}

} // namespace

std::string compile(const Analyses& analyses, const std::string& dump_prefix) {
  const auto dump = [&](const char* suffix, const auto& make_text) {
    if (!dump_prefix.empty()) std::ofstream(dump_prefix + suffix) << make_text();
  };
  dump(".ir", [&] { return to_string(analyses.graph); });

  LLVMTargetMachineRef machine = make_machine(analyses.request.cpu.data());
  LLVMContextRef context = LLVMContextCreate();
  LLVMContextSetDiscardValueNames(context, dump_prefix.empty());
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("kernel", context);
  LLVMSetTarget(module, LLVMGetTargetMachineTriple(machine));
  LLVMSetModuleDataLayout(module, LLVMCreateTargetDataLayout(machine));

  const unsigned vector_bits = host::vector_bits(machine);
  emit_sweep(analyses, declare_entry_point(*llvm::unwrap(module), vector_bits), vector_bits);
  dump(".ll", [&] { return LLVMPrintModuleToString(module); });
  if (llvm::verifyModule(*llvm::unwrap(module), &llvm::errs())) throw std::runtime_error("the LLVM IR is not valid");

  if (LLVMErrorRef error = LLVMRunPasses(module, pipeline, machine, LLVMCreatePassBuilderOptions()))
    throw std::runtime_error(LLVMGetErrorMessage(error));
  dump(".opt.ll", [&] { return LLVMPrintModuleToString(module); });
  dump(".s", [&] { return generate(machine, LLVMCloneModule(module), LLVMAssemblyFile); });
  return link(generate(machine, module, LLVMObjectFile));
}

} // namespace stuntgpu::compiler
