#include "symbolize/native/rust_v0.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "model/text.h"
#include "symbolize/code_point.h"

namespace leakwatch {
namespace {

// References to earlier parts let a short symbol spell a name of any length and depth.
constexpr std::size_t kMaxNameBytes = 1000;
constexpr int kMaxDepth = 200;
constexpr int kMaxSteps = 20'000;
constexpr std::uint64_t kMaxCodePoint = 0x10ffff;

constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }

std::string_view basic_type(char tag) {
  static constexpr std::string_view kByLetter[] = {
      "i8",   "bool", "char", "f64", "str", "f32", "",    "u8", "isize", "usize", "",    "i32", "u32",
      "i128", "u128", "_",    "",    "",    "i16", "u16", "()", "...",   "",      "i64", "u64", "!"};
  return is_lower(tag) ? kByLetter[tag - 'a'] : "";
}

// The figures are those of RFC 3492.
std::uint64_t punycode_bias(std::uint64_t delta, std::size_t length, bool is_first) {
  delta /= is_first ? 700 : 2;
  delta += delta / length;
  std::uint64_t bias = 0;
  for (; delta > 455; delta /= 35) bias += 36;
  return bias + 36 * delta / (delta + 38);
}

// The ASCII characters come first. After the last underscore, numbers say where the others go.
std::optional<std::string> decode_punycode(std::string_view code) {
  if (code.size() > kMaxNameBytes) return std::nullopt;
  std::u32string points;
  if (const std::size_t end = code.rfind('_'); end != std::string_view::npos) {
    points.assign(code.begin(), code.begin() + end);
    code.remove_prefix(end + 1);
  }
  std::uint64_t point = 128;
  std::uint64_t place = 0;
  std::uint64_t bias = 72;
  for (bool is_first = true; !code.empty(); is_first = false) {
    std::uint64_t delta = 0;
    for (std::uint64_t weight = 1, level = 36;; level += 36) {
      if (code.empty() || weight > UINT32_MAX || !(is_lower(code[0]) || is_digit(code[0])))
        return std::nullopt;
      const std::uint64_t digit = is_digit(code[0]) ? code[0] - '0' + 26 : code[0] - 'a';
      code.remove_prefix(1);
      delta += digit * weight;
      const std::uint64_t threshold = std::clamp(level, bias + 1, bias + 26) - bias;
      if (digit < threshold) break;
      weight *= 36 - threshold;
    }
    const std::size_t length = points.size() + 1;
    bias = punycode_bias(delta, length, is_first);
    point += (place + delta) / length;
    place = (place + delta) % length;
    if (point > kMaxCodePoint) return std::nullopt;
    points.insert(place++, 1, static_cast<char32_t>(point));
  }
  std::string text;
  for (const char32_t each : points) append_code_point(text, each);
  return text;
}

// Spells as it parses. Once it has stopped, every rule returns at once.
class Speller {
 public:
  explicit Speller(std::string_view code) : code_(code) {}

  // What follows the path, such as the crate that instantiated it, is not shown.
  std::optional<std::string> spell() && {
    path(true);
    if (state_ == State::invalid) return std::nullopt;
    return repair_utf8(name_) + (state_ == State::too_long ? "…" : "");
  }

 private:
  enum class State { reading, invalid, too_long };

  // Counts one rule against the bounds, for as long as that rule is being read.
  class Level {
   public:
    explicit Level(Speller& speller) : speller_(speller) {
      if (++speller.depth_ > kMaxDepth || ++speller.steps_ > kMaxSteps) speller.stop(State::invalid);
    }
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --speller_.depth_; }

   private:
    Speller& speller_;
  };

  bool is_reading() const { return state_ == State::reading; }
  void stop(State why) { state_ = is_reading() ? why : state_; }

  char peek() const { return is_reading() && at_ < code_.size() ? code_[at_] : '\0'; }
  bool take(char wanted) { return peek() == wanted && next() != '\0'; }
  char next() {
    if (peek() != '\0') return code_[at_++];
    stop(State::invalid);
    return '\0';
  }

