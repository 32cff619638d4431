"""Output captured from real hardware and engines, which is not part of the repository.

The expected figures were read off the files, not taken from the program.
"""

import json
import os
import pathlib

import pytest

MIB = 2**20

# The figures of `inspect --json`; None for one that must be absent.
SAMPLES = {
    "telemetry/amd-smi_monitor_192gb.txt": {
        "devices": 8,
        "power_w": 137 + 139 + 138 + 141 + 140 + 137 + 139 + 137,
        "temperature_c": 43,
        "memory_total_bytes": 8 * 192 * 1024 * MIB,
        "ecc_uncorrected": None,
    },
    "telemetry/amd-smi_monitor_old_columns.txt": {
        "devices": 1,
        "power_w": 199,
        "utilization": 0.99,
        "clock_mhz": 1920,
        "memory_used_bytes": 1235 * MIB,
        "ecc_uncorrected": 0,
    },
    "telemetry/dcgm-exporter_t4.prom": {
        "devices": 1,
        "power_w": 8.969,
        "energy_j": 128996.013,
        "memory_total_bytes": 15109 * MIB,
        "fault_code": 0,
        "ecc_uncorrected": None,
    },
    "telemetry/npu-exporter_910a_doc_excerpt.prom": {
        "devices": 8,
        "power_w": None,
        "clock_mhz": 1000,
    },
    "telemetry/npu-exporter_mock_fixture.prom": {"devices": 8, "power_w": 0, "unhealthy": 0},
    "telemetry/npu-smi_910b3_loaded.txt": {
        "devices": 8,
        "power_w": 121.6 + 116.4 + 116.6 + 123.2 + 121.4 + 126.1 + 122.4 + 119.9,
        "memory_used_bytes": (57895 + 2 * 57898 + 2 * 57856 + 58114 + 57948 + 57855) * MIB,
        "utilization": (4 * 10 + 13 + 9 + 15 + 14) / 800,
    },
    "telemetry/npu-smi_910c1_partial.txt": {"devices": 2, "cards": 1, "power_w": 198.7},
    "telemetry/npu-smi_910c_a3_idle.txt": {
        "devices": 16,
        "cards": 8,
        "power_w": 165.3 + 163.6 + 161.5 + 165.0 + 167.1 + 165.7 + 162.5 + 158.6,
        "devices_without_power": None,
    },
    "telemetry/npu-smi_atlas800_24.1.rc2.txt": {
        "devices": 8,
        "power_w": 70.5 + 71.2 + 69.0 + 206.9 + 70.2 + 64.9 + 69.4 + 203.2,
        "memory_total_bytes": 8 * 32768 * MIB,
        "unhealthy": 2,
    },
    "telemetry/npu-smi_ecc.txt": {"devices": 1, "power_w": None, "ecc_uncorrected": 0},
    "telemetry/nvidia-smi_h100_idle.csv": {"devices": 1, "power_w": 69.85, "throttled": 0},
    "telemetry/nvidia-smi_h100_load.csv": {
        "power_w": 631.95,
        "utilization": 1,
        "memory_used_bytes": 19818 * MIB,
        "clock_mhz": 1980,
    },
    "telemetry/nvidia-smi_h200_idle.csv": {"devices": 1, "power_w": 77.71, "temperature_c": 28},
    "telemetry/nvidia-smi_h200_load.csv": {"power_w": 627.4, "memory_used_bytes": 32362 * MIB},
    "telemetry/redfish_power_dell.json": {"power_w": 429, "power_boundary": "node"},
    "telemetry/rocm-smi_mi100_rocm602.json": {
        "devices": 4,
        "power_w": 36 + 44 + 43 + 39,
        "memory_total_bytes": 4 * 34342961152,
        "clock_mhz": 300,
    },
    "telemetry/rocm-smi_mi300x_table.txt": {
        "devices": 8,
        "power_w": 140 + 138 + 141 + 139 + 143 + 139 + 142 + 137,
        "temperature_c": 40,
    },
    "telemetry/rocm-smi_rocm624.json": {"devices": 1, "power_w": 53, "temperature_c": 51},
    "serving/sglang_mi300x_2u_32k_start.prom": {"running": 0, "output_tokens": 29754},
    "serving/sglang_mi300x_2u_32k_end.prom": {
        "running": 2,
        "queue": 0,
        "kv_use": 0.06229616879500954,
        "output_tokens": 42042,
        "power_w": None,
    },
    "serving/vllm_mi300x_2u_32k_start.prom": {"running": 0, "output_tokens": 27623},
    "serving/vllm_mi300x_2u_32k_end.prom": {
        "requests": 33,
        "input_tokens": 514452,
        "output_tokens": 34112,
        "preemptions": None,
    },
}


@pytest.fixture
def data():
    folder = os.environ.get("SHAKEDOWN_SAMPLE_DATA")
    if not folder:
        pytest.skip("SHAKEDOWN_SAMPLE_DATA does not name a folder of captured samples")
    return pathlib.Path(folder)


@pytest.mark.parametrize("name", SAMPLES)
def test_a_captured_sample_reads_to_its_values(shakedown, data, name):
    outcome = shakedown("inspect", data / name, "--json")

    assert outcome.code == 0, outcome.output
    read = json.loads(outcome.stdout)
    assert {key: read.get(key) for key in SAMPLES[name]} == pytest.approx(SAMPLES[name])


def test_no_sample_is_left_out(data):
    files = [*data.glob("telemetry/*"), *data.glob("serving/*.prom")]
    assert {path.relative_to(data).as_posix() for path in files} == set(SAMPLES)
