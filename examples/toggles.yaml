# yaml-language-server: $schema=../schema/plan.schema.json
# A search among eight toggles of a simulated engine. It needs no model:
#   shakedown run examples/toggles.yaml --quick
# `compile` fails to start, and `graph` with `fused` corrupts from 3 streams up. The fastest that
# works is graph + draft + cache + overlap. The price is invented.
name: toggles
model: sim
workload:
  max_tokens: 32
platforms:
  reference:
    launch: shakedown sim --port {port} --tpot 1ms
  young:
    launch: >-
      shakedown sim --port {port} --tpot 5ms --jitter 2% {toggles}
      --fault no_start@with=compile --fault corrupt@streams=3@with=graph@with=fused
      --speedup 1.3@with=graph --speedup 1.15@with=fused --speedup 1.2@with=draft
      --speedup 1.05@with=cache --speedup 1.1@with=overlap --speedup 1.25@with=compile
      --speedup 0.95@with=chunked --speedup 0.9@with=sequence
    cost: {rental_per_hour: 3.00}
    toggles:
      graph: {args: --option graph}
      fused: {args: --option fused}
      draft: {args: --option draft}
      cache: {args: --option cache}
      overlap: {args: --option overlap}
      compile: {args: --option compile}
      chunked: {args: --option chunked}
      sequence: {args: --option sequence}
