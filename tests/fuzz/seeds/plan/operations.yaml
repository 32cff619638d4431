workload:
  tenants:
    chat: {weight: 70%, synthetic: {input_tokens: {mean: 900, stddev: 100}, turns: [2, 4], pause: 2s}}
    bulk: {weight: 30, file: rows.jsonl, headers: {X-Tenant: bulk}}
operations: {soak: 1h, load: 50%, hold: 10s}
requirements: {recovery: 2min, availability: 99.5%, observability: all}
signatures: [more.yaml, {pattern: 'Oops (\d+)', meaning: It broke.}]
platforms:
  new:
    launch: serve --port {port} {toggles}
    env: {DEVICES: "0,1"}
    toggles:
      graph: {args: --graph 'full', args_when_off: --eager}
      block: {values: [16, 128], args: "--block {value}"}
    never_together: [[graph, block=128]]
    telemetry: [npu-smi, "/metrics", {prometheus: "http://p:9090", selector: {job: gpu}}]
    logs: [server.log, {command: dmesg -w}]
    drills: {unplug: {inject: link down, repair: link up, hold: 5s}}
    versions: {driver: {command: cat version}, engine: 1.2}
