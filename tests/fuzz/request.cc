// What a client sends to the agent's socket, as far as the store's answer or the judging of its run.
#include "codec/json.h"
#include "codec/live.h"
#include "judge/findings/judge.h"
#include "settings/settings.h"
#include "store/runs.h"
#include "support/target.h"
#include "wire/message.h"
#include "wire/queries.h"
#include "wire/watch_request.h"

namespace leakwatch {
namespace {

Facts facts_of_a_leak() {
  return {.report = {.run = {.id = "abc", .test_count = 2}, .tests = {{"a::x"}, {"a::y"}}},
          .hosts = 1,
          .leftovers = {{FindingKind::handles, {.tests = {0}}, "file", "/a"},
                        {FindingKind::tmpfs, {.tests = {1}}, "tmpfs file", "/dev/shm/a", kGiB}},
          .kept = {{{.tests = {0}}, 200 * kMiB}, {{.tests = {1}}, kKiB}}};
}

Database& store_with_a_run() {
  static Database database = open_empty_store().value();
  [[maybe_unused]] static const Result<> saved = save_report(database, judge_run(facts_of_a_leak(), {}));
  return database;
}

void serve(const std::string& body) {
  const auto arguments = parse_json(body);
  if (!arguments) return;
  for (const Query& query : queries()) (void)answer_query(query, store_with_a_run(), kAdmin, *arguments);
  (void)decode<LiveRequest>(*arguments);
  (void)decode<ResumeRequest>(*arguments);
  if (const auto wanted = decode<WatchRequest>(*arguments))
    judge_run(facts_of_a_leak(), under_host({}, wanted->settings));
}

}  // namespace

// The input is tried as a stream, and as one message's body.
void fuzz(std::string_view input) {
  std::string received(input);
  for (auto message = take_message(received, kLargestRequest); message && *message;
       message = take_message(received, kLargestRequest)) {
    serve((*message)->body);
  }
  received = message_header(MessageKind::request, input.size()) + std::string(input);
  const auto whole = take_message(received, kLargestRequest);
  expect(whole && *whole && (*whole)->body == input && received.empty(), "a message arrives whole");
  serve((*whole)->body);
}

}  // namespace leakwatch
