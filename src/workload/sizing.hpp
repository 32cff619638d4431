#pragma once

namespace shakedown {

// What a server makes of synthetic text, by its own count.
struct Sizing {
  double tokens_per_word = 1;
  int overhead = 0;  // The template's tokens around one message.
};

}  // namespace shakedown
