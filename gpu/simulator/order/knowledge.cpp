#include "order/knowledge.hpp"

#include <algorithm>

namespace tile_verify::ptx {

struct Knowledge::Node {
  Time floor = 0;   // It holds for every thread below this node.
  Time latest = 0;  // The greatest floor here or below.
  Mask present = 0;
  std::vector<std::shared_ptr<const Node>> children;  // One for each digit that is present.

  const std::shared_ptr<const Node>& child(int digit) const {
    static const std::shared_ptr<const Node> none;
    return (present & lane_bit(digit)) == 0 ? none : children[std::popcount(present & (lane_bit(digit) - 1))];
  }
};

namespace {

using Node = Knowledge::Node;
using Tree = std::shared_ptr<const Node>;

constexpr int kDigitBits = 5;

int digit_of(BlockId block, int place) { return static_cast<int>(block >> kDigitBits * place & 31); }

Tree flat(Time floor) { return std::make_shared<const Node>(Node{floor, floor}); }

Tree under(Mask digits, const Tree& child) {
  return std::make_shared<const Node>(Node{0, child->latest, digits, std::vector(std::popcount(digits), child)});
}

// It returns one of the two where that says all, so that equal trees stay one tree.
Tree joined(const Tree& a, const Tree& b) {
  if (!a || !b) return a ? a : b;
  if (a == b || b->latest <= a->floor) return a;
  if (a->latest <= b->floor) return b;
  Node both{std::max(a->floor, b->floor), std::max(a->latest, b->latest)};
  both.children.reserve(std::popcount(a->present | b->present));
  for (const int digit : LanesOf{a->present | b->present}) {
    Tree child = joined(a->child(digit), b->child(digit));
    if (child->latest <= both.floor) continue;
    both.present |= lane_bit(digit);
    both.children.push_back(std::move(child));
  }
  for (const Tree* one : {&b, &a}) {
    const Node& node = **one;
    if (node.floor == both.floor && node.present == both.present && node.children == both.children) return *one;
  }
  return std::make_shared<const Node>(std::move(both));
}

Tree raised(Tree tree, int levels) {
  for (; levels > 0; --levels) tree = under(lane_bit(0), tree);
  return tree;
}

}  // namespace

Knowledge::Knowledge(std::shared_ptr<const Node> of_one_block, BlockId block) : root_(std::move(of_one_block)) {
  for (; block != 0; block >>= kDigitBits, ++digits_) root_ = under(lane_bit(digit_of(block, 0)), root_);
  // A floor at the root would cover every block once the tree grew.
  if (digits_ == 0) root_ = raised(root_, ++digits_);
}

Knowledge Knowledge::of_block(BlockId block, Time before) {
  return before == 0 ? Knowledge{} : Knowledge(flat(before), block);
}

Knowledge Knowledge::of_lanes(BlockId block, std::uint32_t warp, Mask lanes, Time before) {
  if (before == 0 || lanes == 0) return {};
  const Tree of_warp = lanes == kAllLanes ? flat(before) : under(lanes, flat(before));
  return {under(lane_bit(static_cast<int>(warp)), of_warp), block};
}

Knowledge& Knowledge::operator|=(const Knowledge& other) {
  if (!other.root_ || root_ == other.root_) return *this;
  if (!root_) return *this = other;
  const int digits = std::max(digits_, other.digits_);
  root_ = joined(raised(root_, digits - digits_), raised(other.root_, digits - other.digits_));
  digits_ = digits;
  return *this;
}

Mask Knowledge::unknown(BlockId block, std::uint32_t warp, Mask lanes, Time time) const {
  if (!root_ || std::uint64_t{block} >> kDigitBits * digits_ != 0) return lanes;
  const Node* node = root_.get();
  for (int place = digits_ - 1; place >= -1; --place) {
    node = node->child(place >= 0 ? digit_of(block, place) : static_cast<int>(warp)).get();
    if (!node) return lanes;
    if (time < node->floor) return 0;
  }
  for (const int lane : LanesOf{lanes & node->present}) {
    if (time < node->child(lane)->floor) lanes &= ~lane_bit(lane);
  }
  return lanes;
}

}  // namespace tile_verify::ptx
