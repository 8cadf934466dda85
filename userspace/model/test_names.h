#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

// A test's name is its runner's own spelling, which in Go and Rust is unique only within a package.
namespace leakwatch {

// By a test's name, the packages whose test of that name is meant. Other runners' tests are not in it.
using TestPackages = std::map<std::string, std::set<std::string>>;

// "TestNew (shop/cart)", or the name alone where there is no package.
std::string full_test_name(std::string_view name, std::string_view package);
std::vector<std::string> full_test_names(const std::vector<std::string>& names, const TestPackages& packages);

// A pattern in the settings may be for either spelling.
bool matches_test(std::string_view pattern, std::string_view name, std::string_view package);

}  // namespace leakwatch
