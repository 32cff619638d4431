// The fields_ headers name what is stored. A member may be added; renaming one needs a migration.
#include "store/codec.hpp"

#include <bit>
#include <boost/json/monotonic_resource.hpp>
#include <boost/mp11/algorithm.hpp>
#include <cmath>
#include <cstring>

#include "base/json.hpp"
#include "base/text.hpp"
#include "io/secrets.hpp"
#include "store/fields_all.hpp"
#include "store/sqlite.hpp"

namespace shakedown {

namespace {

constexpr auto record_kinds = std::to_array<std::string_view>(
    {"profile",     "methods",        "outage",      "answer",        "score",       "load_step",
     "row_control", "feature",        "stage_done",  "bench",         "drill",       "repair",
     "sample",      "log_event",      "imported",    "provenance",    "earlier_run", "kept_answer",
     "round",       "toggle_launch",  "screen_key",  "toggle_choice", "agent_run",   "training_log",
     "storage",     "collective_log", "fingerprint", "interruption",  "halt",        "scorer",
     "consumption"});
static_assert(record_kinds.size() == std::variant_size_v<Record>);

static_assert(std::endian::native == std::endian::little);
constexpr std::size_t delta_bytes = 13;
constexpr const char* damaged_deltas = "evidence.sqlite: the times of a reply are damaged";

void check_delta(Duration after, std::size_t part) {
  if (std::abs(to_seconds(after)) > 1e9 || part >= names_of(Part{}).size())
    throw StoreError(damaged_deltas);
}

// As in a plan: one number, or its three in rising order.
json::value pack(const Interval& amount) {
  if (amount.low == amount.value && amount.high == amount.value) return amount.value;
  return json::array{amount.low, amount.value, amount.high};
}

template <class Value>
json::value pack(const Value& value) {
  if constexpr (std::is_floating_point_v<Value>) {
    // JSON has no number for these, so they go as "inf", "-inf" and "nan".
    return std::isfinite(value) ? json::value(value) : json::value(std::to_string(value));
  } else if constexpr (std::is_arithmetic_v<Value>) {
    return value;
  } else if constexpr (std::is_enum_v<Value>) {
    return json::string(name_of(value));
  } else if constexpr (std::is_same_v<Value, std::string>) {
    // Keys are masked here, before escaping: in the JSON text one could match a number or a name.
    const std::string text = redacted(value);
    // A token may be part of a character, and the file should stay valid JSON for other tools.
    if (is_utf8(text)) return json::string(text);
    return pack(std::vector<unsigned char>(text.begin(), text.end()));
  } else if constexpr (std::is_same_v<Value, Duration>) {
    return value.count();
  } else if constexpr (std::is_same_v<Value, Instant>) {
    return pack(value.time_since_epoch());
  } else if constexpr (requires { value.has_value(); }) {
    return value ? pack(*value) : json::value();
  } else if constexpr (requires { typename Value::mapped_type; }) {
    json::object object;
    for (const auto& [key, item] : value) object[key] = pack(item);
    return object;
  } else if constexpr (std::ranges::range<Value>) {
    json::array array;
    for (const auto& item : value) array.push_back(pack(item));
    return array;
  } else {
    json::object object;
    for_each_member<Value>([&](auto field) {
      json::value packed = pack(value.*field.pointer);
      if (!packed.is_null()) object[field.name] = std::move(packed);
    });
    return object;
  }
}

template <class Value>
void unpack(const json::value& source, Value& value) {
  if (source.is_null()) return;
  if constexpr (std::is_same_v<Value, bool>) {
    value = source.as_bool();
  } else if constexpr (std::is_floating_point_v<Value>) {
    value =
        source.is_string() ? std::stod(std::string(text_of(source))) : source.to_number<Value>();
  } else if constexpr (std::is_arithmetic_v<Value>) {
    value = source.to_number<Value>();
  } else if constexpr (std::is_enum_v<Value>) {
    value = from_name<Value>(text_of(source)).value();
  } else if constexpr (std::is_same_v<Value, std::string>) {
    value = text_of(source);
    for (const json::value& byte : items(source)) value += static_cast<char>(byte.to_number<int>());
  } else if constexpr (std::is_same_v<Value, Duration>) {
    value = Duration(source.to_number<std::int64_t>());
  } else if constexpr (std::is_same_v<Value, Instant>) {
    value = Instant(Duration(source.to_number<std::int64_t>()));
  } else if constexpr (std::is_same_v<Value, Interval>) {
    std::array<double, 3> ends{};
    unpack(source.is_array() ? source : json::array{source, source, source}, ends);
    value = {ends[1], ends[0], ends[2]};
  } else if constexpr (requires { value.has_value(); }) {
    unpack(source, value.emplace());
  } else if constexpr (requires { typename Value::mapped_type; }) {
    for (const auto& [key, item] : source.as_object()) unpack(item, value[key]);
  } else if constexpr (std::ranges::range<Value>) {
    if constexpr (requires { value.clear(); }) value.assign(source.as_array().size(), {});
    for (std::size_t i = 0; i < value.size(); ++i) unpack(source.as_array().at(i), value[i]);
  } else {
    for_each_member<Value>(
        [&](auto field) { unpack(member(source, field.name), value.*field.pointer); });
  }
}

template <class Value>
Value decode(std::string_view text) {
  try {
    Value value;
    // Logprobs make thousands of small objects, and freeing them one by one took a third of the
    // time.
    json::monotonic_resource memory(4 * text.size());
    const json::value source = parse_json(text, nullptr, &memory).value();
    if (!source.is_object()) throw std::invalid_argument("not an object");
    unpack(source, value);
    return value;
  } catch (const std::exception&) {
    throw StoreError("evidence.sqlite: a record is damaged");
  }
}

}  // namespace

std::string_view kind_of(const Record& record) { return record_kinds.at(record.index()); }

std::string encode(const Record& record) {
  return std::visit([](const auto& value) { return json::serialize(pack(value)); }, record);
}

Record decode_record(std::string_view kind, std::string_view text) {
  const auto index =
      static_cast<std::size_t>(std::ranges::find(record_kinds, kind) - record_kinds.begin());
  if (index == record_kinds.size())
    throw StoreError("evidence.sqlite: unknown record " + std::string(kind));
  return boost::mp11::mp_with_index<record_kinds.size()>(index, [&](auto which) -> Record {
    return decode<std::variant_alternative_t<which, Record>>(text);
  });
}

std::string encode(const RunHeader& header) { return json::serialize(pack(header)); }

RunHeader decode_header(std::string_view text) { return decode<RunHeader>(text); }

std::string encode(const Reply& reply) { return json::serialize(pack(reply)); }

Reply decode_reply(std::string_view text) { return decode<Reply>(text); }

std::string encode(const std::vector<Delta>& deltas, Instant sent) {
  std::string bytes;
  const auto append = [&](std::uint64_t number) {
    for (; number >= 0x80; number >>= 7U) bytes.push_back(static_cast<char>(number | 0x80U));
    bytes.push_back(static_cast<char>(number));
  };
  Duration gap{};
  for (const Delta& delta : deltas) {
    const Duration before = std::exchange(gap, delta.at - sent);
    sent = delta.at;
    const std::int64_t change = (gap - before).count();
    append(change < 0 ? (2 * static_cast<std::uint64_t>(-change)) - 1
                      : 2 * static_cast<std::uint64_t>(change));
    append((std::uint64_t{delta.bytes} * 4) + static_cast<std::uint64_t>(delta.part));
  }
  return bytes;
}

std::vector<Delta> decode_deltas(std::string_view bytes, Instant sent) {
  const auto take = [&] {
    std::uint64_t number = 0;
    for (unsigned shift = 0; !bytes.empty() && shift < 56; shift += 7) {
      const auto byte = static_cast<unsigned char>(bytes.front());
      bytes.remove_prefix(1);
      number |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return number;
    }
    throw StoreError(damaged_deltas);
  };
  std::vector<Delta> deltas;
  for (Duration gap{}, after{}; !bytes.empty();) {
    const auto change = static_cast<std::int64_t>(take());
    gap += Duration(change % 2 == 0 ? change / 2 : -(change / 2) - 1);
    after += gap;
    const std::uint64_t size = take();
    check_delta(after, size % 4);
    deltas.push_back(
        {sent + after, static_cast<std::uint32_t>(size / 4), static_cast<Part>(size % 4)});
  }
  return deltas;
}

std::vector<Delta> decode_first_format_deltas(std::string_view bytes, Instant sent) {
  std::vector<Delta> deltas;
  for (; bytes.size() >= delta_bytes; bytes.remove_prefix(delta_bytes)) {
    std::int64_t after = 0;
    std::uint32_t size = 0;
    std::memcpy(&after, bytes.data(), 8);
    std::memcpy(&size, &bytes[8], 4);
    check_delta(Duration(after), static_cast<unsigned char>(bytes[12]));
    deltas.push_back({sent + Duration(after), size, static_cast<Part>(bytes[12])});
  }
  return deltas;
}

}  // namespace shakedown
