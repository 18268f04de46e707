#include "arrays.hpp"

#include <algorithm>

#include "case/outputs.hpp"
#include "consumers/inputs.hpp"
#include "probes/consumers.hpp"
#include "quantizers/quantizers.hpp"

namespace tile_verify::python {
namespace {

void add_tensors(std::vector<Tensor>& tensors, const Encoded& encoded) {
  tensors.push_back(encoded.codes);
  if (encoded.high) tensors.push_back(*encoded.high);
  if (encoded.lookup) tensors.push_back(encoded.lookup->table);
  if (encoded.codebook) tensors.push_back({*encoded.codebook, Type::F32});
  std::vector<Side> sides = encoded.scales;
  for (const auto& side : {encoded.zero, encoded.divisor, encoded.bias}) {
    if (side) sides.push_back(*side);
  }
  for (const Side& side : sides) {
    if (const Encoded* inner = side_tensor(side)) add_tensors(tensors, *inner);
  }
}

void add_tensors(std::vector<Tensor>& tensors, const std::vector<AxisWindow>& windows) {
  for (const AxisWindow& window : windows) {
    if (window.at) tensors.push_back(*window.at);
    for (const IndexSource& source : {window.origin, window.from, window.until.value_or(Index{0})}) {
      if (const auto* tensor = std::get_if<Tensor>(&source)) tensors.push_back(*tensor);
    }
  }
}

void add_tensors(std::vector<Tensor>& tensors, const Operand& operand) {
  add_tensors(tensors, operand.values);
  add_tensors(tensors, operand.window);
  if (operand.paging) tensors.push_back(operand.paging->table);
  if (operand.paging && operand.paging->row_start) tensors.push_back(*operand.paging->row_start);
}

// Slowest first, where the dims cover exactly that many values.
std::vector<Index> shape_of(std::vector<Dim> dims, Index values) {
  std::erase_if(dims, [](const Dim& dim) { return dim.stride == 0; });
  std::ranges::stable_sort(dims, std::greater{}, [](const Dim& dim) { return std::pair(dim.stride, dim.extent); });
  std::vector<Index> shape;
  Index covered = values;
  for (const Dim& dim : dims) {
    if (dim.stride < 0 || covered % dim.extent != 0 || covered / dim.extent != dim.stride) return {values};
    covered = dim.stride;
    shape.push_back(dim.extent);
  }
  return covered == 1 && !shape.empty() ? shape : std::vector{values};
}

Array array_of(const Buffer& buffer, BufferId id, std::vector<Tensor> tensors) {
  std::erase_if(tensors, [&](const Tensor& tensor) { return tensor.buffer != id; });
  const auto* stored = std::get_if<StoredBytes>(&buffer.source);
  if (tensors.empty()) tensors.push_back({id, stored != nullptr ? stored->values_type.value_or(Type::U8) : Type::U8});
  const Tensor& first = tensors.front();
  const Index bytes = bits_of(first.type) / 8;
  if (bytes == 0 || buffer.size() % bytes != 0 ||
      std::ranges::count(tensors, first.type, &Tensor::type) != std::ssize(tensors))
    return {buffer, Type::U8, {buffer.size()}};
  return {buffer, first.type, shape_of(first.dims, buffer.size() / bytes)};
}

Array output_array(const Case& single, Buffer contents) {
  constexpr std::array kFloats{Type::F32, Type::F16, Type::BF16};
  const Output& output = single.output;
  const Type code = single.operand.values.codes.type;
  const Type whole_code = bits_of(code) == 8 * output_element_bytes(single) ? code : Type::U8;
  Array array{std::move(contents),
              output.type == OutputType::Code ? whole_code : kFloats.at(static_cast<std::size_t>(output.type))};
  for (const Axis& axis : single.space.axes) array.shape.push_back(axis.extent);
  if (output.layout) array.shape = shape_of(output.layout->dims, output.layout->size);
  return array;
}

const ConsumerCase& consumer_of(const Specimen& specimen) {
  return dynamic_cast<const probes::ProbeCase&>(specimen).probe().consumer_case();
}

// A quantizer's outputs are among its buffers.
std::vector<Array> arrays_of(const encoding::Quantizer& q, bool of_outputs) {
  std::vector<Tensor> tensors;
  add_tensors(tensors, q.source.operand);
  add_tensors(tensors, q.destination().operand);
  if (q.sum) tensors.push_back(*q.sum);
  std::vector<BufferId> ids = of_outputs ? q.outputs : std::vector<BufferId>();
  for (std::size_t i = 0; !of_outputs && i < q.source.buffers.size(); ++i) {
    if (!q.is_output(static_cast<BufferId>(i))) ids.push_back(static_cast<BufferId>(i));
  }
  std::vector<Array> arrays;
  arrays.reserve(ids.size());
  for (const BufferId id : ids) arrays.push_back(array_of(q.source.buffer(id), id, tensors));
  return arrays;
}

}  // namespace

std::vector<Array> input_arrays(const Specimen& specimen) {
  if (const auto* encoder = dynamic_cast<const quantizers::QuantizerCase*>(&specimen))
    return arrays_of(encoder->quantizer(), false);
  std::vector<Tensor> tensors;
  const Case* read = specimen.as_read();
  if (read != nullptr) {
    for_each_output(*read, [&](const Case& single) {
      add_tensors(tensors, single.operand);
      if (single.output.layout) add_tensors(tensors, single.output.layout->window);
    });
  } else {
    for (const consumer::NamedInput& named : consumer::inputs_of(consumer_of(specimen)))
      add_tensors(tensors, named.input.operand);
  }
  std::vector<Array> arrays;
  for (const Buffer& buffer : read != nullptr ? read->buffers : consumer_of(specimen).buffers)
    arrays.push_back(array_of(buffer, static_cast<BufferId>(arrays.size()), tensors));
  return arrays;
}

std::vector<Array> output_arrays(const Specimen& specimen) {
  if (const auto* encoder = dynamic_cast<const quantizers::QuantizerCase*>(&specimen))
    return arrays_of(encoder->quantizer(), true);
  const auto [workload, outputs] = specimen.workload();
  const Case frame =
      specimen.as_read() != nullptr ? *specimen.as_read() : consumer::launch_frame(consumer_of(specimen));
  std::vector<Array> arrays;
  for_each_output(frame, [&, &buffers = workload.buffers, &ids = outputs](const Case& single) {
    arrays.push_back(output_array(single, buffers[static_cast<std::size_t>(ids[arrays.size()])].contents));
  });
  return arrays;
}

}  // namespace tile_verify::python
