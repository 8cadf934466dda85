#include "judge/shards/pooled_findings.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "judge/budgets.h"
#include "judge/findings/causes.h"
#include "judge/findings/patterns.h"
#include "judge/shards/join_findings.h"
#include "judge/shards/recurrence.h"
#include "model/text.h"

namespace leakwatch {
namespace {

struct Pool {
  Finding finding;
  std::set<std::size_t> shards;
};

// Pools with the same key may have one cause. An empty key stands apart.
using PoolKey = std::function<std::string(const Finding&)>;
using PoolGroup = std::vector<Pool>;

std::vector<PoolGroup> group_pools(std::vector<Pool> pools, const PoolKey& key_of) {
  using Key = std::tuple<std::string, FindingKind, Fate, bool, bool, bool, std::optional<std::string>>;
  std::map<Key, std::size_t> places;
  std::vector<PoolGroup> groups;
  for (Pool& pool : pools) {
    const Finding& finding = pool.finding;
    const Key key{key_of(finding),        finding.kind,          finding.fate,
                  finding.one_of,         finding.tests.empty(), finding.confirmed == false,
                  finding.allowed_because};
    const std::size_t place =
        std::get<0>(key).empty() ? groups.size() : places.try_emplace(key, groups.size()).first->second;
    if (place == groups.size()) groups.emplace_back();
    groups[place].push_back(std::move(pool));
  }
  return groups;
}

Pool join_pools(const PoolGroup& group) {
  Pool joined;
  std::vector<const Finding*> findings;
  for (const Pool& pool : group) {
    findings.push_back(&pool.finding);
    joined.shards.insert(pool.shards.begin(), pool.shards.end());
  }
  joined.finding = join_findings(std::move(findings));
  return joined;
}

// Each death has its own story, unless the same tests died.
std::string exact_key(const Finding& finding) {
  std::string key = finding.subject.empty() ? finding.what : finding.subject;
  if (finding.kind == FindingKind::containers)
    key += "\n" + finding.evidence;  // which tells who removes them
  if (finding.severity != Severity::fatal && finding.kind != FindingKind::death) return key;
  for (const std::string& test : finding.tests) key.append("\n").append(test);
  return key.append("\n").append(name_of(finding.severity));
}

// Memory goes by the name of its tests, and each shard has other tests. The line that took it is the same.
std::string memory_origin_key(const Finding& finding) {
  if (finding.kind != FindingKind::memory || finding.tests.empty() || finding.causes.empty()) return {};
  const Frame& caller = finding.causes.front().caller;
  return caller.line ? caller.file + "\n" + caller.function + "\n" + std::to_string(*caller.line) : "";
}

std::string folder_key(const Finding& finding) {
  const std::string_view type = type_in_pattern(finding.subject);
  if (finding.kind == FindingKind::tasks || type.size() == finding.subject.size()) return {};
  return folder_pattern_of(type, std::string_view(finding.subject).substr(type.size() + 1));
}

std::string family_key(const Finding& finding) {
  const std::string family = test_family(finding.tests.front());
  if (std::ranges::any_of(finding.tests,
                          [&](const std::string& test) { return test_family(test) != family; }))
    return {};
  return std::string(type_in_pattern(finding.subject)) + " of " + family;
}

class FindingPooler {
 public:
  FindingPooler(std::vector<Pool> pools, const Report& whole) : pools_(std::move(pools)), judge_(whole) {}

  void join_by(const PoolKey& key_of) {
    regroup(key_of, [&](const PoolGroup& group) -> std::optional<Pool> {
      Pool joined = join_pools(group);
      if (joined.shards.size() < 2) return std::nullopt;
      judge_.raise_severity(joined.finding);
      return joined;
    });
  }

  // As within a run, one-offs may have a wider pattern in common. Another shard may have seen it already.
  void widen_by(const PoolKey& pattern_for) {
    const auto key_of = [&](const Finding& finding) -> std::string {
      if (!is_leftover_of_tests(finding)) return {};
      const std::string pattern = pattern_for(finding);
      return may_be_too_rare(finding) && finding.severity == Severity::note ? pattern
             : pattern == finding.subject                                   ? pattern
                                                                            : "";
    };
    regroup(key_of, [&](const PoolGroup& group) -> std::optional<Pool> {
      Pool joined = join_pools(group);
      Finding& finding = joined.finding;
      if (joined.shards.size() < 2) return std::nullopt;
      finding.what = finding.subject = key_of(group.front().finding);
      for (Cause& cause : finding.causes) cause.pattern = finding.subject;
      finding.causes = merge_causes(std::move(finding.causes));
      judge_.raise_severity(finding);
      return finding.severity > Severity::note ? std::optional(std::move(joined)) : std::nullopt;
    });
  }

  // A budget's tests may all be in other shards.
  std::vector<Finding> finish(std::size_t shard_count) {
    std::vector<Finding> findings;
    for (Pool& pool : pools_) {
      if (!is_idle_budget(pool.finding) || pool.shards.size() == shard_count)
        findings.push_back(std::move(pool.finding));
    }
    judge_.judge_kept_memory(findings);
    return findings;
  }

 private:
  // A group for which `join` gives nothing stays as it is.
  void regroup(const PoolKey& key_of, const std::function<std::optional<Pool>(const PoolGroup&)>& join) {
    for (PoolGroup& group : group_pools(std::exchange(pools_, {}), key_of)) {
      if (std::optional<Pool> joined = group.size() > 1 ? join(group) : std::nullopt) {
        pools_.push_back(std::move(*joined));
      } else {
        std::ranges::move(group, std::back_inserter(pools_));
      }
    }
  }

  std::vector<Pool> pools_;
  RecurrenceJudge judge_;
};

}  // namespace

std::vector<Finding> pool_findings(std::vector<std::vector<Finding>> by_shard, const Report& whole) {
  std::vector<Pool> pools;
  for (std::size_t shard = 0; shard < by_shard.size(); ++shard) {
    for (Finding& finding : by_shard[shard]) {
      for (Finding& part : split_by_pattern(std::move(finding), whole.run.directory))
        pools.push_back({std::move(part), {shard}});
    }
  }
  FindingPooler pooler(std::move(pools), whole);
  pooler.join_by(exact_key);
  pooler.join_by(memory_origin_key);
  pooler.widen_by(folder_key);
  pooler.widen_by(family_key);
  return pooler.finish(by_shard.size());
}

}  // namespace leakwatch
