#pragma once

#include "model/report.h"
#include "render/document/document.h"

// A report's tables of things other than tests and findings. Each adds nothing where there is none.
namespace leakwatch {

void add_left_files(Document& document, const Report& report);
void add_containers(Document& document, const Report& report, std::size_t most);
void add_shards(Document& document, const Run& run);

// "2/4 on ci-7". It is printable.
std::string shard_label(const Shard& shard, std::size_t index);

}  // namespace leakwatch
