// Module management.

#include "api/arguments.h"
#include "api/loading.h"
#include "device/link.h"
#include "driver_bodies.h"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>

namespace stuntgpu::api {
namespace {

// `image` is anything that image::read_contents takes.
template <class Image>
CUmodule load(device::Context& context, const Image& image, const std::string& origin) {
  return device::Module::load(context, image::read_contents(image, device::reading_for(context, origin)), origin)
      ->handle();
}

std::shared_ptr<device::Link> link_of(CUlinkState handle) {
  auto link = machine().links.find(handle);
  require(link != nullptr, CUDA_ERROR_INVALID_HANDLE);
  return link;
}

// A link's logs are written once, at its end or at a failure, since writing takes their sizes away.
JitOptions options_of(const device::Link& link) {
  return {unsigned(link.option_names.size()), link.option_names.data(), link.option_values};
}

void add_to_link(CUlinkState handle, CUjitInputType type, std::span<const std::byte> input, const std::string& origin) {
  const auto link = link_of(handle);
  try {
    link->add(type, input, origin);
  } catch (const Error&) {
    options_of(*link).report_on([] { throw; });
  }
}

CUtexref reference_in(CUmodule handle, const char* name, ir::Opaque kind) {
  const auto module = module_of(handle);
  require(name != nullptr);
  const auto found = module->references().find(name);
  require(found != module->references().end() && found->second->kind() == kind, CUDA_ERROR_NOT_FOUND);
  return found->second->handle();
}

} // namespace

void driver::cuModuleLoad(CUmodule* module, const char* path) {
  const auto context = current_context();
  require(module && path);
  const std::vector<std::byte> bytes = read_file(path);
  *module = load(*context, std::span(bytes), path);
}

void driver::cuModuleLoadData(CUmodule* module, const void* image) {
  const auto context = current_context();
  require(module && image);
  *module = load(*context, image, "<module>");
}

void driver::cuModuleLoadFatBinary(CUmodule* module, const void* fatbin) { driver::cuModuleLoadData(module, fatbin); }

void driver::cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, CUjit_option* names,
                                void** values) {
  JitOptions(count, names, values).report_on([&] { driver::cuModuleLoadData(module, image); });
}

void driver::cuModuleUnload(CUmodule handle) {
  const auto module = module_of(handle);
  require(!module->is_implicit(), CUDA_ERROR_NOT_PERMITTED);
  module->context().flush_output();
  machine().unload(*module);
}

void driver::cuModuleGetLoadingMode(CUmoduleLoadingMode* mode) {
  out(mode) = machine().setup().eager_loading ? CU_MODULE_EAGER_LOADING : CU_MODULE_LAZY_LOADING;
}

void driver::cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  require(function && name);
  *function = module_of(module)->function(name)->handle();
}

void driver::cuModuleGetFunctionCount(unsigned* count, CUmodule module) {
  out(count) = module_of(module)->kernel_names().size();
}

void driver::cuModuleEnumerateFunctions(CUfunction* functions, unsigned capacity, CUmodule handle) {
  const auto module = module_of(handle);
  const auto& names = module->kernel_names();
  require(functions != nullptr);
  for (size_t n = 0; n < std::min<size_t>(capacity, names.size()); ++n)
    functions[n] = module->function(names[n])->handle();
}

void driver::cuModuleGetGlobal_v2(CUdeviceptr* address, size_t* size, CUmodule handle, const char* name) {
  const auto module = module_of(handle);
  require(name && (address || size));
  const device::Buffer& variable = module->variable(name);
  store_if_wanted(address, variable.address);
  store_if_wanted(size, variable.size);
}

void driver::cuModuleGetTexRef(CUtexref* reference, CUmodule module, const char* name) {
  out(reference) = reference_in(module, name, ir::Opaque::texture);
}

void driver::cuModuleGetSurfRef(CUsurfref* reference, CUmodule module, const char* name) {
  out(reference) = reinterpret_cast<CUsurfref>(reference_in(module, name, ir::Opaque::surface));
}

void driver::cuLinkCreate_v2(unsigned count, CUjit_option* names, void** values, CUlinkState* link) {
  const image::Gpu gpu = device::gpu_of(current_context()->profile());
  const JitOptions checked(count, names, values);
  require(link != nullptr);
  *link = machine().links.add(std::make_shared<device::Link>(gpu, std::span(names, count), values));
}

void driver::cuLinkCreate(unsigned count, CUjit_option* names, void** values, CUlinkState* link) {
  driver::cuLinkCreate_v2(count, names, values, link);
}

void driver::cuLinkAddData_v2(CUlinkState link, CUjitInputType type, void* data, size_t size, const char* name,
                              unsigned count, CUjit_option* names, void** values) {
  const JitOptions checked(count, names, values);
  add_to_link(link, type, items(static_cast<const std::byte*>(data), size), name && *name ? name : "<input>");
}

void driver::cuLinkAddData(CUlinkState link, CUjitInputType type, void* data, size_t size, const char* name,
                           unsigned count, CUjit_option* names, void** values) {
  driver::cuLinkAddData_v2(link, type, data, size, name, count, names, values);
}

void driver::cuLinkAddFile_v2(CUlinkState link, CUjitInputType type, const char* path, unsigned count,
                              CUjit_option* names, void** values) {
  const JitOptions checked(count, names, values);
  require(path != nullptr);
  add_to_link(link, type, read_file(path), path);
}

void driver::cuLinkAddFile(CUlinkState link, CUjitInputType type, const char* path, unsigned count, CUjit_option* names,
                           void** values) {
  driver::cuLinkAddFile_v2(link, type, path, count, names, values);
}

void driver::cuLinkComplete(CUlinkState handle, void** image, size_t* size) {
  const auto link = link_of(handle);
  options_of(*link).report_on([&] {
    const std::string& output = link->complete();
    out(image) = const_cast<char*>(output.c_str());
    store_if_wanted(size, output.size() + 1);
  });
}

void driver::cuLinkDestroy(CUlinkState link) { machine().links.remove(link_of(link)->handle()); }

} // namespace stuntgpu::api
