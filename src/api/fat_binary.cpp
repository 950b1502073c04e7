#include "api/fat_binary.h"

#include "api/arguments.h"
#include "device/translate.h"

#include <dlfcn.h>
#include <link.h>

namespace stuntgpu::api {
namespace {

std::string file_holding(const void* address) {
  Dl_info file{};
  return dladdr(address, &file) && file.dli_fname && *file.dli_fname ? file.dli_fname : "the program";
}

} // namespace

void FatBinary::add_managed_variable(void** pointer, const char* name) {
  const std::lock_guard lock(mutex_);
  managed_pointers_.push_back({pointer, name});
}

std::shared_ptr<device::Module> FatBinary::module_in(device::Context& context) {
  std::unique_lock lock(mutex_);
  if (auto module = modules_[context.id()].lock()) return module;

  // dladdr takes the loader's lock, which a library's constructor holds while it waits for ours.
  lock.unlock();
  const std::string origin = file_holding(wrapper_);
  lock.lock();
  if (auto module = modules_[context.id()].lock()) return module;
  // A host function that has been bound since may stand in for what was missing.
  const auto failure = failures_.find(context.id());
  if (failure != failures_.end() && context.machine().host_kernels.is_empty()) throw Error(failure->second);
  try {
    return load(context, origin);
  } catch (const Error& error) {
    if (error.status() != Status::out_of_memory) failures_.emplace(context.id(), error);
    throw;
  }
}

std::shared_ptr<device::Module> FatBinary::load(device::Context& context, const std::string& origin) {
  auto module = device::Module::load(context, image::read_contents(wrapper_, device::reading_for(context, origin)),
                                     origin, &managed_);
  std::erase_if(modules_, [](const auto& entry) { return entry.second.expired(); });
  for (const auto& [place, name] : managed_pointers_) *place = pointer_to(module->variable(name).address);
  modules_[context.id()] = module;
  return module;
}

void FatBinary::unload() {
  const std::lock_guard lock(mutex_);
  for (const auto& [context, loaded] : modules_)
    if (const auto module = loaded.lock()) module->context().machine().unload(*module);
  modules_.clear();
}

void FatBinary::show_unloaded_kernels(const device::Machine& machine) {
  const std::string origin = file_holding(wrapper_);
  const std::lock_guard lock(mutex_);
  if (!modules_.empty()) return;
  try {
    image::Contents contents = image::read_contents(wrapper_, {{machine.device(0).profile().capability()}, origin});
    if (contents.ptx) device::show_all_kernels({std::move(*contents.ptx), origin}, machine.observation);
  } catch (const Error&) {
    return; // it could not have run either
  }
}

bool FatBinary::is_in_main_program() const {
  Dl_info file{};
  link_map* map = nullptr;
  return dladdr1(wrapper_, &file, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP) && map->l_name[0] == '\0';
}

} // namespace stuntgpu::api
