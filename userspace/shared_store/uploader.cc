#include "shared_store/uploader.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <list>
#include <optional>
#include <random>
#include <set>

#include "codec/json.h"
#include "kernel/machine.h"
#include "shared_store/layout.h"
#include "shared_store/objects/digest.h"
#include "shared_store/variables.h"

namespace leakwatch {
namespace {

constexpr Nanos kUploadSilence = 15s;
constexpr Nanos kFirstRetry = 1s;
constexpr Nanos kLongestRetry = 60s;
constexpr int kFailuresOfFlush = 3;
constexpr Nanos kAskStatusEvery = 10ms;
constexpr Bytes kMostUnspooledBytes = 32 * kMiB;

}  // namespace

LEAKWATCH_DEFINE_JSON(UploadStatus, location, waiting, unspooled, dropped, is_moving, is_silent, problem);

// What the uploader and its thread share.
class Uploader::Queue {
 public:
  explicit Queue(Options options)
      : options_(std::move(options)), spool_(options_.spool_folder, options_.limits) {}

  void add(Result<Upload> upload) {
    if (!upload) return note_dropped(1, upload.error().message);
    const auto added = spool_.add(*upload);
    const std::vector<std::string> dropped = added ? added->dropped : std::vector<std::string>();
    if (!dropped.empty()) note_dropped(std::ssize(dropped), "the spool is full");
    // An incident may be the very reason that the disk is full.
    Item item{.name = upload->name, .path = added ? added->path : ""};
    if (!added) item.unspooled = std::make_shared<const Upload>(std::move(*upload));

    std::unique_lock lock(mutex_);
    std::erase_if(items_, [&](const Item& earlier) {
      return earlier.name == item.name || std::ranges::count(dropped, earlier.path) > 0;
    });
    item.number = ++last_number_;
    items_.push_back(std::move(item));
    const std::int64_t forgotten = added ? 0 : limit_unspooled();
    has_failed_lately_ = false;
    retry_at_ = {};
    changed_.notify_all();
    lock.unlock();
    if (forgotten > 0) note_dropped(forgotten, added.error().message);
  }

  UploadStatus status() const {
    const std::lock_guard lock(mutex_);
    UploadStatus status{.location = options_.location, .dropped = dropped_, .problem = problem_};
    for (const Item& item : items_) {
      status.waiting += item.name.empty() ? 0 : 1;
      status.unspooled += item.unspooled ? 1 : 0;
    }
    status.is_silent = silent_since_ && monotonic_now() - *silent_since_ > kJobBearsSilenceFor;
    status.is_moving = status.waiting > 0 && !has_failed_lately_ && !status.is_silent;
    if (status.is_silent && status.problem.empty()) status.problem = "it does not answer";
    return status;
  }

  void flush(Nanos limit) {
    std::unique_lock lock(mutex_);
    retry_at_ = {};
    failures_ = 0;
    changed_.notify_all();
    changed_.wait_for(lock, limit,
                      [&] { return (has_read_spool_ && items_.empty()) || failures_ >= kFailuresOfFlush; });
  }

  void work(const std::stop_token& stop) {
    take_over_spool();
    // This goes first, so that a store that is silent is known to be so before a job would wait for it.
    begin_try();
    const auto store = options_.open({kUploadSilence, stop, [this] { note_progress(); }});
    const Result<bool> looked = store ? has_layout(**store) : fail(store.error());
    if (!stop.stop_requested()) end_try(looked.map([](bool) {}), nullptr);
    bool is_laid_out = looked.value_or(false);

    while (const std::optional<Item> item = next_item(stop)) {
      begin_try();
      const Result<> sent = store ? send(*item, **store) : fail(store.error());
      // Every writer to a new store wants these same keys, and some servers are slow at that. So they go
      // last.
      if (sent && !is_laid_out) is_laid_out = lay_out(**store);
      if (sent || !stop.stop_requested()) end_try(sent, &*item);
    }
  }

 private:
  struct Item {
    std::string name;  // empty for what an earlier process left
    std::string path;
    std::shared_ptr<const Upload> unspooled;
    std::int64_t number = 0;
    int failures = 0;
  };

  // A writer need not be allowed to read, so only silence is an error.
  static Result<bool> has_layout(ObjectStore& store) {
    const auto layout = store.get_one(kLayoutKey, kKiB);
    if (!layout && layout.error().code == ETIMEDOUT) return fail(layout.error());
    return layout.has_value();
  }

  static bool lay_out(ObjectStore& store) {
    if (has_layout(store).value_or(false)) return true;
    return upload_of_layout()
        .and_then([&](const Upload& upload) { return upload.write_to(store); })
        .has_value();
  }

  Result<> send(const Item& item, ObjectStore& store) {
    if (item.unspooled) return item.unspooled->write_to(store);
    const Result<Upload> upload = Spool::load(item.path);
    // One that is gone was replaced, made room, or was sent by another process.
    if (!upload && upload.error().code != ENOENT)
      note_dropped(1, fmt::format("{} is damaged: {}", item.path, upload.error().message));
    return (upload ? upload->write_to(store) : Result<>()).map([&] { unlink(item.path.c_str()); });
  }

  void take_over_spool() {
    const std::vector<std::string> paths = spool_.abandoned();
    const std::lock_guard lock(mutex_);
    std::set<std::string> known;
    for (const Item& item : items_) known.insert(item.path);
    for (const std::string& path : paths) {
      if (!known.contains(path)) items_.push_front({.path = path, .number = ++last_number_});
    }
    has_read_spool_ = true;
    changed_.notify_all();
  }

