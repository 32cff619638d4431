"""The matrix's workloads: tool calls, JSON and images."""

import base64
import random
import struct
import zlib
from typing import Any

Rows = list[dict[str, Any]]
CITIES = ["Lima", "Oslo", "Cairo", "Osaka", "Perth", "Quito", "Turin", "Accra", "Delhi", "Bergen"]


def object_of(**types: str) -> dict[str, Any]:
    fields = {name: {"type": kind} for name, kind in types.items()}
    return {
        "type": "object",
        "properties": fields,
        "required": list(fields),
        "additionalProperties": False,
    }


def tool_rows(*, closed: bool = True) -> Rows:
    """A closed schema allows no other argument. LiteLLM drops that from the prompt."""
    schema = object_of(city="string")
    if not closed:
        del schema["additionalProperties"]
    tools = [
        {"type": "function", "function": {"name": name, "parameters": schema}}
        for name in ("get_weather", "get_time")
    ]
    questions = ["What is the weather in {}?", "What time is it in {}?", "Is it raining in {} now?"]
    return [
        {"prompt": question.format(city), "tools": tools, "max_tokens": 64}
        for city in CITIES
        for question in questions
    ]


def json_rows() -> Rows:
    schema = {"name": "city", "schema": object_of(country="string", coastal="boolean")}
    return [
        {
            "prompt": f"{opening} {city}, in JSON.",
            "response_format": {"type": "json_schema", "json_schema": schema},
            "max_tokens": 48,
        }
        for city in CITIES
        for opening in ("Describe", "Give facts about")
    ]


def picture(choose: random.Random) -> str:
    """A data URL of a PNG that has one disc on a plain ground."""
    side = 96
    ground, disc = choose.randbytes(3), choose.randbytes(3)
    across, down, radius = (choose.randrange(20, 60) for _ in range(3))
    lines = b"".join(
        b"\0"
        + b"".join(
            disc if (x - across) ** 2 + (y - down) ** 2 < radius**2 / 3 else ground
            for x in range(side)
        )
        for y in range(side)
    )
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    png = b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in (header, b"IDAT" + zlib.compress(lines), b"IEND")
    )
    return "data:image/png;base64," + base64.b64encode(png).decode()


def image_rows() -> Rows:
    choose = random.Random(1)
    question = {"type": "text", "text": "Describe this image in detail."}
    images = [{"type": "image_url", "image_url": {"url": picture(choose)}} for _ in range(16)]
    return [{"messages": [{"role": "user", "content": [image, question]}]} for image in images]
