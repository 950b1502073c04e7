#include "image/contents.h"

#include "image/cubin.h"
#include "image/elf.h"
#include "image/extent.h"
#include "image/fatbin.h"
#include "image/stand_in.h"
#include "support/text.h"

namespace stuntgpu::image {
namespace {

std::optional<Outline> native_outline(Bytes image, const Reading& reading) {
  if (has_elf_magic(image)) {
    Outline outline = outline_of_cubin(image, reading.origin);
    return Target{outline.capability}.is_native_to(reading.gpu.capability) ? std::optional(std::move(outline))
                                                                           : std::nullopt;
  }
  if (read<uint32_t>(image) != FatbinHeader::expected_magic) return std::nullopt;

  std::optional<FatbinEntry> best;
  for (const FatbinEntry& entry : read_entries(image, reading.origin)) {
    if (entry.kind != FatbinEntry::Kind::cubin || !entry.target.is_native_to(reading.gpu.capability)) continue;
    if (!best || best->target < entry.target) best = entry;
  }
  if (!best) return std::nullopt;
  const std::string cubin = unpack(*best, reading.origin);
  return outline_of_cubin(std::as_bytes(std::span(cubin)), reading.origin);
}

// `image` is what extract_ptx takes, and `bytes` the fatbin, cubin or text that it leads to.
template <class Image>
Contents contents_of(Image image, Bytes bytes, const Reading& reading) {
  std::string_view text = string_at(bytes, 0);
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  if (is_stand_in(text)) return {.outline = read_stand_in(text, reading.stand_in_defaults, reading.origin)};

  Contents contents{.outline = native_outline(bytes, reading)};
  try {
    contents.ptx = extract_ptx(image, reading.gpu, reading.origin);
  } catch (const Error& error) {
    if (!contents.outline || error.status() == Status::invalid_image) throw;
    contents.obstacle = error;
  }
  return contents;
}

} // namespace

Contents read_contents(Bytes image, const Reading& reading) { return contents_of(image, image, reading); }

Contents read_contents(const void* image, const Reading& reading) {
  const Bytes bytes = measure_image(image);
  const auto wrapper = read<Wrapper>(bytes);
  const bool is_wrapped = wrapper && wrapper->magic == Wrapper::expected_magic;
  return contents_of(image, is_wrapped ? measure_image(wrapper->fatbin) : bytes, reading);
}

} // namespace stuntgpu::image
