#include "support/error.h"
#include "support/options.h"

#include <cstdlib>
#include <gmock/gmock.h>

namespace stuntgpu {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

Options options_with(std::initializer_list<std::pair<const char*, const char*>> variables) {
  for (const Option& option : option_table()) unsetenv(option.variable().c_str());
  unsetenv("HOME");
  unsetenv("XDG_CACHE_HOME");
  for (const auto& [name, value] : variables) setenv(name, value, 1);
  return options_from_environment();
}

TEST(Options, HaveDefaults) {
  const Options options = options_with({{"STUNTGPU_ENGINE", ""}});
  EXPECT_EQ(options.gpu, "a100");
  EXPECT_EQ(options.engine, Engine::automatic);
  EXPECT_EQ(options.threads, 0);
  EXPECT_TRUE(options.cache_dir.empty());
}

TEST(Options, ComeFromVariablesInAnyLetterCase) {
  const Options options = options_with({{"STUNTGPU_GPU", "A100"},
                                        {"STUNTGPU_ENGINE", "Interpreter"},
                                        {"STUNTGPU_THREADS", "3"},
                                        {"STUNTGPU_CACHE_DIR", "/Kernels"}});
  EXPECT_EQ(options.gpu, "a100");
  EXPECT_EQ(options.engine, Engine::interpreter);
  EXPECT_EQ(options.threads, 3);
  EXPECT_EQ(options.cache_dir, "/Kernels");
}

TEST(Options, TakeSizesAsPeopleTypeThem) {
  for (const char* size : {"8GiB", "8 GiB", "8gib", "8192 M"})
    EXPECT_EQ(options_with({{"STUNTGPU_MEMORY", size}}).memory, uint64_t{8} << 30) << size;
  EXPECT_EQ(options_with({{"STUNTGPU_MEMORY", "8GB"}}).memory, 8'000'000'000);
}

TEST(Options, KeepTheCaseOfAProfilesPath) {
  EXPECT_EQ(options_with({{"STUNTGPU_GPU", "Card.TOML"}}).gpu, "Card.TOML");
  EXPECT_EQ(options_with({{"STUNTGPU_GPU", "./Card"}}).gpu, "./Card");
}

TEST(Options, FindTheCacheAsXdgSays) {
  EXPECT_EQ(options_with({{"HOME", "/h"}}).cache_dir, "/h/.cache/stuntgpu");
  EXPECT_EQ(options_with({{"HOME", "/h"}, {"XDG_CACHE_HOME", "/x"}}).cache_dir, "/x/stuntgpu");
  EXPECT_EQ(options_with({{"HOME", "/h"}, {"XDG_CACHE_HOME", "relative"}}).cache_dir, "/h/.cache/stuntgpu");
}

TEST(Options, NameTheNearestEngine) {
  const auto read = [] { options_with({{"STUNTGPU_ENGINE", "jot"}}); };
  EXPECT_THAT(read, ThrowsMessage<Error>("STUNTGPU_ENGINE: unknown engine 'jot'; did you mean 'jit'?"));
}

TEST(Options, RefuseWrongThreadCounts) {
  for (const char* count : {"0", "-1", "2x", "1.5", "4097", "99999999999999999999"}) {
    const auto read = [&] { options_with({{"STUNTGPU_THREADS", count}}); };
    EXPECT_THAT(read, ThrowsMessage<Error>(HasSubstr("from 1 to 4096"))) << count;
  }
}

} // namespace
} // namespace stuntgpu
