#include "probes/painter.hpp"

#include <algorithm>
#include <cmath>

#include "alphabet.hpp"
#include "consumers/inputs.hpp"
#include "encoding/codes.hpp"
#include "families/canvas.hpp"
#include "families/live_runs.hpp"
#include "model/paging.hpp"

namespace tile_verify::probes {
namespace {

constexpr double kWidestSpread = 64;

bool has_scale_tensor(const Encoded& encoded) {
  return std::ranges::any_of(encoded.scales, [](const Side& side) { return side_tensor(side) != nullptr; });
}

double number_or(const std::optional<Side>& side, double otherwise) {
  return side && side_tensor(*side) == nullptr ? std::get<F32>(*side).value() : otherwise;
}

double constant_scale(const Encoded& encoded) {
  double product = 1 / number_or(encoded.divisor, 1);
  for (const Side& scale : encoded.scales) product *= number_or(scale, 1);
  return std::isnormal(product) ? product : 1;
}

Range range_in(const Alphabet& alphabet, const Encoded& encoded) {
  const double zero = encoded.zero ? number_or(encoded.zero, std::ceil((alphabet.least() + alphabet.most()) / 2)) : 0;
  Range range{alphabet.least() - zero, alphabet.most() - zero, 1, std::abs(constant_scale(encoded))};
  const double widest = std::min((range.most - range.least) / 6, kWidestSpread);
  range.spread = has_scale_tensor(encoded) && alphabet.is_narrow() ? widest : std::min(widest, 1 / range.step);
  if (!(range.spread > 0)) range.spread = 1;
  return range;
}

// Paints the tensors of one input, those that another is decoded with before it.
class Brush {
 public:
  Brush(Case c, std::span<const BufferId> writable, Scales scales, Choices& choices)
      : case_(std::move(c)), writable_(writable), scales_(scales), choices_(choices) {
    family::for_each_run(case_, [&](const Coords& x) {
      const model::Place place = model::operand_place(case_, x);
      if (place.masked.empty()) runs_.push_back({model::row_major_index(case_.space, x), place.a});
    });
  }

  // With no `steps`, any codes.
  std::vector<Buffer> paint_operand(const StepsOfCell& steps) && {
    const Encoded& operand = case_.operand.values;
    paint_codebook(operand);
    const Range range = range_in(Alphabet(case_, operand), operand);
    paint(operand, steps, scales_ == Scales::Ordinary ? 1 / (range.spread * range.step) : 1);
    return std::move(case_.buffers);
  }

 private:
  struct Run {
    Index first_cell;
    Coords a;
  };

  bool is_writable(BufferId id) const { return std::ranges::count(writable_, id) > 0; }

  // `size` is what its scale tensors should come to.
  void paint(const Encoded& encoded, const StepsOfCell& steps, double size) {
    const Alphabet alphabet(case_, encoded);
    paint_sides(encoded, alphabet, size);
    const std::vector<float> zero = encoded.zero ? consumer::values_of(case_, *encoded.zero) : std::vector<float>{};
    // Where a constant is part of each code, as in a codebook of vectors, no cell can choose its own value.
    const bool is_shared = encoded.codebook && encoded.high && !is_writable(encoded.high->buffer);
    NearestCodes nearest(alphabet);
    put_codes(encoded, [&](Index cell) {
      if (!steps || is_shared) return alphabet.any(choices_.bits());
      return nearest(steps(cell) + (zero.empty() || !std::isfinite(zero[cell]) ? 0 : zero[cell]));
    });
  }

  void paint_sides(const Encoded& encoded, const Alphabet& alphabet, double size) {
    const Range range = range_in(alphabet, encoded);
    if (encoded.zero) paint_zero(*encoded.zero, alphabet);
    double share = size;
    for (const Side& scale : encoded.scales) {
      if (side_tensor(scale) != nullptr) paint_factor(scale, std::exchange(share, 1));
    }
    if (encoded.divisor) paint_factor(*encoded.divisor, 1);
    if (!encoded.bias) return;
    // An ordinary bias centres codes that have no sign.
    const double centring = -(range.middle() > 0 ? range.middle() : range.spread / 4) * size;
    paint_factor(*encoded.bias, scales_ == Scales::Ordinary ? centring : scales_ == Scales::Ones ? 0 : -size);
  }

