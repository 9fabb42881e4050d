#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <functional>
#include <set>

#include "argand/error.hpp"
#include "argand/io_arrays.hpp"
#include "temporary_folder.hpp"

namespace {

enum class Fault : std::uint8_t { kill, error };

Fault fault = Fault::kill;
int syncs_before_fault = -1;

}  // namespace

// Every step of a save lies between two calls of this, which takes the C library's place.
extern "C" int fsync(int /*descriptor*/) {
  if (syncs_before_fault-- != 0) return 0;
  if (fault == Fault::kill) _exit(1);
  errno = EIO;
  return -1;
}

namespace argand {
namespace {

class InterruptedSave : public InTemporaryFolder {
 protected:
  /// Stops a save of version 2 over version 1 at each step in turn. `load` gives the versions seen.
  void check_every_step(const std::function<void(int)>& save,
                        const std::function<std::set<int>()>& load, std::ptrdiff_t file_count) {
    for (const Fault kind : {Fault::kill, Fault::error}) {
      std::set<std::set<int>> outcomes;
      for (int step = 0;; ++step) {
        save(1);
        EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), file_count);
        const bool finished = run_until_fault(kind, step, [&] { save(2); });
        if (finished) break;
        outcomes.insert(load());
      }
      EXPECT_EQ(load(), std::set{2});
      EXPECT_EQ(outcomes, (std::set<std::set<int>>{{1}, {2}}));
    }
  }

 private:
  static bool run_until_fault(Fault kind, int step, const std::function<void()>& work) {
    if (fork() == 0) {
      fault = kind;
      syncs_before_fault = step;
      try {
        work();
      } catch (const FileError&) {
        _exit(1);
      }
      _exit(0);
    }
    int status = 0;
    wait(&status);
    EXPECT_TRUE(WIFEXITED(status));
    return status == 0 || !WIFEXITED(status);
  }
};

TEST_F(InterruptedSave, OneFile) {
  const auto path = folder / "x.npy";
  check_every_step([&](int version) { save_array(path, std::vector{version}); },
                   [&] { return std::set{load_array<int>(path).values.at(0)}; }, 1);
}

TEST_F(InterruptedSave, Shards) {
  const auto path = folder / "x.safetensors.index.json";
  const auto save = [&](int version) {
    const std::vector values{version};
    save_arrays(path, {{"a", values}, {"b", values}, {"c", values}}, {.max_shard_size = 1});
  };
  const auto load = [&] {
    std::set<int> versions;
    for (const auto& [name, array] : load_arrays<int>(path)) versions.insert(array.values.at(0));
    return versions;
  };
  check_every_step(save, load, 4);
}

TEST_F(InterruptedSave, BartPair) {
  const auto path = folder / "x.cfl";
  // The two versions have the same size, so only the shape tells their headers apart.
  const auto save = [&](int version) {
    const std::vector<complex64> values(4, static_cast<float>(version));
    save_array(path, {values, Shape{version, 4 / version}});
  };
  const auto load = [&] {
    const Array<complex64> array = load_array<complex64>(path);
    return std::set{static_cast<int>(array.shape[0]), static_cast<int>(array.values[0].real())};
  };
  check_every_step(save, load, 2);
}

}  // namespace
}  // namespace argand
