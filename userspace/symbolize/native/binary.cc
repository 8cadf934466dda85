#include "symbolize/native/binary.h"

#include <gelf.h>
#include <unistd.h>

namespace leakwatch {
namespace {

std::vector<GElf_Phdr> loaded_segments(Elf* elf) {
  std::vector<GElf_Phdr> segments;
  GElf_Phdr header;
  for (int i = 0; gelf_getphdr(elf, i, &header); ++i) {
    if (header.p_type == PT_LOAD) segments.push_back(header);
  }
  return segments;
}

std::optional<Address> find_in_table(Elf* elf, Elf_Data* table, std::size_t strings, std::string_view name) {
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(table, i, &symbol); ++i) {
    const char* text = elf_strptr(elf, strings, symbol.st_name);
    if (text && symbol.st_shndx != SHN_UNDEF && name == text) return symbol.st_value;
  }
  return std::nullopt;
}

}  // namespace

Binary::Binary(Elf* elf) : elf_(elf, elf_end) {}

std::optional<Binary> Binary::open(int fd) {
  elf_version(EV_CURRENT);
  Binary binary(elf_begin(fd, ELF_C_READ_MMAP, nullptr));
  if (gelf_getclass(binary.elf_.get()) != ELFCLASS64) return std::nullopt;
  return binary;
}

std::optional<Address> Binary::linked_address(std::uint64_t mapping_offset) const {
  const std::uint64_t page_mask = getpagesize() - 1;
  for (const auto& segment : loaded_segments(elf_.get())) {
    const bool covers = mapping_offset >= (segment.p_offset & ~page_mask) &&
                        mapping_offset < segment.p_offset + segment.p_filesz;
    if (covers && (segment.p_flags & PF_X)) return segment.p_vaddr - segment.p_offset + mapping_offset;
  }
  return std::nullopt;
}

std::optional<Address> Binary::load_bias(const Mapping& mapping) const {
  const auto linked = linked_address(mapping.offset);
  return linked ? std::optional(mapping.start - *linked) : std::nullopt;
}

std::optional<std::uint64_t> Binary::offset_of_code(Address address) const {
  for (const auto& segment : loaded_segments(elf_.get())) {
    const Address within = address - segment.p_vaddr;
    if (within < segment.p_filesz && (segment.p_flags & PF_X)) return segment.p_offset + within;
  }
  return std::nullopt;
}

std::optional<Address> Binary::symbol(std::string_view name) const {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section));) {
    GElf_Shdr header;
    if (!gelf_getshdr(section, &header)) continue;
    if (header.sh_type != SHT_DYNSYM && header.sh_type != SHT_SYMTAB) continue;
    if (auto found = find_in_table(elf_.get(), elf_getdata(section, nullptr), header.sh_link, name))
      return found;
  }
  return std::nullopt;
}

std::optional<Binary::Section> Binary::section(std::string_view name) const {
  std::size_t strings = 0;
  if (elf_getshdrstrndx(elf_.get(), &strings) != 0) return std::nullopt;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf_.get(), section));) {
    GElf_Shdr header;
    const char* text =
        gelf_getshdr(section, &header) ? elf_strptr(elf_.get(), strings, header.sh_name) : nullptr;
    const Elf_Data* data = text && name == text ? elf_rawdata(section, nullptr) : nullptr;
    if (data && data->d_buf)
      return Section{header.sh_addr, {static_cast<const char*>(data->d_buf), data->d_size}};
  }
  return std::nullopt;
}

Memory Binary::initial_memory() const {
  std::size_t size = 0;
  const char* data = elf_rawfile(elf_.get(), &size);
  return [file = memory_of_copy(0, {data, size}), segments = loaded_segments(elf_.get())](
             Address address, std::span<char> buffer) {
    for (const auto& segment : segments) {
      const Address within = address - segment.p_vaddr;
      if (within < segment.p_filesz) return file(segment.p_offset + within, buffer);
    }
    return false;
  };
}

}  // namespace leakwatch