  void paint_zero(const Side& side, const Alphabet& codes) {
    const Encoded* zero = side_tensor(side);
    if (zero == nullptr) return;
    paint_codebook(*zero);
    const double middle = std::ceil((codes.least() + codes.most()) / 2) - number_or(zero->bias, 0);
    const auto reach = static_cast<Index>(std::min((codes.most() - codes.least()) / 2, 8.0));
    const Index most = scales_ == Scales::Ones ? 0 : scales_ == Scales::Ordinary ? reach / 4 : reach + 1;
    paint(*zero, [&](Index) { return middle + double(choices_.between(-most, most)); }, 1);
  }

  // Near `wanted`. A factor with scales of its own, such as a 6-bit scale under an f16, leaves its size to those.
  void paint_factor(const Side& side, double wanted) {
    const Encoded* factor = side_tensor(side);
    if (factor == nullptr) return;
    paint_codebook(*factor);
    wanted /= constant_scale(*factor);
    if (!has_scale_tensor(*factor)) return paint(*factor, [&](Index) { return wanted * jitter(); }, 1);
    const double most = std::min(range_in(Alphabet(case_, *factor), *factor).most, 2 * kWidestSpread);
    if (scales_ == Scales::Ordinary && most > 0)
      return paint(*factor, [&](Index) { return most / 2 * jitter(); }, wanted / (most / 2));
    paint(*factor, [&](Index) { return double(scales_ == Scales::Ones ? 1 : choices_.between(1, 3)); }, wanted);
  }

  double jitter() {
    if (scales_ == Scales::Ones) return 1;
    if (scales_ == Scales::PowersOfTwo) return choices_.one_of({0.25, 0.5, 1.0, 2.0});
    return 0.5 + std::ldexp(double(choices_.bits() >> 40), -24);
  }

  // Evenly spaced levels, in an order that is not the codes'. They are the same in every pass.
  void paint_codebook(const Encoded& encoded) {
    if (!encoded.codebook || !is_writable(*encoded.codebook)) return;
    const int entries = 1 << model::code_bits(encoded);
    family::Canvas canvas(case_.buffer(*encoded.codebook));
    for (int code = 0; code < entries; ++code) {
      const int level = (code * 5 + 3) % entries - (entries - 1) / 2;
      canvas.put(Type::F32, code, F32::of(static_cast<float>(level)).bits);
    }
    case_.buffer(*encoded.codebook) = std::move(canvas).finish();
  }

  // The index of each cell of a run, from its first's.
  std::vector<Index> offsets_along_run(const Tensor& tensor) const {
    std::vector<Index> offsets(static_cast<std::size_t>(family::run_length(case_)));
    for (Coords a; a[case_.space.last()] < std::ssize(offsets); ++a[case_.space.last()])
      offsets[a[case_.space.last()]] = model::offset_of(tensor.dims, a);
    return offsets;
  }

  void put_codes(const Encoded& encoded, const auto& code_of_cell) {
    if (runs_.empty()) return;
    const std::vector<Index> offsets = offsets_along_run(encoded.codes);
    const std::vector<Index> entries = encoded.lookup ? offsets_along_run(encoded.lookup->table) : offsets;
    std::vector<std::uint32_t> chosen(runs_.size() * offsets.size());
    auto next = chosen.begin();
    for (const Run& run : runs_) {
      std::uint32_t code = 0;
      for (std::size_t i = 0; i < offsets.size(); ++i) {
        const bool is_new = i == 0 || offsets[i] != offsets[i - 1] || entries[i] != entries[i - 1];
        if (is_new) code = code_of_cell(run.first_cell + static_cast<Index>(i));
        *next++ = code;
      }
    }
    model::is_gathered(encoded) ? put_gathered(encoded, chosen) : put_fields(encoded.codes, chosen, 0);
    if (encoded.high) put_fields(*encoded.high, chosen, model::field_bits(encoded));
  }

  void put_gathered(const Encoded& encoded, std::span<const std::uint32_t> codes) {
    const Tensor& tensor = encoded.codes;
    if (!is_writable(tensor.buffer)) return;
    family::Canvas canvas(case_.buffer(tensor.buffer));
    auto code = codes.begin();
    for (Run run : runs_) {
      for (Index i = 0; i < family::run_length(case_); ++i, ++code, ++run.a[case_.space.last()]) {
        for (int field = 0; field < encoded.fields; ++field)
          canvas.put(tensor.type, model::field_index(case_, encoded, run.a, field),
                     *code >> field * bits_of(tensor.type));
      }
    }
    case_.buffer(tensor.buffer) = std::move(canvas).finish();
  }

