// Which faults an allowance covers.
#pragma once

#include <tile_verify/result.hpp>

namespace tile_verify {

// In a kernel or a source, '*' stands for any text. A kernel without template arguments covers every instance, a source
// without a line covers its file, and a file is known by its name alone.
bool covers(const Allowance& allowance, const Fault& fault);

// "cache::gather" of "cache::gather<__half, 64>".
std::string_view without_template_arguments(std::string_view kernel);

}  // namespace tile_verify