  void put(std::string_view text) {
    if (!is_reading() || is_silent_) return;
    if (name_.size() + text.size() > kMaxNameBytes) return stop(State::too_long);
    name_ += text;
  }

  // In base 62, and one more than its digits say, so that "_" is zero.
  std::uint64_t number() {
    if (take('_')) return 0;
    std::uint64_t value = 0;
    while (is_reading() && !take('_')) {
      const char c = next();
      if (!is_digit(c) && !is_lower(c) && !is_upper(c)) stop(State::invalid);
      value = value * 62 + (is_digit(c) ? c - '0' : is_lower(c) ? c - 'a' + 10 : c - 'A' + 36);
    }
    return value + 1;
  }
  std::uint64_t number_after(char tag) { return take(tag) ? number() + 1 : 0; }

  std::string identifier() {
    const bool is_punycode = take('u');
    const std::size_t start = at_;
    if (!take('0')) {
      while (is_digit(peek())) next();
    }
    const auto length = parse_integer<std::size_t>(code_.substr(start, at_ - start));
    take('_');
    std::optional<std::string> text;
    if (length && *length <= code_.size() - at_) {
      const std::string_view bytes = code_.substr(std::exchange(at_, at_ + *length), *length);
      text = is_punycode ? decode_punycode(bytes) : std::string(bytes);
    }
    if (!text) stop(State::invalid);
    return text.value_or("");
  }

  // Reads by `rule` from the earlier place that a "B" refers to.
  void refer_back(auto rule) {
    const std::size_t reference = at_ - 1;
    const std::uint64_t place = number();
    if (place >= reference) return stop(State::invalid);
    if (is_silent_) return;
    const std::size_t after = std::exchange(at_, place);
    rule();
    at_ = after;
  }

  // Items up to an "E". Returns how many.
  int list(std::string_view separator, auto item) {
    int count = 0;
    for (; is_reading() && !take('E'); ++count) {
      if (count > 0) put(separator);
      item();
    }
    return count;
  }

  void path(bool is_value) {
    if (open_path(is_value)) put(">");
  }

  // Returns whether it ends in generic arguments, whose bracket the caller then closes.
  bool open_path(bool is_value) {
    const Level level(*this);
    bool is_open = false;
    switch (const char tag = next()) {
      case 'C':
        number_after('s');
        put(identifier());
        break;
      case 'N': nested_path(is_value); break;
      case 'M':
      case 'X':
      case 'Y': qualified_type(tag); break;
      case 'I':
        path(is_value);
        put(is_value ? "::<" : "<");
        list(", ", [&] { generic_argument(); });
        return true;
      case 'B': refer_back([&] { is_open = open_path(is_value); }); break;
      default: stop(State::invalid);
    }
    return is_open;
  }

  void nested_path(bool is_value) {
    const char space = next();
    if (!is_lower(space) && !is_upper(space)) stop(State::invalid);
    path(is_value);
    const std::uint64_t ordinal = number_after('s');
    const std::string name = identifier();
    if (is_lower(space)) return put(name.empty() ? "" : "::" + name);
    const std::string kind = space == 'C' ? "closure" : space == 'S' ? "shim" : std::string(1, space);
    put(fmt::format("::{{{}{}#{}}}", kind, name.empty() ? "" : ":" + name, ordinal));
  }

  void qualified_type(char tag) {
    if (tag != 'Y') {  // where the impl block is
      const bool was_silent = std::exchange(is_silent_, true);
      number_after('s');
      path(false);
      is_silent_ = was_silent;
    }
    put("<");
    type();
    if (tag != 'M') {
      put(" as ");
      path(false);
    }
    put(">");
  }

  void generic_argument() {
    if (take('L')) return lifetime(number());
    take('K') ? constant() : type();
  }

  // They count outwards from the one that was bound last.
  void lifetime(std::uint64_t index) {
    if (index == 0 || index > lifetimes_) return put("'_");
    const std::uint64_t depth = lifetimes_ - index;
    put(depth < 26 ? fmt::format("'{}", static_cast<char>('a' + depth)) : fmt::format("'_{}", depth));
  }