  void put_fields(const Tensor& tensor, std::span<const std::uint32_t> codes, int shift) {
    if (!is_writable(tensor.buffer)) return;
    const std::vector<Index> offsets = offsets_along_run(tensor);
    family::Canvas canvas(case_.buffer(tensor.buffer));
    auto code = codes.begin();
    for (const Run& run : runs_) {
      const Index first = model::index_of(tensor, run.a);
      for (std::size_t i = 0; i < offsets.size(); ++i, ++code) {
        if (i == 0 || offsets[i] != offsets[i - 1]) canvas.put(tensor.type, first + offsets[i], *code >> shift);
      }
    }
    case_.buffer(tensor.buffer) = std::move(canvas).finish();
  }

  Case case_;
  std::span<const BufferId> writable_;
  Scales scales_;
  Choices& choices_;
  std::vector<Run> runs_;  // Those that are unmasked.
};

}  // namespace

Range Painter::range_of(const Input& input) const {
  const Encoded& encoded = input.operand.values;
  Case c = consumer::case_of(case_, input);
  // A codebook that is still to be painted has the levels that any pass gives it.
  if (encoded.codebook && std::ranges::count(writable_, *encoded.codebook) > 0) {
    Choices unused(0, 0);
    c.buffers = Brush(c, std::span(&*encoded.codebook, 1), Scales::Ones, unused).paint_operand({});
  }
  return range_in(Alphabet(c, encoded), encoded);
}

void Painter::paint(const Input& input, Scales scales, const StepsOfCell& steps) {
  case_.buffers = Brush(consumer::case_of(case_, input), writable_, scales, choices_).paint_operand(steps);
}

void Painter::put(const Input& input, const std::function<double(Index cell)>& value_of) {
  const Encoded& encoded = input.operand.values;
  if (has_decoding(encoded)) paint(input, Scales::Ones, [](Index) { return 0; });
  if (std::ranges::count(writable_, encoded.codes.buffer) == 0) return;
  const Case c = consumer::case_of(case_, input);
  const encoding::CodeType type(encoded.codes.type);
  family::Canvas canvas(c.buffer(encoded.codes.buffer));
  model::for_each_cell(c.space, [&](const Coords& x) {
    const model::Place place = model::operand_place(c, x);
    if (!place.masked.empty()) return;
    const double value = value_of(model::row_major_index(c.space, x));
    const auto overflow =
        std::isinf(value) && type.has_infinity() ? encoding::Overflow::Ieee : encoding::Overflow::Saturate;
    canvas.put(encoded.codes.type, model::field_index(c, encoded, place.a, 0),
               type.code_of(value, encoding::Rounding::NearestEven, overflow));
  });
  case_.buffers[static_cast<std::size_t>(encoded.codes.buffer)] = std::move(canvas).finish();
}

void Painter::paint_normal(const Input& input) {
  const Range range = range_of(input);
  paint(input, Scales::Ordinary, [&](Index) { return range.middle() + range.spread * draw_normal(choices_); });
}

void Painter::paint_any_codes(const Input& input, Scales scales) {
  const StepsOfCell normal = [&](Index) { return draw_normal(choices_); };
  paint(input, scales,
        Alphabet(consumer::case_of(case_, input), input.operand.values).is_narrow() ? StepsOfCell{} : normal);
}

double draw_normal(Choices& choices) {
  constexpr double kMean = 8 * 127.5;
  constexpr double kDeviation = 209.02153;  // Of the sum of eight random bytes.
  constexpr std::uint64_t kEvenBytes = 0x00FF00FF00FF00FF;
  const std::uint64_t bits = choices.bits();
  const auto sum = static_cast<int>(((bits & kEvenBytes) + (bits >> 8 & kEvenBytes)) * 0x0001000100010001 >> 48);
  return (sum - kMean) / kDeviation;
}

Index draw_place(Index count, Choices& choices) {
  const Index way = choices.below(8);
  if (way == 0) return 0;
  if (way < 3) return count - 1;
  const Index anywhere = choices.below(count);
  if (way > 5) return anywhere;
  const Index edge = Index{1} << choices.between(2, 9);
  return std::max<Index>(anywhere / edge * edge - choices.below(2), 0);
}

}  // namespace tile_verify::probes
