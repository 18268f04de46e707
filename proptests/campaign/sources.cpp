#include "campaign/sources.hpp"

#include <algorithm>

#include "support/integers.hpp"

namespace tile_verify {

TensorChunks::TensorChunks(std::shared_ptr<const ModelFile> model, ModelTensor tensor)
    : model_(std::move(model)), tensor_(std::move(tensor)) {
  constexpr Index kChunkCells = Index{1} << 18;
  chunk_rows_ = std::max<Index>(1, kChunkCells / std::max<Index>(1, tensor_.columns));
}

std::optional<Index> TensorChunks::count() const { return ceil_div(tensor_.rows, chunk_rows_); }

Case TensorChunks::draw(std::uint64_t /*seed*/, Index index) const {
  return model_->rows_case(tensor_, index * chunk_rows_, rows_in(index));
}

void TensorChunks::release(Index index) const { model_->drop_rows(tensor_, index * chunk_rows_, rows_in(index)); }

Index TensorChunks::rows_in(Index chunk) const { return std::min(chunk_rows_, tensor_.rows - chunk * chunk_rows_); }

}  // namespace tile_verify