  void with_bound_lifetimes(auto rule) {
    const std::uint64_t outer = lifetimes_;
    const std::uint64_t count = number_after('G');
    if (count > kMaxDepth) return stop(State::invalid);
    for (std::uint64_t i = 0; i < count; ++i) {
      put(i == 0 ? "for<" : ", ");
      ++lifetimes_;
      lifetime(1);
    }
    if (count > 0) put("> ");
    rule();
    lifetimes_ = outer;
  }

  void type() {
    const Level level(*this);
    if (contains("CNMXYI", std::string(1, peek()))) return path(false);
    switch (const char tag = next()) {
      case 'R':
      case 'Q':
        put("&");
        if (const std::uint64_t index = take('L') ? number() : 0) {
          lifetime(index);
          put(" ");
        }
        put(tag == 'Q' ? "mut " : "");
        return type();
      case 'P':
      case 'O': put(tag == 'P' ? "*const " : "*mut "); return type();
      case 'A':
      case 'S':
        put("[");
        type();
        if (tag == 'A') {
          put("; ");
          constant();
        }
        return put("]");
      case 'T': put("("); return put(list(", ", [&] { type(); }) == 1 ? ",)" : ")");
      case 'F': return with_bound_lifetimes([&] { signature(); });
      case 'D': return trait_object();
      case 'B': return refer_back([&] { type(); });
      default: basic_type(tag).empty() ? stop(State::invalid) : put(basic_type(tag));
    }
  }

  void signature() {
    if (take('U')) put("unsafe ");
    if (take('K')) {
      std::string abi = take('C') ? "C" : identifier();
      std::ranges::replace(abi, '_', '-');
      put(fmt::format("extern \"{}\" ", abi));
    }
    put("fn(");
    list(", ", [&] { type(); });
    put(")");
    if (take('u')) return;
    put(" -> ");
    type();
  }

  void trait_object() {
    put("dyn ");
    with_bound_lifetimes([&] { list(" + ", [&] { trait_with_bindings(); }); });
    if (!take('L')) return stop(State::invalid);
    if (const std::uint64_t index = number()) {
      put(" + ");
      lifetime(index);
    }
  }

  void trait_with_bindings() {
    bool is_open = open_path(false);
    while (take('p')) {
      put(std::exchange(is_open, true) ? ", " : "<");
      put(identifier() + " = ");
      take('K') ? constant() : type();
    }
    if (is_open) put(">");
  }

  // Those that stable Rust has: integers, bool and char.
  void constant() {
    const Level level(*this);
    const char tag = next();
    if (tag == 'p') return put("_");
    if (tag == 'B') return refer_back([&] { constant(); });
    if (!contains("abchijlmnostxy", std::string(1, tag))) return stop(State::invalid);
    if (take('n')) put("-");
    std::string digits;
    while (is_reading() && !take('_')) digits += next();
    const auto value = parse_integer<std::uint64_t>(digits, 16);
    if (!value) return put("0x" + digits);
    if (tag == 'b') return put(*value != 0 ? "true" : "false");
    if (tag != 'c') return put(std::to_string(*value));
    const bool is_plain = *value >= ' ' && *value <= '~' && *value != '\'' && *value != '\\';
    put(is_plain ? fmt::format("'{}'", static_cast<char>(*value)) : fmt::format("'\\u{{{:x}}}'", *value));
  }

  std::string_view code_;
  std::size_t at_ = 0;
  std::string name_;
  State state_ = State::reading;
  bool is_silent_ = false;
  int depth_ = 0;
  int steps_ = 0;
  std::uint64_t lifetimes_ = 0;
};

}  // namespace

std::optional<std::string> demangle_rust_v0(std::string_view symbol) {
  return symbol.starts_with("_R") ? Speller(symbol.substr(2)).spell() : std::nullopt;
}

}  // namespace leakwatch
