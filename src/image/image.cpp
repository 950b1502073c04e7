#include "image/image.h"

#include "image/cubin.h"
#include "image/elf.h"
#include "image/errors.h"
#include "image/extent.h"
#include "image/fatbin.h"
#include "support/text.h"

#include <algorithm>

namespace stuntgpu::image {
namespace {

using Kind = FatbinEntry::Kind;

Error no_ptx(std::string_view origin, std::string_view flags) {
  constexpr std::string_view for_pytorch =
      "PyTorch's release wheels leave it out, so install conda-forge's build: CONDA_OVERRIDE_CUDA=12.9 micromamba "
      "create -n torch -c conda-forge 'pytorch=2.10.0=cuda129*' numpy";
  const std::string cure =
      origin.ends_with("libtorch_cuda.so") ? std::string(for_pytorch) : fmt::format("rebuild with {}", flags);
  return Error(Status::no_binary_for_gpu,
               fmt::format("{} holds no PTX, which is what stuntgpu runs; {}", origin, cure));
}

Error unfit_ptx(std::string_view origin, Target target, Gpu gpu) {
  const char* relation = target.capability > gpu.capability ? "is too new for" : "does not run on";
  const std::optional<std::string> other = gpu.other_for ? gpu.other_for(target) : std::nullopt;
  return Error(Status::no_binary_for_gpu,
               fmt::format("{} holds PTX for {}, which {} a GPU of compute capability {}; rebuild with -arch=sm_{}, or "
                           "give --gpu a profile of compute capability {}{}",
                           origin, target.name(), relation, dotted(gpu.capability), gpu.capability,
                           dotted(target.capability), other ? ": --gpu " + *other : ""));
}

std::string checked_for_target(std::string ptx, Gpu gpu, std::string_view origin) {
  // A missing target is left to the parser, which knows lines and columns.
  const std::optional<Target> target = find_target(ptx);
  if (target && !target->runs_on(gpu.capability)) throw unfit_ptx(origin, *target, gpu);
  return ptx;
}

PtxUnits ptx_in_entry(const FatbinEntry& entry, std::string_view origin) {
  if (entry.kind != Kind::ptx && entry.kind != Kind::cubin) return {};
  std::string contents = unpack(entry, origin);
  if (entry.kind == Kind::cubin) return ptx_in_cubin(std::as_bytes(std::span(contents)), origin);
  contents.resize(std::strlen(contents.c_str()));
  return {std::move(contents)};
}

PtxUnits from_fatbin(Bytes fatbin, Gpu gpu, std::string_view origin) {
  std::vector<FatbinEntry> entries = read_entries(fatbin, origin);
  // PTX entries come first, for the copy in a cubin has lost some of its source lines. Among equals, the newest target.
  std::ranges::stable_sort(entries, std::greater(),
                           [](const FatbinEntry& entry) { return std::pair(entry.kind == Kind::ptx, entry.target); });
  for (const FatbinEntry& entry : entries) {
    if (!entry.target.runs_on(gpu.capability)) continue;
    if (PtxUnits units = ptx_in_entry(entry, origin); !units.empty()) return units;
  }

  // The oldest target asks the least of a profile.
  std::ranges::stable_sort(entries, {}, &FatbinEntry::target);
  // Prebuilt libraries keep PTX for their newest target alone. It stands for the machine code that a card would run.
  const bool has_machine_code = std::ranges::any_of(entries, [&](const FatbinEntry& entry) {
    return entry.kind == Kind::cubin && entry.target.is_native_to(gpu.capability);
  });
  for (const FatbinEntry& entry : entries) {
    if (has_machine_code && entry.kind == Kind::ptx && entry.target.suffix == Target::Suffix::none)
      return ptx_in_entry(entry, origin);
  }
  for (const FatbinEntry& entry : entries) {
    if (entry.kind == Kind::ptx || !ptx_in_entry(entry, origin).empty()) throw unfit_ptx(origin, entry.target, gpu);
  }
  throw no_ptx(origin,
               fmt::format("-gencode arch=compute_{0},code=compute_{0} added, or with -lineinfo", gpu.capability));
}

PtxUnits from_cubin(Bytes cubin, Gpu gpu, std::string_view origin) {
  PtxUnits units = ptx_in_cubin(cubin, origin);
  if (units.empty()) throw no_ptx(origin, "-lineinfo, which keeps the PTX in a cubin");
  for (std::string& unit : units) unit = checked_for_target(std::move(unit), gpu, origin);
  return units;
}

std::string from_text(Bytes image, Gpu gpu, std::string_view origin) {
  std::string_view text = string_at(image, 0);
  const auto binary = std::ranges::find_if(text, [](unsigned char code) { return code < '\t'; });
  const bool nul_inside = as_text(image).find_first_not_of('\0', text.size()) != std::string_view::npos;
  if (text.empty() || binary != text.end() || nul_inside) {
    throw broken_image(origin, binary - text.begin(), "this is not a fatbin, a cubin or PTX text in ASCII or UTF-8");
  }
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  std::string ptx(text);
  // Where lines end in CR alone, the first comment would swallow the rest.
  if (ptx.find('\n') == std::string::npos) std::ranges::replace(ptx, '\r', '\n');
  return checked_for_target(std::move(ptx), gpu, origin);
}

// nvcc links libcudadevrt into relocatable code whether or not the program uses it. Its functions are ours to supply.
bool is_device_runtime(Bytes unit, std::string_view origin) {
  return std::ranges::any_of(read_entries(unit, origin), [&](const FatbinEntry& entry) {
    // The names of a unit's internal symbols hold the name of its source file.
    return entry.kind == Kind::ptx && unpack(entry, origin).find("_cuda_device_runtime_cu_") != std::string::npos;
  });
}

PtxUnits from_wrapper(const Wrapper& wrapper, Gpu gpu, const std::string& origin) {
  if (wrapper.version != Wrapper::linked_version) return extract_ptx(measure_image(wrapper.fatbin), gpu, origin);
  std::vector<Bytes> units;
  for (const void* const* next = wrapper.units;; ++next) {
    const auto unit = read<const void*>(mapped_bytes(static_cast<const void*>(next), sizeof(void*)));
    if (!unit) throw broken_image(origin, offsetof(Wrapper, units), "the wrapper's list of units is not in memory");
    if (!*unit) return extract_linked_ptx(units, gpu, origin);
    units.push_back(measure_image(*unit));
  }
}

} // namespace

PtxUnits extract_ptx(Bytes image, Gpu gpu, const std::string& origin) {
  if (read<uint32_t>(image) == FatbinHeader::expected_magic) return from_fatbin(image, gpu, origin);
  if (has_elf_magic(image)) return from_cubin(image, gpu, origin);
  return {from_text(image, gpu, origin)};
}

PtxUnits extract_ptx(const void* image, Gpu gpu, const std::string& origin) {
  const Bytes bytes = measure_image(image);
  const auto wrapper = read<Wrapper>(bytes);
  if (wrapper && wrapper->magic == Wrapper::expected_magic) return from_wrapper(*wrapper, gpu, origin);
  return extract_ptx(bytes, gpu, origin);
}

PtxUnits extract_units(std::span<const Bytes> units, Gpu gpu, const std::string& origin) {
  PtxUnits all;
  for (const Bytes unit : units)
    if (!is_device_runtime(unit, origin)) std::ranges::move(from_fatbin(unit, gpu, origin), std::back_inserter(all));
  return all;
}

PtxUnits extract_linked_ptx(std::span<const Bytes> units, Gpu gpu, const std::string& origin) {
  PtxUnits all = extract_units(units, gpu, origin);
  if (all.empty()) throw no_ptx(origin, "-rdc=false");
  return all;
}

} // namespace stuntgpu::image
