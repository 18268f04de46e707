// The features and edges of windows, paging, decoding and outputs.
#include <algorithm>
#include <cmath>

#include "feature_list.hpp"
#include "model/decode.hpp"
#include "model/floats.hpp"
#include "model/paging.hpp"
#include "model/parts.hpp"

namespace tile_verify::coverage {
namespace {

using ReadTest = std::function<bool(const Case&)>;

// Adds features to one group.
struct Group {
  std::vector<Feature>& features;
  const char* name;
  void operator()(std::string feature, ReadTest test) const {
    features.push_back({name, std::move(feature), std::move(test)});
  }
};

ReadTest some_window(bool (*test)(const Case&, const AxisWindow&)) {
  return [test](const Case& c) {
    return std::ranges::any_of(c.operand.window, [&](const AxisWindow& window) { return test(c, window); });
  };
}

ReadTest some_dim(bool (*test)(const Tensor&, const Dim&)) {
  return [test](const Case& c) {
    const Tensor& codes = c.operand.values.codes;
    return std::ranges::any_of(codes.dims, [&](const Dim& dim) { return test(codes, dim); });
  };
}

// Of the cells that are not masked, before paging.
ReadTest some_cell(std::function<bool(const Case&, const Coords& x, const Coords& a)> test) {
  return [test = std::move(test)](const Case& c) {
    bool found = false;
    model::for_each_cell(c.space, [&](const Coords& x) {
      if (found) return;
      const model::Place place = model::windowed_place(c, x);
      found = place.masked.empty() && test(c, x, place.a);
    });
    return found;
  };
}

// `applies` is cheap, and spares most cases the pass over their cells.
ReadTest where(ReadTest applies, ReadTest test) {
  return [applies = std::move(applies), test = std::move(test)](const Case& c) { return applies(c) && test(c); };
}

bool is_paged(const Case& c) { return c.operand.paging.has_value(); }

ReadTest some_lookup(bool (*test)(const model::PageLookup&)) {
  return where(is_paged, some_cell([test](const Case& c, const Coords&, const Coords& a) {
                 return test(model::look_up_page(c, a));
               }));
}

ReadTest some_value(int float_class) {
  return some_cell([float_class](const Case& c, const Coords& x, const Coords&) {
    const std::uint32_t bits = *model::output_bits_at(c, model::operand_place(c, x));
    return c.output.type == OutputType::F32 && std::fpclassify(F32{bits}.value()) == float_class;
  });
}

bool ends_inside_a_line(const Case& c, const AxisWindow& window) {
  const Index* until = window.until ? std::get_if<Index>(&*window.until) : nullptr;
  return window.axis == c.space.last() && until != nullptr && *until > 0 && *until < c.space[window.axis].extent &&
         *until % c.read.width != 0;
}

bool starts_inside_a_line(const Case& c, const AxisWindow& window) {
  const Index* origin = std::get_if<Index>(&window.origin);
  return window.axis == c.space.last() && origin != nullptr && *origin % c.read.width != 0;
}

void list_windows(const Group& add) {
  add("origin", some_window([](const Case&, const AxisWindow& w) { return std::holds_alternative<Tensor>(w.origin); }));
  add("at", some_window([](const Case&, const AxisWindow& w) { return w.at.has_value(); }));
  add("from", some_window([](const Case&, const AxisWindow& w) { return std::holds_alternative<Tensor>(w.from); }));
  add("until", some_window([](const Case&, const AxisWindow& w) {
        return w.until && std::holds_alternative<Tensor>(*w.until);
      }));
  add("clamp", some_window([](const Case&, const AxisWindow& w) { return w.boundary == Boundary::Clamp; }));
  add("start inside a line", some_window(starts_inside_a_line));
  add("end inside a line", some_window(ends_inside_a_line));
  add("coordinates past 2^31", some_cell([](const Case&, const Coords&, const Coords& a) {
        return std::ranges::max(a.values) >= Index{1} << 31;
      }));
}

void list_paging(const Group& add) {
  const auto spans = [](std::optional<Index> pages) {
    return where(is_paged, [pages](const Case& c) { return model::pages_spanned(c, c.levels.size()) == pages; });
  };
  for (Index pages : {1, 2, 3, 4}) add("spans " + std::to_string(pages), spans(pages));
  add("spans any", spans(std::nullopt));
  add("page size 1", where(is_paged, [](const Case& c) { return model::pool_of(c.operand).page_size == 1; }));
  add("positions last",
      where(is_paged, [](const Case& c) { return c.operand.paging->position == c.space.last() && c.read.width > 1; }));
  add("CSR", where(is_paged, [](const Case& c) { return c.operand.paging->row_start.has_value(); }));
  add("empty table", where(is_paged, [](const Case& c) {
        return model::pool_of(c.operand).rows == 0 || model::pool_of(c.operand).columns == 0;
      }));
  add("wild entries", some_lookup([](const model::PageLookup& lookup) { return lookup.entry != lookup.page; }));
  add("ids past 65,535", some_lookup([](const model::PageLookup& lookup) { return lookup.page > 65535; }));
  add("prefetch", where(is_paged, [](const Case& c) { return c.read.prefetch; }));
}

void list_layouts(const Group& add) {
  add("tiled", some_dim([](const Tensor& codes, const Dim& dim) {
        return std::ranges::count(codes.dims, dim.axis, &Dim::axis) > 1;
      }));
  add("permuted", some_dim([](const Tensor& codes, const Dim& dim) {
        return dim.stride > 0 && dim.stride < codes.dims.back().stride;
      }));
  add("negative strides", some_dim([](const Tensor&, const Dim& dim) { return dim.extent > 1 && dim.stride < 0; }));
  add("broadcast", some_dim([](const Tensor&, const Dim& dim) { return dim.extent > 1 && dim.stride == 0; }));
  add("empty", some_dim([](const Tensor&, const Dim& dim) { return dim.extent == 0; }));
  add("64-bit offsets", some_cell([](const Case& c, const Coords& x, const Coords&) {
        return model::index_of(c.operand.values.codes, model::operand_place(c, x).a) >= Index{1} << 32;
      }));
}

void list_decoding(const Group& add) {
  add("high", [](const Case& c) { return c.operand.values.high.has_value(); });
  add("codebook", [](const Case& c) { return c.operand.values.codebook.has_value(); });
  add("zero", [](const Case& c) { return c.operand.values.zero.has_value(); });
  add("several scales", [](const Case& c) { return c.operand.values.scales.size() > 1; });
  add("divisor", [](const Case& c) { return c.operand.values.divisor.has_value(); });
  add("bias", [](const Case& c) { return c.operand.values.bias.has_value(); });
  add("4 deep", [](const Case& c) {
    bool deepest = false;
    model::for_each_encoded(c, [&](const Encoded&, const model::Path&, std::size_t depth) { deepest |= depth == 4; });
    return deepest;
  });
  add("NaN", some_value(FP_NAN));
  add("infinity", some_value(FP_INFINITE));
  add("subnormals", some_value(FP_SUBNORMAL));
}

void list_outputs(const Group& add) {
  for (auto [name, type] : {std::pair{"f32", OutputType::F32},
                            {"f16", OutputType::F16},
                            {"bf16", OutputType::BF16},
                            {"code", OutputType::Code}}) {
    add(name, [wanted = type](const Case& c) { return c.output.type == wanted; });
  }
  for (auto [name, masked] :
       {std::pair{"zero", Masked::Zero}, {"untouched", Masked::Untouched}, {"code_zero", Masked::CodeZero}}) {
    add(name, [wanted = masked](const Case& c) {
      return c.output.masked == wanted && !model::windowed_place(c, Coords{}).masked.empty();
    });
  }
  const auto first_window = [](const Case& c) {
    return c.output.layout && !c.output.layout->window.empty() ? c.output.layout->window.data() : nullptr;
  };
  add("padded", [](const Case& c) { return c.output.layout && c.output.layout->size > c.space.cells(); });
  add("packed by totals",
      [=](const Case& c) { return first_window(c) && std::holds_alternative<Tensor>(first_window(c)->origin); });
  add("scattered by slot", [=](const Case& c) { return first_window(c) && first_window(c)->at; });
}

}  // namespace

void list_read_features(std::vector<Feature>& features) {
  list_windows({features, "windows"});
  list_paging({features, "paging"});
  list_layouts({features, "layouts"});
  const Group types{features, "types"};
  for (Type type : all_types()) {
    if (type != Type::I64 && !is_fnuz(type))
      types(std::string(name_of(type)), [type](const Case& c) { return c.operand.values.codes.type == type; });
  }
  list_decoding({features, "decoding"});
  const Group reads{features, "reads"};
  for (Index width : {1, 2, 4, 8, 16, 32})
    reads("width " + std::to_string(width), [width](const Case& c) { return c.read.width == width; });
  reads("proved", [](const Case& c) { return c.read.guard == Guard::Proved; });
  reads("async", [](const Case& c) { return c.read.delivery == Delivery::Async; });
  list_outputs({features, "outputs"});
}

}  // namespace tile_verify::coverage
