// Device queries: finding a card.

#include "api/nvml/cards.h"
#include "card/identity.h"
#include "support/text.h"
#include <bit>

namespace stuntgpu::api {
namespace {

template <class Test>
nvmlDevice_t find_nvml_handle(Test is_wanted) {
  const std::vector<card::Profile> profiles = nvml::all_profiles();
  for (size_t index = 0; index < profiles.size(); ++index) {
    if (is_wanted(profiles[index], int(index))) return nvml::handle_at(index);
  }
  throw own_error(NVML_ERROR_NOT_FOUND);
}

} // namespace

void nvml::nvmlDeviceGetCount_v2(unsigned* count) { out(count) = all_profiles().size(); }
void nvml::nvmlDeviceGetCount(unsigned* count) { nvml::nvmlDeviceGetCount_v2(count); }

void nvml::nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) { out(device) = handle_at(index); }
void nvml::nvmlDeviceGetHandleByIndex(unsigned index, nvmlDevice_t* device) { out(device) = handle_at(index); }

void nvml::nvmlDeviceGetHandleByUUID(const char* uuid, nvmlDevice_t* device) {
  require(uuid != nullptr);
  out(device) = find_nvml_handle([&](const card::Profile& profile, int index) {
    return to_lower(card::uuid_text(card::uuid_of(profile, index))) == to_lower(uuid);
  });
}

void nvml::nvmlDeviceGetHandleByUUIDV(const nvmlUUID_t* uuid, nvmlDevice_t* device) {
  const unsigned type = versioned(uuid, nvmlUUID_v1).type;
  require(type == NVML_UUID_TYPE_ASCII || type == NVML_UUID_TYPE_BINARY);
  const char* const letters = uuid->value.str;
  const std::string text = type == NVML_UUID_TYPE_ASCII ? std::string(letters, strnlen(letters, sizeof uuid->value.str))
                                                        : card::uuid_text(std::bit_cast<CUuuid>(uuid->value.bytes));
  nvml::nvmlDeviceGetHandleByUUID(text.c_str(), device);
}

void nvml::nvmlDeviceGetHandleByPciBusId_v2(const char* id, nvmlDevice_t* device) {
  require(id != nullptr);
  const std::optional<card::PciAddress> address = card::parse_pci_address(id);
  require(address.has_value());
  out(device) =
      find_nvml_handle([&](const card::Profile& profile, int) { return card::pci_address_of(profile) == address; });
}

void nvml::nvmlDeviceGetHandleByPciBusId(const char* id, nvmlDevice_t* device) {
  nvml::nvmlDeviceGetHandleByPciBusId_v2(id, device);
}

} // namespace stuntgpu::api
