#include "grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>

#include "html.hpp"
#include "support/escape.hpp"
#include "support/integers.hpp"

namespace tile_verify::drawing {
namespace {

// In pixels.
constexpr Index kLetterWidth = 7;
constexpr Index kLineHeight = 16;
constexpr Index kLabelledHeight = 22;
constexpr Index kPictureWidth = 512;
constexpr Index kPictureHeight = 400;

Index text_width(const std::string& text) { return kLetterWidth * std::ssize(printable(text)); }

// Calls found(first, length) for each longest run of places that have one key.
void for_each_run(Index places, const auto& key_at, const auto& found) {
  for (Index first = 0, end = 1; first < places; first = end++) {
    while (end < places && key_at(end) == key_at(first)) ++end;
    found(first, end - first);
  }
}

// Labels so many boxes apart do not touch, and fall on round numbers.
Index ruler_step(Index label_size, Index box_size) {
  return static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(ceil_div(label_size, box_size))));
}

class Painter {
 public:
  explicit Painter(const Grid& grid) : grid_(grid), rows_(grid.view.down.boxes), columns_(grid.view.across.boxes) {
    Index widest = 0;
    for (const Box& box : grid.boxes) widest = std::max(widest, text_width(box.label));
    width_ = widest > 0 ? std::max<Index>(40, widest + 10) : std::clamp<Index>(kPictureWidth / columns_, 4, 24);
    height_ = widest > 0 ? kLabelledHeight : std::clamp<Index>(kPictureHeight / rows_, 3, 24);
  }

  std::string svg() const {
    Index left = 0;
    Index label_width = 0;
    for (Index row = 0; row < rows_; ++row) left = std::max(left, text_width(row_label(row)) + 6);
    for (Index column = 0; column < columns_; ++column)
      label_width = std::max(label_width, text_width(column_label(column)) + 6);
    const Index width = left + columns_ * width_ + std::max<Index>(2, label_width - width_);
    const Index height = kLineHeight + rows_ * height_ + kLineHeight / 2;
    return fmt::format("<svg width=\"{0}\" height=\"{1}\" viewBox=\"{2} {3} {0} {1}\">\n{4}{5}{6}{7}{8}</svg>\n", width,
                       height, -left, -kLineHeight, fills(), borders(), labels(), frame(), rulers(label_width));
  }

 private:
  const Box& at(Index row, Index column) const {
    return grid_.boxes[static_cast<std::size_t>(row * columns_ + column)];
  }

  std::string row_label(Index row) const {
    return grid_.view.sheet.row_label(grid_.view.down.first + row * grid_.view.down.bin);
  }

  std::string column_label(Index column) const {
    return grid_.view.sheet.column_label(grid_.view.across.first + column * grid_.view.across.bin);
  }

  // One path for each colour keeps the page small.
  std::string fills() const {
    std::map<std::string_view, std::string> paths;
    for (Index row = 0; row < rows_; ++row) {
      const auto fill_at = [&](Index column) {
        const Box& box = at(row, column);
        return box.wrong && box.label.empty() ? kWrongFill : std::string_view(box.fill);
      };
      for_each_run(columns_, fill_at, [&](Index first, Index length) {
        if (fill_at(first).empty()) return;
        paths[fill_at(first)] +=
            fmt::format("M{0} {1}h{2}v{3}h-{2}z", first * width_, row * height_, length * width_, height_);
      });
    }
    std::string svg;
    for (const auto& [fill, path] : paths) svg += fmt::format("<path fill=\"{}\" d=\"{}\"/>\n", fill, path);
    return svg;
  }

  std::string borders() const {
    std::string path;
    for (Index row = 1; row < rows_; ++row) {
      const auto parted = [&](Index column) { return at(row - 1, column).region != at(row, column).region; };
      for_each_run(columns_, parted, [&](Index first, Index length) {
        if (parted(first)) path += fmt::format("M{} {}h{}", first * width_, row * height_, length * width_);
      });
    }
    for (Index column = 1; column < columns_; ++column) {
      const auto parted = [&](Index row) { return at(row, column - 1).region != at(row, column).region; };
      for_each_run(rows_, parted, [&](Index first, Index length) {
        if (parted(first)) path += fmt::format("M{} {}v{}", column * width_, first * height_, length * height_);
      });
    }
    return fmt::format("<path stroke=\"#fff\" d=\"{}\"/>\n", path);
  }

  std::string labels() const {
    std::string svg;
    for (Index i = 0; i < rows_ * columns_; ++i) {
      const Box& box = at(i / columns_, i % columns_);
      if (box.label.empty()) continue;
      const Index x = i % columns_ * width_;
      const Index y = i / columns_ * height_;
      svg += fmt::format(
          "<rect x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\" fill=\"#0000\"{}><title>{}</title></rect>"
          "<text x=\"{}\" y=\"{}\">{}</text>\n",
          x + 1, y + 1, width_ - 3, height_ - 3, box.wrong ? fmt::format(" stroke=\"{}\"", kWrongFill) : "",
          xml_text(box.tooltip), x + width_ / 2, y + height_ / 2, xml_text(box.label));
    }
    return fmt::format("<g text-anchor=\"middle\" stroke-width=\"2\">{}</g>\n", svg);
  }

  std::string frame() const {
    if (!grid_.framed) return "";
    const View& part = *grid_.framed;
    const Index first = *grid_.view.box_of(*part.first_item(0));
    const Index last = *grid_.view.box_of(part.first_item(part.boxes() - 1).value_or(part.sheet.space.cells() - 1));
    const Index rows = last / columns_ - first / columns_ + 1;
    const bool whole_rows = part.sheet.wrapped && rows > 1;
    const Index x = whole_rows ? 0 : first % columns_ * width_;
    const Index y = first / columns_ * height_;
    const Index width = (whole_rows ? columns_ : last % columns_ - first % columns_ + 1) * width_;
    const Index height = rows * height_;
    return fmt::format("<rect x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\" fill=\"none\" stroke=\"#000\"/>\n", x - 1,
                       y - 1, width + 3, height + 3);
  }

  std::string rulers(Index label_width) const {
    std::string svg;
    for (Index row = 0; row < rows_; row += ruler_step(kLineHeight, height_)) {
      svg += fmt::format("<text x=\"-5\" y=\"{}\" text-anchor=\"end\">{}</text>", row * height_ + height_ / 2,
                         xml_text(printable(row_label(row))));
    }
    for (Index column = 0; column < columns_; column += ruler_step(label_width, width_)) {
      svg += fmt::format("<text x=\"{}\" y=\"{}\">{}</text>", column * width_, -kLineHeight / 2,
                         xml_text(printable(column_label(column))));
    }
    return svg + '\n';
  }

  const Grid& grid_;
  Index rows_;
  Index columns_;
  Index width_ = 0;  // Of a box, in pixels.
  Index height_ = 0;
};

}  // namespace

Box* Grid::box_of(Index item) {
  const std::optional<Index> box = view.box_of(item);
  return box ? &boxes[static_cast<std::size_t>(*box)] : nullptr;
}

void Grid::mark_wrong(std::span<const Index> items) {
  for (Index item : items) {
    if (Box* box = box_of(item)) box->wrong = true;
  }
}

std::string svg_of(const Grid& grid) { return Painter(grid).svg(); }

}  // namespace tile_verify::drawing