  // Gives up the oldest of those that wait in memory, but never the last. Returns how many.
  std::int64_t limit_unspooled() {
    Bytes bytes = 0;
    for (const Item& item : items_) bytes += item.unspooled ? item.unspooled->bytes() : 0;
    const std::int64_t last = items_.back().number;
    return static_cast<std::int64_t>(std::erase_if(items_, [&](const Item& item) {
      if (!item.unspooled || item.number == last || bytes <= kMostUnspooledBytes) return false;
      bytes -= item.unspooled->bytes();
      return true;
    }));
  }

  // One that the store will never take must not hold up the rest. Then incidents go first, and old files
  // last.
  std::optional<Item> next_item(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (changed_.wait(lock, stop, [&] { return !items_.empty(); }) && !stop.stop_requested()) {
      const Nanos planned = retry_at_;
      if (monotonic_now() >= planned) {
        return *std::ranges::min_element(items_, {}, [](const Item& item) {
          return std::tuple(item.failures, item.name.empty(), !item.name.starts_with("incident-"));
        });
      }
      changed_.wait_for(lock, stop, planned - monotonic_now(), [&] { return retry_at_ != planned; });
    }
    return std::nullopt;
  }

  void begin_try() {
    const std::lock_guard lock(mutex_);
    if (!silent_since_) silent_since_ = monotonic_now();
  }

  void note_progress() {
    const std::lock_guard lock(mutex_);
    if (problem_.empty())
      silent_since_ = monotonic_now();  // the kernel takes some bytes for a dead server too
  }

  void end_try(const Result<>& outcome, const Item* tried) {
    const std::string problem =
        outcome ? ""
                : outcome.error().message + (outcome.error().hint.empty() ? "" : "; " + outcome.error().hint);
    std::unique_lock lock(mutex_);
    const bool is_news = std::exchange(problem_, problem) != problem;
    if (outcome || outcome.error().code != ETIMEDOUT) silent_since_.reset();
    const auto item = std::ranges::find(items_, tried ? tried->number : 0, &Item::number);
    if (tried && outcome) {
      failures_ = 0;
      if (item != items_.end()) items_.erase(item);
    } else if (tried) {
      if (item != items_.end()) ++item->failures;
      has_failed_lately_ = true;
      retry_at_ = monotonic_now() + wait_after(++failures_);
    }
    changed_.notify_all();
    lock.unlock();
    if (is_news) tell(outcome ? "takes uploads again" : "takes no uploads: " + problem);
  }

  // Many hosts lose the same store at the same moment, and should not all come back at once.
  Nanos wait_after(int failures) {
    const Nanos wait = std::min(kFirstRetry * (1 << std::min(failures - 1, 10)), kLongestRetry);
    return Nanos(std::uniform_int_distribution(wait.count() / 2, wait.count())(random_));
  }

  void note_dropped(std::int64_t count, const std::string& why) {
    {
      const std::lock_guard lock(mutex_);
      dropped_ += count;
    }
    tell(fmt::format("will never get {}: {}", count_of(count, "upload"), why));
  }

  void tell(const std::string& news) const {
    if (options_.tell) options_.tell(fmt::format("the shared store {} {}", options_.location, news));
  }

  const Options options_;
  Spool spool_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  std::list<Item> items_;
  std::int64_t last_number_ = 0;
  std::int64_t dropped_ = 0;
  bool has_read_spool_ = false;
  int failures_ = 0;                // in a row
  bool has_failed_lately_ = false;  // since the last upload was added
  std::string problem_;
  std::optional<Nanos> silent_since_;
  Nanos retry_at_{};
  std::minstd_rand random_{std::random_device{}()};
};

Uploader::Options Uploader::options_for(const StoreLocation& location, const std::string& state_directory) {
  // Two servers may each have a bucket of that name.
  StoreVariables variables = location.bucket.empty() ? StoreVariables() : shared_store_variables();
  const std::string server =
      variables[variables.contains("AWS_ENDPOINT_URL_S3") ? "AWS_ENDPOINT_URL_S3" : "AWS_ENDPOINT_URL"];
  return {.location = location.spelled(),
          .open = [location](
                      TransferPatience patience) { return open_object_store(location, std::move(patience)); },
          .spool_folder = fmt::format("{}/spool/{}", state_directory,
                                      sha256_of(server + "\n" + location.spelled()).substr(0, 16))};
}

Uploader::Uploader(Options options)
    : queue_(std::make_shared<Queue>(std::move(options))),
      thread_("uploader", [queue = queue_](const std::stop_token& stop) { queue->work(stop); }) {}

void Uploader::add(Result<Upload> upload) { queue_->add(std::move(upload)); }

UploadStatus Uploader::status() const { return queue_->status(); }

void Uploader::flush(Nanos limit) { queue_->flush(limit); }

UploadStatus wait_as_a_job(const std::function<UploadStatus()>& status) {
  const Nanos deadline = monotonic_now() + kJobWaitsAtMost;
  UploadStatus latest = status();
  for (; latest.is_moving && monotonic_now() < deadline; latest = status())
    std::this_thread::sleep_for(kAskStatusEvery);
  return latest;
}

std::string describe_backlog(const UploadStatus& status) {
  const std::string lost =
      status.dropped == 0 ? "" : fmt::format("{} had to be dropped", count_of(status.dropped, "upload"));
  if (status.waiting == 0)
    return lost.empty() ? ""
                        : fmt::format("the shared store {} lacks some history: {}", status.location, lost);
  return fmt::format(
      "the shared store {} has not taken {} ({}), which {}{}{}", status.location,
      count_of(status.waiting, "upload"), status.problem.empty() ? "it is slow" : status.problem,
      status.unspooled > 0 ? "this host cannot spool either" : "this host has spooled and will send again",
      lost.empty() ? "" : "; ", lost);
}

}  // namespace leakwatch
