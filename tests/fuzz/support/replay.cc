// Gives a fuzz target each file of a folder, where there is no libFuzzer.
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <vector>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

int main(int argc, char** argv) {
  int replayed = 0;
  std::error_code missing;
  for (std::filesystem::directory_iterator entry(argc == 2 ? argv[1] : "", missing); entry != end(entry);
       entry.increment(missing)) {
    std::ifstream file(entry->path(), std::ios::binary);
    const std::vector<std::uint8_t> input(std::istreambuf_iterator<char>(file), {});
    std::fprintf(stderr, "%s\n", entry->path().c_str());
    LLVMFuzzerTestOneInput(input.data(), input.size());
    ++replayed;
  }
  return replayed > 0 ? 0 : 1;
}
