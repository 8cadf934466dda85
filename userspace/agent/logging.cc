#include "agent/logging.h"

#include <spdlog/async.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <syslog.h>

#include <array>

#include "kernel/files.h"
#include "kernel/machine.h"
#include "model/text.h"

namespace leakwatch {
namespace {

constexpr std::size_t kLogQueueLines = 1024;
constexpr std::size_t kLongestLogLine = 4000;
constexpr int kLinesPerWindow = 100;
constexpr Nanos kLogWindow = 10s;
constexpr std::array kSyslogPriorities{LOG_DEBUG, LOG_DEBUG, LOG_INFO, LOG_WARNING,
                                       LOG_ERR,   LOG_CRIT,  LOG_CRIT};

bool stderr_is_the_journal() {
  struct stat status {};
  const char* stream = std::getenv("JOURNAL_STREAM");
  return stream && fstat(STDERR_FILENO, &status) == 0 &&
         stream == fmt::format("{}:{}", status.st_dev, status.st_ino);
}

class ServiceSink : public spdlog::sinks::base_sink<std::mutex> {
 public:
  // The journal has its own clock, and takes the priority from the start of the line.
  ServiceSink() : to_journal_(stderr_is_the_journal()) {
    set_pattern(to_journal_ ? "%v" : "%Y-%m-%d %T.%e %l: %v");
  }

 private:
  // Each level has its own, so that chatter cannot crowd out an alert.
  struct Allotment {
    Nanos renewed_at{};
    int lines = 0;
  };

  void sink_it_(const spdlog::details::log_msg& message) override {
    Allotment& allotment = allotments_.at(message.level);
    if (const Nanos now = monotonic_now(); now - allotment.renewed_at > kLogWindow) {
      const int dropped = std::exchange(allotment, {now, 0}).lines - kLinesPerWindow;
      if (dropped > 0) write_line(message, count_of(dropped, "line") + " of this level were dropped");
    }
    if (++allotment.lines <= kLinesPerWindow) {
      write_line(message, {message.payload.data(), message.payload.size()});
    } else if (allotment.lines == kLinesPerWindow + 1) {
      write_line(message, "too many lines of this level: dropping them for a few seconds");
    }
  }

  void write_line(spdlog::details::log_msg message, std::string_view text) {
    const std::string inert = printable(shorten(repair_utf8(text), kLongestLogLine));
    message.payload = inert;
    spdlog::memory_buf_t line;
    if (to_journal_) fmt::format_to(std::back_inserter(line), "<{}>", kSyslogPriorities.at(message.level));
    formatter_->format(message, line);
    (void)write_all(STDERR_FILENO, {line.data(), line.size()});
  }

  void flush_() override {}

  const bool to_journal_;
  std::array<Allotment, spdlog::level::n_levels> allotments_;
};

}  // namespace

ServiceLog::ServiceLog(const std::string& level) {
  spdlog::init_thread_pool(kLogQueueLines, 1);
  spdlog::set_default_logger(std::make_shared<spdlog::async_logger>(
      "service", std::make_shared<ServiceSink>(), spdlog::thread_pool(),
      spdlog::async_overflow_policy::overrun_oldest));
  set_log_level(level);
}

ServiceLog::~ServiceLog() {
  const auto logger = spdlog::default_logger();  // outlives its thread
  spdlog::shutdown();
}

void set_log_level(const std::string& level) { spdlog::set_level(spdlog::level::from_str(level)); }

}  // namespace leakwatch
