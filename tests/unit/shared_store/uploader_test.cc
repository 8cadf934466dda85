#include "shared_store/uploader.h"

#include <doctest/doctest.h>

#include <filesystem>

#include "kernel/machine.h"
#include "shared_store/objects/folder_store.h"

namespace leakwatch {
namespace {

using KeyList = std::vector<std::string>;

Upload upload_named(const std::string& name, const std::string& body = "body") {
  return {name, {{"data/" + name, body}}, {{"index/" + name, ""}}};
}

// A store in a folder, which is down for as long as a file has its name.
class UploadScene {
 public:
  UploadScene() { std::filesystem::create_directory(base_); }
  ~UploadScene() { std::filesystem::remove_all(base_); }

  void take_down(const std::string& name = "store") const {
    std::filesystem::create_symlink("/dev/null", base_ / name);
  }
  void bring_up() const { std::filesystem::remove(base_ / "store"); }

  Uploader::Options options(SpoolLimits limits = {}) const {
    Uploader::Options options = Uploader::options_for({.path = base_ / "store"}, base_);
    options.limits = limits;
    return options;
  }

  FolderStore store() const { return {base_ / "store", nullptr}; }
  KeyList listed() const { return store().list({.prefix = "index/"}).value().keys; }
  KeyList spooled() const { return Spool(options().spool_folder, {}).abandoned(); }

 private:
  const std::filesystem::path base_ = std::filesystem::temp_directory_path() / ("lw-" + random_id(12));
};

}  // namespace

TEST_CASE("the spool keeps to its bound, gives up runs before incidents, and goes to the next uploader") {
  for (const SpoolLimits limits : {SpoolLimits{.uploads = 3}, SpoolLimits{.bytes = 3600}}) {
    const UploadScene scene;
    scene.take_down();
    {
      Uploader uploader(scene.options(limits));
      uploader.add(upload_named("incident-a", "old"));
      uploader.add(upload_named("incident-a", std::string(1000, 'n')));
      for (const char* name : {"run-a", "run-b", "run-c", "run-d"})
        uploader.add(upload_named(name, std::string(1000, 'r')));
      CHECK(uploader.status().dropped == 2);
      CHECK(uploader.status().waiting == 3);
    }
    scene.bring_up();
    Uploader(scene.options()).flush(60s);
    CHECK(scene.listed() == KeyList{"index/incident-a", "index/run-c", "index/run-d"});
    CHECK(scene.store().get_one("data/incident-a", kMiB).value().front() == 'n');
    CHECK(scene.spooled().empty());
  }
}

TEST_CASE("an upload goes out though the spool cannot be written") {
  const UploadScene scene;
  scene.take_down("spool");
  Uploader uploader(scene.options());
  uploader.add(upload_named("incident-a"));
  uploader.flush(60s);
  CHECK(scene.listed() == KeyList{"index/incident-a"});
  CHECK(describe_backlog(uploader.status()).empty());
}

TEST_CASE("a spooled file that is cut short is dropped, and never listed") {
  const UploadScene scene;
  const std::string path = Spool(scene.options().spool_folder, {}).add(upload_named("run-a")).value().path;
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 1);
  Uploader uploader(scene.options());
  uploader.flush(60s);
  CHECK(uploader.status().dropped == 1);
  CHECK(scene.listed().empty());
  CHECK(scene.spooled().empty());
}

TEST_CASE("one upload that is refused is not listed, and holds up no other") {
  const UploadScene scene;
  Uploader uploader(scene.options());
  uploader.add(Upload{"run-a", {{"../outside", ""}}, {{"index/run-a", ""}}});
  uploader.add(upload_named("run-b"));
  while (uploader.status().waiting > 1) uploader.flush(10ms);
  CHECK(scene.listed() == KeyList{"index/run-b"});
}

TEST_CASE("a store whose calls never return holds up neither a job nor its process") {
  const UploadScene scene;
  Uploader::Options options = scene.options();
  const auto released = std::make_shared<std::promise<void>>();
  options.open = [waiting = released->get_future().share()](
                     const TransferPatience&) -> Result<std::unique_ptr<ObjectStore>> {
    waiting.wait();
    return fail("too late");
  };
  {
    Uploader uploader(options);
    uploader.add(upload_named("run-a"));
    CHECK(describe_backlog(wait_as_a_job([&] { return uploader.status(); })).find("does not answer") !=
          std::string::npos);
  }
  CHECK(scene.spooled().size() == 1);
  released->set_value();
}

TEST_CASE("a folder lists its keys in S3's order, a page at a time") {
  const UploadScene scene;
  FolderStore store = scene.store();
  const KeyList keys{"a/b-c", "a/b/c", "a/b/d", "a/b0", "a/c/d/e"};
  for (const std::string& key : keys)
    REQUIRE(store.put(std::vector<StoredObject>{{key, ""}, {"b/other", ""}}));
  const auto listed = [&](const KeyQuery& query) {
    KeyList all;
    REQUIRE(store.for_each_page(query, [&](std::span<const std::string> page) -> Result<bool> {
      all.insert(all.end(), page.begin(), page.end());
      return true;
    }));
    return all;
  };
  CHECK(listed({.prefix = "a/", .page_size = 2}) == keys);
  CHECK(listed({.prefix = "a/b", .after = "a/b/c"}) == KeyList{"a/b/d", "a/b0"});
}

}  // namespace leakwatch
