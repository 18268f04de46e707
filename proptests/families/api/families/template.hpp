// A family's file, and the case that it gives for some picks.
#pragma once

#include "families/picks.hpp"
#include "families/variables.hpp"

#include <tile_verify/case.hpp>

namespace tile_verify::family {

// Everything that one case of a family depends on.
struct Draw {
  std::vector<Pick> picks;
  Filling filling;
};

struct Member {
  Draw draw;
  Case made;              // Valid.
  std::string variables;  // "batch=2, lens=[3, 17]"
};

// A case that was refused for the values that its variables had.
class RefusedMember : public Refused {
 public:
  RefusedMember(const Document& document, const Refused& cause, const std::string& variables);
  const Refused& cause() const { return cause_; }

 private:
  Refused cause_;
};

class Scope;

// Makes the case of some values of the variables.
using MemberReader = Case (*)(const Document&, Scope&, const Filling&);

class Template {
 public:
  explicit Template(Document document);
  // For another kind of file that has variables. Its root keys are the caller's to check.
  Template(Document document, MemberReader reader);
  Template(const Template&) = delete;
  Template& operator=(const Template&) = delete;

  const Document& document() const { return document_; }
  const Declarations& declarations() const { return declarations_; }

  // The precondition that the picker's values break, or the range that they leave empty, if any.
  std::optional<Node> objection_to(const Picker& picker) const;
  // None where there is an objection. Both throw RefusedMember.
  std::optional<Member> make(const Picker& picker, const Filling& filling) const;

 private:
  Document document_;
  Declarations declarations_;
  MemberReader reader_;
};

}  // namespace tile_verify::family
