#include "html.hpp"

#include <fmt/format.h>

#include <cmath>

#include "support/escape.hpp"

namespace tile_verify::drawing {
namespace {

constexpr std::string_view kStyle = R"(
body { font: 14px/1.4 system-ui, sans-serif; color: #1b1f24; background: #fff; margin: 16px 20px }
h1 { font-size: 20px; margin: 0; overflow-wrap: anywhere }
h2 { font-size: 15px; margin: 14px 0 2px }
p { margin: 2px 0 6px; color: #4a515b }
main p, ul { max-width: 460px }
main { display: flex; flex-wrap: wrap; gap: 0 32px }
table { font: 12px/1.4 ui-monospace, monospace; border-collapse: collapse }
th { text-align: left; vertical-align: top; padding: 0 12px 0 0; white-space: nowrap }
td { white-space: pre-wrap; overflow-wrap: anywhere; padding: 0 }
ul { display: flex; flex-wrap: wrap; gap: 0 14px; list-style: none; margin: 4px 0; padding: 0; font-size: 12px }
i { display: inline-block; width: 11px; height: 11px; margin-right: 4px; vertical-align: -2px; border: 1px solid #999 }
svg { display: block; font: 11px ui-monospace, monospace; shape-rendering: crispEdges }
svg text { dominant-baseline: central; fill: #1b1f24; pointer-events: none }
)";

std::string one_line(std::string_view text) { return xml_text(printable(text)); }

}  // namespace

std::string numbered_fill(Index number, double depth) {
  // A prime count, so that workers a power of two apart differ.
  constexpr std::array kHues{210, 35, 130, 275, 58, 180, 320, 85, 240, 155, 297};
  return fmt::format("hsl({},62%,{:.0f}%)", kHues[static_cast<std::size_t>(number) % kHues.size()], 84 - 12 * depth);
}

std::string gradient_fill(double fraction) {
  const double step = std::round(fraction * 40);
  return fmt::format("hsl({:.0f},65%,{:.0f}%)", 55 + 5.5 * step, 78 - 0.6 * step);
}

std::string short_name(std::string_view name) {
  std::size_t length = 12;
  if (name.size() <= length) return std::string(name);
  const auto continues_a_character = [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0) == 0x80; };
  while (length > 0 && continues_a_character(name[length])) --length;
  return std::string(name.substr(0, length)) + "…";
}

std::string legend(const std::vector<Key>& keys) {
  std::string items;
  for (const Key& key : keys)
    items += fmt::format(R"(<li><i style="background:{}"></i>{}</li>)", key.fill, one_line(key.meaning));
  return fmt::format("<ul>{}</ul>\n", items);
}

std::string caption(std::string_view text) { return fmt::format("<p>{}</p>\n", one_line(text)); }

std::string lines_table(const std::vector<ReportLine>& lines) {
  std::string rows;
  for (const ReportLine& line : lines) {
    rows += line.label.empty()
                ? fmt::format("<tr><td colspan=\"2\">{}</td></tr>\n", one_line(line.text))
                : fmt::format("<tr><th>{}</th><td>{}</td></tr>\n", one_line(line.label), one_line(line.text));
  }
  return fmt::format("<table>\n{}</table>\n", rows);
}

std::string section(std::string_view heading, std::string_view html) {
  return fmt::format("<section>\n<h2>{}</h2>\n{}</section>\n", one_line(heading), html);
}

std::string document(std::string_view title, std::string_view html) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title>
<style>{1}</style>
<h1>{0}</h1>
{2}</html>
)",
                     one_line(title), kStyle, html);
}

}  // namespace tile_verify::drawing
