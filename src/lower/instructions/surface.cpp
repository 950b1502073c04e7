// Loads, stores and reductions on surfaces.
#include "lower/instructions/image_operands.h"
#include "lower/instructions/table.h"

namespace stuntgpu::lower {
namespace {

// What suld, sust and sured have in common.
class SurfaceAccess {
public:
  explicit SurfaceAccess(Context& c) : c_(c), geometry_(take_geometry(c)) {
    const auto unit =
        c.take_choice<ir::SurfaceUnit>({{".b", ir::SurfaceUnit::bytes}, {".p", ir::SurfaceUnit::samples}});
    c.require(unit.has_value(), ".b or .p");
    if (geometry_.cube || geometry_.multisample) throw c.refusal();
    const auto boundary = c.take_choice<ir::Boundary>(
        {{".trap", ir::Boundary::trap}, {".clamp", ir::Boundary::clamp}, {".zero", ir::Boundary::zero}});
    form_ = {boundary.value_or(ir::Boundary::trap), *unit};
    c.take_any({".ca", ".cg", ".cs", ".cv", ".wb", ".wt"});
  }

  bool is_by_samples() const { return form_.unit == ir::SurfaceUnit::samples; }

  // With the arguments that say where.
  ir::Instruction instruction(Opcode opcode, Type type, const ptx::Operand& place) {
    const Operands parts = bracketed(c_, place, 2, 2);
    const auto elements = leading_elements(c_, parts[1], geometry_.first_coordinate() + geometry_.coordinates);
    Values arguments{read_handle(c_, parts[0])};
    for (const ptx::Operand& element : Operands(elements).subspan(geometry_.first_coordinate()))
      arguments.push_back(c_.read(element, Type::s32));
    arguments.resize(ir::SurfaceForm::first_value_argument, constant(0));
    if (geometry_.layered) arguments.back() = c_.read(elements[0], Type::u32);
    return {.opcode = opcode, .type = type, .arguments = arguments, .immediate = ir::to_immediate(form_)};
  }

private:
  Context& c_;
  const Geometry geometry_;
  ir::SurfaceForm form_;
};

constexpr TypeSet surface_types = types::bits | TypeSet{ptx::Type::b8};

unsigned take_surface_vector(Context& c) { return c.take_choice<unsigned>({{".v2", 2}, {".v4", 4}}).value_or(1); }

} // namespace

void lower_suld(Context& c) {
  SurfaceAccess access(c);
  const unsigned length = take_surface_vector(c);
  const Type type = c.take_type(surface_types);
  if (access.is_by_samples()) throw c.refusal();
  c.expect_operands(2);
  const std::vector<ir::Width> widths(length, ir::width_of(type));
  const Values values = c.emit(access.instruction(Opcode::surface_load, type, c.operand(1)), widths);
  const auto elements = c.elements(c.operand(0), length);
  for (unsigned n = 0; n < length; ++n) c.write(elements[n], type, values[n], Fit::at_least);
}

void lower_sust(Context& c) {
  SurfaceAccess access(c);
  const unsigned length = take_surface_vector(c);
  const Type type = c.take_type(access.is_by_samples() ? types::b32 : surface_types);
  c.expect_operands(2);
  ir::Instruction store = access.instruction(Opcode::surface_store, type, c.operand(0));
  for (const ptx::Operand& element : c.elements(c.operand(1), length))
    store.arguments.push_back(c.read(element, type, Fit::at_least));
  c.emit(std::move(store));
}

void lower_sured(Context& c) {
  SurfaceAccess access(c);
  const auto how = c.take_choice<ir::Atomic>({{".add", ir::Atomic::add},
                                              {".min", ir::Atomic::min},
                                              {".max", ir::Atomic::max},
                                              {".and", ir::Atomic::bit_and},
                                              {".or", ir::Atomic::bit_or}});
  const Type type = c.take_type(types::long_integers | types::long_bits);
  c.expect_operands(2);
  c.require(how.has_value(), "an operation");
  ir::Instruction reduction = access.instruction(Opcode::surface_reduce, type, c.operand(0));
  reduction.modifiers.atomic = *how;
  reduction.arguments.push_back(c.read(c.elements(c.operand(1), 1)[0], type));
  c.emit(std::move(reduction));
}

} // namespace stuntgpu::lower
