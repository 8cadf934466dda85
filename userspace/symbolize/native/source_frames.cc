#include "symbolize/native/source_frames.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <utility>

#include "symbolize/native/demangle.h"

namespace leakwatch {
namespace {

constexpr int kMaxScopeDepth = 64;

std::optional<Dwarf_Die> unit_at(Dwarf* dwarf, Address address) {
  Dwarf_Die unit;
  if (dwarf_addrdie(dwarf, address, &unit)) return unit;
  // clang and Go write no .debug_aranges, which that lookup needs.
  for (Dwarf_CU* cu = nullptr; dwarf_get_units(dwarf, cu, &cu, nullptr, nullptr, &unit, nullptr) == 0;) {
    if (dwarf_haspc(&unit, address) > 0) return unit;
  }
  return std::nullopt;
}

// Appends the functions around an address, outermost first. dwarf_getscopes would miss those that
// rustc and clang nest in a namespace or a type.
bool find_functions(Dwarf_Die parent, Address address, int depth, std::vector<Dwarf_Die>& found) {
  Dwarf_Die die;
  if (depth > kMaxScopeDepth || dwarf_child(&parent, &die) != 0) return false;
  do {
    const int tag = dwarf_tag(&die);
    if (dwarf_haspc(&die, address) > 0) {
      if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) found.push_back(die);
      find_functions(die, address, depth + 1, found);
      return true;
    }
    const bool nests = tag == DW_TAG_namespace || tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
    if (nests && find_functions(die, address, depth + 1, found)) return true;
  } while (dwarf_siblingof(&die, &die) == 0);
  return false;
}

std::string_view text_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  const char* text = dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
  return text ? text : "";
}

std::optional<Dwarf_Word> number_attribute(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  return dwarf_formudata(dwarf_attr(&die, name, &attribute), &value) == 0 ? std::optional(value)
                                                                          : std::nullopt;
}

std::string function_name(Dwarf_Die& function) {
  const auto symbol = text_attribute(function, DW_AT_linkage_name);
  const bool is_mangled = symbol.starts_with("_Z") || symbol.starts_with("_R");
  return is_mangled ? demangle(symbol) : std::string(text_attribute(function, DW_AT_name));
}

Frame place_in(Dwarf_Die& unit, const char* file, std::optional<Dwarf_Word> line) {
  if (!file) return {};
  const auto directory = text_attribute(unit, DW_AT_comp_dir);
  Frame place{.file =
                  file[0] != '/' && directory.starts_with('/') ? std::string(directory) + '/' + file : file};
  if (line > 0U) place.line = static_cast<int>(*line);
  return place;
}

Frame place_of_address(Dwarf_Die& unit, Address address) {
  Dwarf_Line* row = dwarf_getsrc_die(&unit, address);
  int line = 0;
  return dwarf_lineno(row, &line) == 0 ? place_in(unit, dwarf_linesrc(row, nullptr, nullptr), line) : Frame{};
}

Frame place_of_call(Dwarf_Die& unit, Dwarf_Die& inlined) {
  Dwarf_Files* files = nullptr;
  const auto file = number_attribute(inlined, DW_AT_call_file);
  if (!file || dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return {};
  return place_in(unit, dwarf_filesrc(files, *file, nullptr, nullptr),
                  number_attribute(inlined, DW_AT_call_line));
}

}  // namespace

std::vector<Frame> source_frames(Dwarf* dwarf, Address address) {
  auto unit = dwarf ? unit_at(dwarf, address) : std::nullopt;
  if (!unit) return {};
  std::vector<Dwarf_Die> functions;
  find_functions(*unit, address, 0, functions);
  Frame frame = place_of_address(*unit, address);
  if (functions.empty()) return {frame};

  std::vector<Frame> frames;
  for (; !functions.empty(); functions.pop_back()) {
    frame.function = function_name(functions.back());
    frames.push_back(std::exchange(frame, place_of_call(*unit, functions.back())));
  }
  return frames;
}

}  // namespace leakwatch
