// The soak. Its requests go to disk as they end, and each window leaves only a small summary, as a
// unit of work of its own. So it takes the same memory at any length, and can be resumed.
#include <fmt/format.h>
#include <algorithm>

#include "base/units.hpp"
#include "io/clock.hpp"
#include "io/progress.hpp"
#include "measure/downtime.hpp"
#include "measure/trend.hpp"
#include "run/scene.hpp"

namespace shakedown {
namespace {

// With at most a thousand of them, the summaries are bounded too.
Duration window_length(Duration soak) {
  return std::max(std::min<Duration>(soak / 32, 1min), soak / 1000);
}

std::optional<double> resident_bytes_of(const Server& server) {
  if (!server.process) return std::nullopt;
  double bytes = 0;
  for (const ProcessRow& row : server.process->members())
    bytes += static_cast<double>(row.resident_bytes);
  return bytes > 0 ? std::optional(bytes) : std::nullopt;
}

std::optional<double> median_pulse(const std::vector<Pulse>& pulses) {
  std::vector<double> seconds;
  for (const Pulse& pulse : pulses) {
    if (pulse.sight == Sight::right) seconds.push_back(to_seconds(pulse.ended - pulse.sent));
  }
  std::ranges::sort(seconds);
  return seconds.empty() ? std::nullopt : std::optional(seconds[seconds.size() / 2]);
}

// A window lasts until the server is back. Returns whether it is.
bool watch_window(Scene& scene, Duration length, Duration soak) {
  const Instant end = scene.drill.began + length;
  const auto is_down = [&] {
    return scene.has_exited() || scene.watch->broken_in_a_row() >= 3 ||
           now() - scene.watch->last_right() > scene.gauge().patience * 3 / 2;
  };
  while (now() < end && !is_down()) pause_for(std::min<Duration>(20ms, end - now()));
  if (!is_down()) return true;
  const Duration by_others =
      std::clamp(soak, scene.grace(), std::max(scene.grace(), scene.reload_limit()));
  return scene.await_service(scene.server.process ? 2 * scene.gauge().patience : by_others);
}

void close_window(Scene& scene, bool last) {
  Drill& window = scene.drill;
  window.resident_bytes = resident_bytes_of(scene.server);
  if (last) scene.watch->stop();
  scene.watch->hand_over(window);
  window.ended = now();
  window.pulse_s = median_pulse(window.pulses);
  window.pulses = thinned(window.pulses, true);
  window.injected = window.struck = window.released = window.began;
  scene.journal.note(scene.server.platform, "operations/soak window", window);
  window =
      Drill{.name = window.name, .began = window.ended, .kind = window.kind, .gauge = window.gauge};
}

// A cache that is filling up looks just like a leak, but stops when nothing new comes in.
bool send_repeats(Scene& scene, Duration soak) {
  const auto& drills = scene.journal.evidence.of(scene.server.platform.name).drills;
  const auto trend = memory_trend(series_of(longest_stretch(drills), &Drill::resident_bytes));
  if (!trend || !trend->grows) return true;
  const Duration length = std::min<Duration>(soak / 2, 20min) / 16;
  scene.watch->stop_load();
  scene.start_load(true);
  for (int window = 0; window < 16; ++window) {
    scene.drill.repeats = true;
    scene.drill.steady = watch_window(scene, length, soak);
    if (!scene.drill.steady) return false;
    close_window(scene, false);
  }
  scene.drill.repeats = true;
  return true;
}

}  // namespace

void run_soak(Journal& journal, Server& server, const PlannedDrill& planned, const Gauge& gauge) {
  const Duration soak = soak_length(journal.plan());
  Duration done{};
  for (const Drill& drill : journal.evidence.of(server.platform.name).drills) {
    if (drill.kind == DrillKind::soak && !drill.repeats) done += drill.ended - drill.began;
  }
  Progress progress(
      fmt::format("{}: soaking for {}", server.platform.name, format_seconds(to_seconds(soak))),
      to_seconds(soak));
  Scene scene(journal, server, planned, gauge);
  scene.begin_watch();
  const Instant start = scene.drill.began - done;
  const Duration exam_gap = std::max(std::clamp<Duration>(soak / 6, 5s, 10min), soak / 200);
  bool up = true;
  for (Instant next_exam = now() + exam_gap; up && scene.drill.began < start + soak;) {
    scene.drill.steady = up = watch_window(scene, window_length(soak), soak);
    if (up && now() >= next_exam && now() + (exam_gap / 2) < start + soak) {
      const Instant asked = now();
      scene.drill.after = scene.examine();
      next_exam = now() + std::max(exam_gap, 10 * (now() - asked));
    }
    if (up) close_window(scene, false);
    progress.set(to_seconds(now() - start));
  }
  scene.drill.steady = up && send_repeats(scene, soak);
  if (scene.drill.steady) scene.drill.after = scene.examine();
  scene.drill.action = fmt::format("kept up {} requests a second", format_number(gauge.rate));
  close_window(scene, true);
  scene.work.finish({});
}

}  // namespace shakedown
