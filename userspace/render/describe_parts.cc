#include "render/describe_parts.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/text.h"
#include "render/phrases.h"

namespace leakwatch {
namespace {

template <typename Thing>
Cell maker_cell(const Thing& thing) {
  return {test_literal({.name = thing.test.value_or(""), .pid = thing.pid})};
}

std::string ending_of_container(const Container& container, bool run_is_live) {
  if (container.oom_killed_seconds) return "killed for memory";
  switch (container.state) {
    case ContainerState::running: return container.is_left() && !run_is_live ? "left running" : "running";
    case ContainerState::ended: return "ended";
    case ContainerState::reaped: return "removed after the run";
  }
  return {};
}

}  // namespace

void add_left_files(Document& document, const Report& report) {
  Table table{.columns = {"Path", "Size", "Files", "Left by"}};
  for (const LeftFile& file : report.files)
    table.rows.push_back(
        {{literal(file.path)}, size_cell(file.bytes), count_cell(file.count), maker_cell(file)});
  for (const SharedMemory& object : report.shared_memory) {
    const std::string name =
        object.path.empty() ? fmt::format("System V segment {}", object.id) : literal(object.path);
    table.rows.push_back({{name}, size_cell(object.bytes), count_cell(1), maker_cell(object)});
  }
  document.add_table("Files and segments that outlived the run", table, "Files");
}

void add_containers(Document& document, const Report& report, std::size_t most) {
  std::vector<const Container*> listed;
  listed.reserve(report.containers.size());
  for (const Container& container : report.containers) listed.push_back(&container);
  std::ranges::stable_sort(listed, std::greater(), [](const Container* each) {
    return std::tuple(each->oom_killed_seconds.has_value(), each->is_left(), each->peak_bytes);
  });
  listed.resize(std::min(listed.size(), most));
  Table table{.columns = {"Container", "Image", "Peak", "Ran for", "Ending", "Started by"}};
  for (const Container* each : listed) {
    table.rows.push_back(
        {{literal(container_name(each->id, each->name), 60)},
         {literal(each->image, 80)},
         size_cell(each->peak_bytes),
         each->started_by_run ? Cell{format_duration(each->seconds), each->seconds} : Cell{},
         {ending_of_container(*each, report.run.live)},
         each->test ? maker_cell(*each) : Cell{each->started_by_run ? "the run" : "another"}});
  }
  const std::string part =
      fmt::format(": {} of {}", listed.size(), format_count(std::ssize(report.containers)));
  document.add_table("Containers" + (listed.size() < report.containers.size() ? part : ""), table,
                     "Containers");
}

void add_shards(Document& document, const Run& run) {
  Table table{.columns = {"Shard", "Run", "Verdict", "Tests", "Took", "Peak"}};
  for (const Shard& shard : run.shards) {
    table.rows.push_back({{literal(shard_label(shard, table.rows.size()))},
                          {linked_literal(shard.id, shard.job.url)},
                          {badge_of(shard.verdict).word},
                          count_cell(shard.test_count),
                          {format_duration(shard.seconds), shard.seconds},
                          size_cell(shard.peak_bytes)});
  }
  document.add_table("Shards", table);
}

std::string shard_label(const Shard& shard, std::size_t index) {
  const std::string name = shard.job.shard.empty() ? std::to_string(index + 1) : shard.job.shard;
  return printable(shorten(shard.host.empty() ? name : name + " on " + shard.host, 60));
}

}  // namespace leakwatch
