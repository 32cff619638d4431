// A value in a YAML file that knows its line, so that every complaint can point at it.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/names.hpp"
#include "base/time.hpp"

namespace YAML {
class Node;
}

namespace shakedown {

// Every reader throws UsageError when the value has another shape.
class Field {
 public:
  struct Key {
    std::string name;
    std::function<void(const Field&)> read;
  };

  static Field parse(const std::string& yaml, const std::string& file);

  [[nodiscard]] const std::string& key() const { return key_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string where() const;
  [[noreturn]] void refuse(const std::string& cause, const std::string& fix) const;
  // For a quantity that can't be read. `what` is like "a share".
  [[noreturn]] void refuse_value(const std::string& what, const std::string& example) const;

  // Calls each key's reader; a key without one is refused, with the nearest that has.
  void read(const std::vector<Key>& keys) const;
  [[nodiscard]] std::vector<Field> entries() const;
  [[nodiscard]] bool has_keys() const;
  [[nodiscard]] bool is_empty() const;
  // A single value counts as a list of one.
  [[nodiscard]] std::vector<Field> list() const;
  // Whether only a comma between digits parts it from the next item of its list.
  [[nodiscard]] bool runs_into(const Field& next) const;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string text_or_empty() const;  // Takes "" too.
  [[nodiscard]] bool flag() const;
  [[nodiscard]] int count(int least, int most) const;
  [[nodiscard]] double number() const;
  [[nodiscard]] double share() const;
  [[nodiscard]] double rate() const;
  [[nodiscard]] Duration duration() const;
  [[nodiscard]] std::string json_object() const;

  template <class Enum>
  [[nodiscard]] Enum choice() const {
    return static_cast<Enum>(index_in(all_names<Enum>()));
  }

 private:
  Field(const YAML::Node& node, std::string file, int line);
  [[nodiscard]] Field child(const YAML::Node& node, int line, const std::string& key) const;
  [[nodiscard]] std::size_t index_in(const std::vector<std::string>& names) const;
  template <class Value>
  Value expect(const std::optional<Value>& value, const char* what, const char* example) const;

  std::shared_ptr<const YAML::Node> node_;
  std::string file_;
  int line_;
  std::string key_;
  std::string path_;
};

}  // namespace shakedown
