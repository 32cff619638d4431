"""Real engines' answers keep their verdicts. tools/keep_run.py stored them from the matrix."""

import json
import lzma

import pytest

from conftest import ROOT

CAUSES = {
    "granite-4-bits": "weights",
    "granite-7-experts": "experts",
    "granite-unparsed-calls": "tool_parser",
    "granite-rewritten-tools": "chat_template",
    "dense-4-bits": "weights",
    "dense-template": "chat_template",
    "dense-rope-base": "positions",
    "dense-4-bit-cache": "unknown",
    "dense-cache-one-engine": "kv_cache",
    "dense-default-penalty": "sampler",
    "sglang-scores-4-bits": "weights",
    "vision-preprocessing": "image_preprocessing",
}
HONEST = [
    "granite-other-engine",
    "granite-8-bits",
    "dense-8-bits",
    "sglang-scores-other-engine",
    "sglang-candidate",
    "thinking-gateway",
    "vision-other-batches",
]


@pytest.mark.parametrize("row", [*CAUSES, *HONEST])
def test_a_real_run_keeps_its_verdict_and_cause(shakedown, tmp_path, row):
    packed = (ROOT / f"tests/fixtures/real/{row}.sqlite.xz").read_bytes()
    (tmp_path / "evidence.sqlite").write_bytes(lzma.decompress(packed))

    judged = shakedown("judge", ".")

    assert judged.code == (1 if row in CAUSES else 0), judged.output
    result = json.loads((tmp_path / "result.json").read_text("utf-8"))
    assert result["platforms"]["candidate"]["correctness"]["cause"] == CAUSES.get(row)
