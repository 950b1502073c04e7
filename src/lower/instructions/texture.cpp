// Texture fetches, and the queries of any handle.
#include "lower/instructions/image_operands.h"
#include "lower/instructions/table.h"

namespace stuntgpu::lower {
namespace {

using ir::Property;

// tex and tld4.
class Fetch {
public:
  Fetch(Context& c, ir::SampleForm form) : c_(c), geometry_(take_geometry(c)), form_(form) {
    form_.coordinates = geometry_.coordinates;
    form_.layered = geometry_.layered;
    form_.cube = geometry_.cube;
    const unsigned length = c.take_vector_length();
    format_ = c.take_format(types::word_integers | types::f32 | TypeSet{ptx::Type::f16, ptx::Type::f16x2});
    coordinate_type_ = c.take_type(types::s32 | types::f32);
    form_.integer = coordinate_type_ == Type::s32;
    c.require(length * format_.count == channels, "four results");
    const bool gathers = form_.gather != ir::SampleForm::no_gather;
    c.require(!form_.integer || !(form_.cube || gathers), "coordinates of type .f32");
    c.require(!gathers || form_.cube || form_.coordinates == 2, "a geometry with two dimensions");
    c.expect_operands(2, 8);
  }

  void lower() {
    read_place();
    read_level();
    read_options();
    const std::vector<ir::Width> widths(channels, ir::Width::b32);
    write(c_.emit({.opcode = Opcode::sample, .arguments = arguments_, .immediate = ir::to_immediate(form_)}, widths));
  }

private:
  static constexpr unsigned channels = 4;

  bool has_more() const { return next_ < c_.operand_count(); }

  const ptx::Operand& next_operand() {
    c_.expect_operands(next_ + 1, std::max(next_ + 1, c_.operand_count()));
    return c_.operand(next_++);
  }

  void read_vector(const ptx::Operand& operand, Type type) {
    for (const ptx::Operand& element : leading_elements(c_, operand, form_.coordinates))
      arguments_.push_back(c_.read(element, type));
  }

  // Old PTX leaves the brackets out.
  void read_place() {
    const ptx::Operand& first = next_operand();
    const bool is_bare = first.kind != ptx::Operand::Kind::address;
    if (is_bare) next_operand();
    const Operands parts = is_bare ? Operands(&first, 2) : bracketed(c_, first, 2, 3);
    arguments_ = {read_handle(c_, parts[0]), parts.size() == 3 ? read_handle(c_, parts[1]) : constant(0)};

    const auto elements = leading_elements(c_, parts.back(), geometry_.first_coordinate() + form_.coordinates);
    if (form_.layered) arguments_.push_back(c_.read(elements[0], Type::u32));
    for (const ptx::Operand& element : Operands(elements).subspan(geometry_.first_coordinate()))
      arguments_.push_back(c_.read(element, coordinate_type_));
  }

  void read_level() {
    if (form_.level == ir::LevelChoice::given) arguments_.push_back(c_.read(next_operand(), coordinate_type_));
    if (form_.level != ir::LevelChoice::gradients) return;
    c_.require(!form_.integer, "coordinates of type .f32");
    read_vector(next_operand(), Type::f32);
    read_vector(next_operand(), Type::f32);
  }

  // Offsets are a vector, and the depth to compare with is a scalar.
  void read_options() {
    if (has_more() && !form_.cube) {
      const ptx::Operand& operand = c_.operand(next_);
      form_.offsets = operand.kind == ptx::Operand::Kind::vector || c_.vector_length(operand) > 1;
    }
    if (form_.offsets) read_vector(next_operand(), Type::s32);
    form_.compares = has_more() && (form_.cube || form_.coordinates < 3);
    if (form_.compares) arguments_.push_back(c_.read(next_operand(), Type::f32));
    c_.expect_operands(next_);
  }

  // No array is sparse, so all texels are resident.
  void write(Values results) {
    const ptx::Operand& destination = c_.operand(0);
    const bool asks_residency = destination.kind == ptx::Operand::Kind::pair;
    if (asks_residency) c_.write(destination.parts[1], Type::pred, constant(1));

    if (format_.element == Type::f16)
      for (Value& result : results) result = c_.convert(Type::f16, Type::f32, result);
    if (format_.count == 2)
      results = {c_.pack(word, Type::f16, {results[0], results[1]}),
                 c_.pack(word, Type::f16, {results[2], results[3]})};
    const auto elements = c_.elements(asks_residency ? destination.parts[0] : destination, results.size());
    for (size_t n = 0; n < results.size(); ++n) c_.write(elements[n], format_.whole(), results[n]);
  }

  Context& c_;
  const Geometry geometry_;
  ir::SampleForm form_;
  Format format_;
  Type coordinate_type_ = Type::f32;
  Values arguments_;
  size_t next_ = 1;
};

Value query(Context& c, Property property, Value handle, Value level = constant(0)) {
  return c.emit({.opcode = Opcode::query_handle, .arguments = {handle, level}, .immediate = int64_t(property)},
                {ir::Width::b32})[0];
}

} // namespace

void lower_tex(Context& c) {
  const auto level = c.take_choice<ir::LevelChoice>(
      {{".base", ir::LevelChoice::base}, {".level", ir::LevelChoice::given}, {".grad", ir::LevelChoice::gradients}});
  Fetch(c, {.level = level.value_or(ir::LevelChoice::base)}).lower();
}

void lower_tld4(Context& c) {
  const auto channel = c.take_choice<uint8_t>({{".r", 0}, {".g", 1}, {".b", 2}, {".a", 3}});
  c.require(channel.has_value(), ".r, .g, .b or .a");
  Fetch(c, {.gather = *channel}).lower();
}

void lower_handle_query(Context& c) {
  const bool has_level = c.take(".level");
  const auto property = c.take_choice<Property>({
      {".width", Property::width},
      {".height", Property::height},
      {".depth", Property::depth},
      {".channel_data_type", Property::channel_type},
      {".channel_order", Property::channel_order},
      {".array_size", Property::layers},
      {".num_mipmap_levels", Property::levels},
      {".num_samples", Property::samples},
      {".memory_layout", Property::linear_layout},
      {".normalized_coords", Property::normalised_coordinates},
      {".force_unnormalized_coords", Property::forces_unnormalised},
      {".filter_mode", Property::filter_mode},
      {".addr_mode_0", Property::address_mode_x},
      {".addr_mode_1", Property::address_mode_y},
      {".addr_mode_2", Property::address_mode_z},
  });
  c.take_type(types::b32);
  c.expect_operands(has_level ? 3 : 2);
  c.require(property.has_value(), "a query");
  const Value handle = read_handle(c, bracketed(c, c.operand(1), 1, 1)[0]);
  const Value level = has_level ? c.read(2, word) : constant(0);
  c.write_result(word, query(c, *property, handle, level));
}

void lower_istypep(Context& c) {
  const auto kind = c.take_choice<ir::Opaque>(
      {{".texref", ir::Opaque::texture}, {".samplerref", ir::Opaque::sampler}, {".surfref", ir::Opaque::surface}});
  c.expect_operands(2);
  c.require(kind.has_value(), ".texref, .samplerref or .surfref");
  const Value actual = query(c, Property::kind, read_handle(c, c.operand(1)));
  const Value wanted = constant(uint32_t(*kind));
  c.write_result(Type::pred, c.compare(Comparison::eq, word, actual, wanted));
}

} // namespace stuntgpu::lower
